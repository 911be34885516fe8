-- One row per period and place: the top ones of each period.
WITH by_key AS (
    SELECT {period} AS period, geography_id, sum(sessions) AS sessions, sum(page_views) AS page_views,
        sum(bounces) AS bounces, sum(seconds) AS seconds, sum(conversions) AS conversions
    FROM daily_places
    WHERE {where}
    GROUP BY 1, 2
),
named AS (
    SELECT period, {names}, sum(sessions) AS sessions, sum(page_views) AS page_views, sum(bounces) AS bounces,
        sum(seconds) AS seconds, sum(conversions) AS conversions,
        row_number() OVER (PARTITION BY period ORDER BY sum(sessions) DESC, {names}) AS place
    FROM by_key JOIN geographies ON id = geography_id
    WHERE %(country)s::text IS NULL OR country = upper(%(country)s)
    GROUP BY period, {names}
)
SELECT period, {names}, sessions::bigint, page_views::bigint, bounces::bigint, bounces / sessions::float,
    seconds / sessions::float, conversions::bigint, conversions / sessions::float
FROM named
WHERE place <= coalesce(%(top)s, place)
ORDER BY period, place
