-- Stores the days of `cells`, in the session's time zone. Their hours are in platform_hours already.
SET LOCAL enable_sort = off;  -- the groups are few, however many rows the planner expects

INSERT INTO platform_cells (period, platform, source, cells)
SELECT period::date AS day, platform, source,
    ('[' || string_agg(concat('[', date_part('hour', period)::integer, ',', to_json(group_name), ',',
        array_to_json(ARRAY[{metrics}]), ']'), ',') || ']')::json
FROM cells
GROUP BY day, platform, source;

-- The test of `breakdown` is always true. It is there because the index starts with that column.
DELETE FROM platform_days WHERE breakdown = ANY(enum_range(NULL::breakdown)) AND {days};

WITH summed AS MATERIALIZED (
    SELECT period::date AS day, platform, group_name, source, {sums}
    FROM cells
    GROUP BY day, platform, group_name, source
)
INSERT INTO platform_days (period, breakdown, platform, group_name, source, {metrics})
SELECT day, 'platform_and_group', platform, group_name, source, {metrics}
FROM summed
ORDER BY day, group_name, platform;

INSERT INTO platform_days (period, breakdown, platform, group_name, source, {metrics})
SELECT period::date, breakdown, platform, group_name, source, {sums}
FROM platform_hours
WHERE breakdown IN ('platform', 'group', 'total') AND {days}
GROUP BY period::date, breakdown, platform, group_name, source
ORDER BY breakdown, period::date, group_name, platform;
RESET enable_sort;
