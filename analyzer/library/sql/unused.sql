-- One row per subscribed title with no investigation. `traced` is the share of its platform's use in which
-- a title is named. A title is `hidden` if its use could lie among the rest: the platform's records
-- never carry the kind of identifier that it has.
WITH used AS MATERIALIZED (
    SELECT platform, title_id, issn, isbn, investigations
    FROM (SELECT title, sum(investigations) AS investigations FROM {title_rows} AS counted GROUP BY title) AS sums
    JOIN titles USING (title)
    WHERE investigations > 0
),
used_keys AS MATERIALIZED (
    SELECT platform, kind, key
    FROM used, LATERAL (VALUES ('id', lower(title_id)), ('issn', issn), ('isbn', isbn)) AS keys (kind, key)
    WHERE key IS NOT NULL
),
-- The empty platform stands for all of them, and serves titles whose own is unknown.
tracing AS MATERIALIZED (
    SELECT platform, coalesce(named, 0)::float / nullif(uses, 0) AS traced, coalesce(kinds, '{{}}') AS kinds
    FROM (SELECT coalesce(platform, '') AS platform, sum(investigations + visits) AS uses
          FROM {platform_rows} AS counted GROUP BY ROLLUP (counted.platform)) AS everything
    LEFT JOIN (SELECT coalesce(platform, '') AS platform, sum(investigations) AS named
               FROM used GROUP BY ROLLUP (used.platform)) AS titled USING (platform)
    LEFT JOIN (SELECT coalesce(platform, '') AS platform, array_agg(DISTINCT kind) AS kinds
               FROM (SELECT DISTINCT platform, kind FROM used_keys) AS seen
               GROUP BY ROLLUP (seen.platform)) AS carried USING (platform)
),
subscribed AS MATERIALIZED (
    SELECT * FROM holdings WHERE NOT is_free AND ({platform}::text IS NULL OR platform = {platform})
),
found AS (
    SELECT holding
    FROM used_keys JOIN holding_keys USING (kind, key) JOIN subscribed ON id = holding
    WHERE subscribed.platform = used_keys.platform OR subscribed.platform IS NULL AND kind <> 'id'
),
unused AS (
    SELECT subscribed.*, traced,
        coalesce(traced < 1, false) AND NOT (
            'id' = ANY(kinds) AND title_id IS NOT NULL AND subscribed.platform IS NOT NULL
            OR coalesce(CASE length(coalesce(online_id, print_id)) WHEN 9 THEN 'issn' WHEN 13 THEN 'isbn' END
                = ANY(kinds), false)
        ) AS hidden
    FROM subscribed LEFT JOIN tracing ON tracing.platform = coalesce(subscribed.platform, '')
    WHERE NOT EXISTS (SELECT FROM found WHERE holding = id)
)
-- The first row is there even when no title is, and carries the totals.
SELECT totals.*, listed.*
FROM (SELECT count(*) FILTER (WHERE NOT hidden), count(*) FILTER (WHERE hidden),
          array_agg(DISTINCT coalesce(platform, 'no known platform')) FILTER (WHERE hidden)
      FROM unused) AS totals
LEFT JOIN (SELECT platform, title, print_id, online_id, title_id, package, traced FROM unused WHERE NOT hidden
           ORDER BY platform, title, id LIMIT {top}) AS listed ON true
ORDER BY platform, title
