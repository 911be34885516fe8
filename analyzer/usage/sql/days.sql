-- Sums the days from `start` up to `end` again, in the session's time zone.
SET LOCAL enable_sort = off;  -- the groups are few, however many rows the planner expects

-- The test of `breakdown` is always true. It is there because the index starts with that column.
DELETE FROM platform_days WHERE breakdown = ANY(enum_range(NULL::breakdown)) AND period >= %(start)s AND period < %(end)s;

INSERT INTO platform_days (period, breakdown, platform, group_name, source, {metrics})
WITH summed AS MATERIALIZED (
    SELECT period::date AS day, platform, group_name, source, {sums}
    FROM platform_group_hours
    WHERE period >= %(start)s AND period < %(end)s
    GROUP BY day, platform, group_name, source
)
SELECT day, 'platform_and_group', platform, group_name, source, {metrics}
FROM summed
ORDER BY day, group_name, platform;

INSERT INTO platform_days (period, breakdown, platform, group_name, source, {metrics})
SELECT period::date, breakdown, platform, group_name, source, {sums}
FROM platform_hours
WHERE breakdown IN ('platform', 'group', 'total') AND period >= %(start)s AND period < %(end)s
GROUP BY period::date, breakdown, platform, group_name, source
ORDER BY breakdown, period::date, group_name, platform;
RESET enable_sort;
