-- One row per partition of events, one for all other tables, and one for the whole database.
WITH months AS (
    SELECT name, events,
        (SELECT min(time) FROM events WHERE time >= month AND time < next) AT TIME ZONE local_zone() AS first,
        (SELECT max(time) FROM events WHERE time >= month AND time < next) AT TIME ZONE local_zone() AS last,
        pg_total_relation_size(to_regclass(name)) AS bytes
    FROM partitions, LATERAL (SELECT to_char(month, '"events"_YYYY_MM'), month + interval '1 month') AS its (name, next)
),
whole AS (SELECT pg_database_size(current_database()) AS bytes)
(SELECT * FROM months ORDER BY name)
UNION ALL
SELECT 'other tables', NULL, NULL, NULL, bytes - (SELECT coalesce(sum(bytes), 0)::bigint FROM months) FROM whole
UNION ALL
SELECT 'total', coalesce(sum(events), 0)::bigint, min(first), max(last), (SELECT bytes FROM whole) FROM months
