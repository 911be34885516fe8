-- One row per code with its product's id. Those that are new to the site are added.
WITH wanted AS MATERIALIZED (
    SELECT code, (SELECT id FROM products WHERE products.code = seen.code AND site_id = %(site_id)s) AS id
    FROM json_array_elements_text(%(codes)s) AS seen (code)
),
added AS (
    INSERT INTO products (site_id, code) SELECT %(site_id)s, code FROM wanted WHERE id IS NULL RETURNING code, id
)
SELECT code, id FROM wanted WHERE id IS NOT NULL
UNION ALL
SELECT code, id FROM added
