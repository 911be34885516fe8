-- The sessions of the campaigns or referrers that are not listed under a group.
SELECT coalesce(sum(sessions), 0)::bigint
FROM (SELECT {key} AS key, sum(sessions) AS sessions FROM daily_facts WHERE {where} GROUP BY 1) AS by_key
JOIN {dimension} ON id = key
WHERE {condition} AND NOT {is_listed}
