-- One row per funnel. For each step it has the sessions that took it after all the steps before it,
-- whatever came between. A journey is a session's steps in order, each written as its letter.
WITH journeys AS MATERIALIZED (
    SELECT {split} AS split, steps, sum(sessions) AS sessions
    FROM daily_journeys
    WHERE {where} AND {split} IS NOT NULL AND {is_listed}
        AND (%(channel)s::text IS NULL OR channel = %(channel)s)
        AND (%(campaign)s::text IS NULL OR campaign = %(campaign)s)
        AND (%(device)s::text IS NULL OR device = %(device)s)
    GROUP BY 1, 2
),
patterns AS MATERIALIZED (
    SELECT place, '%%' || string_agg(letter::text || '%%', '') OVER (ORDER BY place) AS pattern
    FROM unnest(%(steps)s::text[]) WITH ORDINALITY AS asked (name, place)
    JOIN steps USING (name)
),
reached AS (
    SELECT split, place, coalesce(sum(sessions) FILTER (WHERE steps LIKE pattern), 0)::bigint AS sessions
    FROM journeys, patterns
    GROUP BY split, place
)
SELECT split, array_agg(sessions ORDER BY place)
FROM reached
GROUP BY split
HAVING max(sessions) > 0
ORDER BY max(sessions) DESC, split
