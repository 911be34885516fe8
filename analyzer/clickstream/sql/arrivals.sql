-- One row per period and channel or campaign: the top ones of each period.
WITH by_key AS (
    SELECT {period} AS period, {key} AS key, sum(sessions) AS sessions, sum(page_views) AS page_views,
        sum(bounces) AS bounces, sum(seconds) AS seconds, sum(conversions) AS conversions,
        sum(CASE WHEN {in_currency} THEN orders ELSE 0 END) AS orders,
        sum(CASE WHEN {in_currency} THEN revenue ELSE 0 END) AS revenue
    FROM daily_facts
    WHERE {where}
    GROUP BY 1, 2
),
named AS (
    SELECT period, {names}, sum(sessions) AS sessions, sum(page_views) AS page_views, sum(bounces) AS bounces,
        sum(seconds) AS seconds, sum(conversions) AS conversions, sum(orders) AS orders, sum(revenue) AS revenue,
        row_number() OVER (PARTITION BY period ORDER BY sum(sessions) DESC, sum(page_views) DESC, {names}) AS place
    FROM by_key JOIN {dimension} ON id = key
    WHERE {condition} AND {is_listed}
    GROUP BY period, {names}
)
SELECT period, {names}, sessions::bigint, page_views::bigint, bounces::bigint, bounces / nullif(sessions, 0)::float,
    seconds / nullif(sessions, 0)::float, conversions::bigint, conversions / nullif(sessions, 0)::float,
    CASE WHEN {is_told} OR orders > 0 THEN orders::bigint END,
    CASE WHEN {one_currency} AND ({is_told} OR orders > 0) THEN revenue END
FROM named
WHERE place <= coalesce(%(top)s, place)
ORDER BY period, place
