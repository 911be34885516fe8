-- Sums the days from `start` up to `end` again, in the session's time zone.
SET LOCAL enable_sort = off;  -- the groups are few, however many rows the planner expects
DELETE FROM platform_hours WHERE split IN (1, 2, 3) AND period >= %(start)s AND period < %(end)s;
INSERT INTO platform_hours
SELECT period, grouping(platform, group_name), {sums}, platform, group_name, source
FROM item_hours
WHERE period >= %(start)s AND period < %(end)s
GROUP BY period, source, GROUPING SETS (platform, group_name)
ORDER BY 2, period, platform, group_name;

INSERT INTO platform_hours
SELECT period, 3, {sums}, NULL, NULL, source
FROM platform_hours
WHERE split = 2 AND period >= %(start)s AND period < %(end)s
GROUP BY period, source;

DELETE FROM platform_days WHERE split IN (0, 1, 2, 3) AND period >= %(start)s AND period < %(end)s;
INSERT INTO platform_days
WITH summed AS MATERIALIZED (
    SELECT period::date AS day, 0, {sums}, platform, group_name, source
    FROM item_hours
    WHERE period >= %(start)s AND period < %(end)s
    GROUP BY day, platform, group_name, source
)
SELECT * FROM summed ORDER BY day, group_name, platform;

INSERT INTO platform_days
SELECT period::date, split, {sums}, platform, group_name, source
FROM platform_hours
WHERE split IN (1, 2, 3) AND period >= %(start)s AND period < %(end)s
GROUP BY period::date, split, platform, group_name, source
ORDER BY split, period::date, group_name, platform;

DELETE FROM group_samples WHERE period >= %(start)s AND period < %(end)s;
INSERT INTO group_samples (period, visitor, group_name)
SELECT day, unnest((array_agg(visitor))[:%(smallest_group)s]), group_name
FROM (
    SELECT DISTINCT time::date AS day, visitor, group_name
    FROM events
    WHERE time >= %(earliest)s AND time < %(latest)s
        AND NOT robot AND template_set <> 'site' AND visitor IS NOT NULL AND group_name <> ''
) AS members
GROUP BY day, group_name;
RESET enable_sort;
