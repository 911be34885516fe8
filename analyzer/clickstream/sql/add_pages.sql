-- The ids rise in the order of the paths.
WITH added AS (
    INSERT INTO pages (site_id, path, parent)
    SELECT %(site_id)s, path, parent_path(path COLLATE "C") FROM string_to_table(%(paths)s, '?') AS path
    RETURNING id, parent
)
SELECT string_agg(int4send(id), '' ORDER BY id) AS ids, array_agg(DISTINCT parent) AS parents FROM added
