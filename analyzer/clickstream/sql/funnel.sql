-- One row per step: the sessions that took it after all the steps before it, whatever came between.
WITH journeys AS MATERIALIZED (
    SELECT steps, sum(sessions) AS sessions FROM daily_journeys WHERE {where} GROUP BY steps
)
SELECT (SELECT coalesce(sum(sessions), 0)::bigint FROM journeys WHERE steps LIKE pattern)
FROM unnest(%(patterns)s::text[]) WITH ORDINALITY AS step (pattern, place)
ORDER BY place
