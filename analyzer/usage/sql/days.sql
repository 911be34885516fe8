-- Derives the days from `start` up to `end` again, in the session's time zone.
DELETE FROM platform_days WHERE split IN (0, 1, 2, 3) AND period >= %(start)s AND period < %(end)s;
INSERT INTO platform_days
SELECT period::date, split, sum(visits), sum(searches), sum(investigations), sum(unique_investigations),
    sum(requests), sum(unique_requests), sum(denials), sum(unknown_status), platform, group_name, source
FROM platform_hours
WHERE split IN (0, 1, 2, 3) AND period >= %(start)s AND period < %(end)s
GROUP BY period::date, split, platform, group_name, source
ORDER BY split, period::date, platform, group_name;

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
