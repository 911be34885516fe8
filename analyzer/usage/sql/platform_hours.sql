-- Sums the hours from `start` up to `end`, in the session's time zone.
SET LOCAL enable_sort = off;  -- the groups are few, however many rows the planner expects

INSERT INTO platform_hours (period, breakdown, platform, group_name, source, {metrics})
SELECT period, CASE WHEN grouping(platform) = 0 THEN breakdown 'platform' ELSE 'group' END AS breakdown,
    platform, group_name, source, {sums}
FROM platform_group_hours
WHERE period >= %(start)s AND period < %(end)s
GROUP BY period, source, GROUPING SETS (platform, group_name)
ORDER BY breakdown, period, platform, group_name;

INSERT INTO platform_hours (period, breakdown, source, {metrics})
SELECT period, 'total', source, {sums}
FROM platform_hours
WHERE breakdown = 'group' AND period >= %(start)s AND period < %(end)s
GROUP BY period, source;
RESET enable_sort;
