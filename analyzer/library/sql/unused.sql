-- One row per subscribed title with no investigation, and `doubt` if its use might not have shown.
WITH {tracing},
unused AS MATERIALIZED (
    SELECT id, platform, title, traced, {doubt} AS doubt
    FROM holdings LEFT JOIN tracing USING (platform)
    WHERE NOT is_free AND has_full_text AND NOT is_former AND ({platform}::text IS NULL OR platform = {platform})
        -- NOT IN is hashed. NOT EXISTS would compare every pair where the planner expects little use.
        AND id NOT IN (SELECT holding FROM used JOIN title_holdings USING (title))
)
-- The first row is there even when no title is, and carries the counts by doubt.
SELECT CASE WHEN coalesce(place, 1) = 1 THEN counts END, listed.platform, listed.title, print_id, online_id,
    title_id, package, traced, doubt
FROM (SELECT json_agg(json_build_array(doubt, titles, platforms) ORDER BY titles DESC)
      FROM (SELECT doubt, sum(titles) AS titles, array_agg(platform ORDER BY titles DESC, platform) AS platforms
            FROM (SELECT doubt, platform, count(*) AS titles FROM unused GROUP BY 1, 2) AS by_platform
            GROUP BY doubt) AS by_doubt) AS totals (counts)
LEFT JOIN (SELECT *, row_number() OVER () AS place
           FROM (SELECT * FROM unused WHERE doubt IS NULL OR {doubtful} ORDER BY platform, title, id LIMIT {top}) AS top
) AS listed ON true
LEFT JOIN holdings USING (id)
ORDER BY place
