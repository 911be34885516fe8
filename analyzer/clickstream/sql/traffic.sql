-- One row per period. Distinct visitors are counted from visitor_columns.
SELECT {period}, sum(sessions), sum(page_views)::bigint, sum(bounces), sum(seconds)::bigint, sum(conversions)
FROM daily_traffic
WHERE {where}
GROUP BY 1
ORDER BY 1
