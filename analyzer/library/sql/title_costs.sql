-- One row per title that has a cost of its own in one fiscal year, with its use. Holdings lend a title
-- its other identifiers.
WITH paid AS (
    SELECT row_number() OVER () AS line, platform, title_keys, currency, sum(amount) AS cost,
        coalesce(max(title), title_keys[1]) AS title
    FROM costs
    WHERE first_day = {first_day} AND title_keys <> '{{}}' AND ({platform}::text IS NULL OR platform = {platform})
    GROUP BY platform, title_keys, currency
),
own_keys AS (
    SELECT line, platform, key, CASE WHEN key LIKE '%-%' THEN 'issn' ELSE 'isbn' END AS kind
    FROM paid, unnest(title_keys) AS key
),
all_keys AS (
    SELECT line, platform, key, kind FROM own_keys
    UNION
    SELECT line, CASE other.kind WHEN 'id' THEN holdings.platform ELSE own_keys.platform END, other.key, other.kind
    FROM own_keys JOIN holding_keys USING (kind, key)
    JOIN holdings ON id = holding
    JOIN holding_keys AS other USING (holding)
    WHERE other.kind <> 'id' OR holdings.platform = coalesce(own_keys.platform, holdings.platform)
),
matches AS (
    SELECT DISTINCT line, title
    FROM titles
    CROSS JOIN LATERAL (VALUES ('id', lower(title_id)), ('issn', issn), ('isbn', isbn)) AS keys (kind, key)
    JOIN all_keys USING (kind, key)
    WHERE all_keys.platform IS NULL OR all_keys.platform = titles.platform
),
uses AS (
    SELECT line, sum(requests) AS requests, sum(unique_requests) AS unique_requests
    FROM matches JOIN {title_rows} AS counted USING (title)
    GROUP BY line
)
SELECT platform, title, cost, currency, coalesce(requests, 0), coalesce(unique_requests, 0)
FROM paid LEFT JOIN uses USING (line)
ORDER BY cost DESC, title
