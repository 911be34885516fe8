-- One row per later minute of a mirrored connection whose visit gave way to a log that has all its bytes.
-- Records do not name their connection, so a minute goes with its visitor's latest visit to that host.
CREATE TEMPORARY TABLE losers AS
WITH parts AS (
    SELECT *
    FROM (
        SELECT time, id, source, action, kind, host_id, visitor, bytes, false AS gave_way FROM events
        UNION ALL
        SELECT time, id, source, action, kind, host_id, visitor, bytes, true
        FROM superseded_events WHERE source = 'wire' AND reason = 'other_source'
    ) AS all_events
    WHERE time >= %(start)s::timestamptz - interval '1 day' AND time < %(end)s::timestamptz + interval '1 minute'
        AND action = 'visit' AND kind <> 'handshake'
),

judged AS (
    SELECT *, gave_way AND count(bytes) FILTER (WHERE source = 'log') OVER moments > 0 AS is_logged
    FROM parts
    WHERE host_id IN (SELECT host_id FROM parts WHERE gave_way)
    WINDOW moments AS (
        PARTITION BY host_id ORDER BY time RANGE BETWEEN %(skew)s::interval PRECEDING AND %(skew)s::interval FOLLOWING
    )
)

SELECT time, id, id AS new_id
FROM (
    SELECT time, id, kind,
        max(time) FILTER (WHERE is_logged) OVER so_far = max(time) FILTER (WHERE kind = 'hit') OVER so_far AS follows_one
    FROM judged
    WHERE source = 'wire'
    WINDOW so_far AS (PARTITION BY visitor, host_id ORDER BY time)
) AS minutes
WHERE kind = 'continuation' AND follows_one;
