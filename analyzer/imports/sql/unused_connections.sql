-- One row per visit that a sensor named, and whose totals then showed a bare handshake. Both have the name's time.
-- A handshake with no bytes is the name of a connection that was never taken for a visit.
CREATE TEMPORARY TABLE losers AS
SELECT time, id, id AS new_id
FROM (
    SELECT time, id, kind, row_number() OVER (PARTITION BY visitor, host_id, time, kind ORDER BY id) AS number,
        sum(CASE WHEN bytes_up IS NULL THEN -1 ELSE 1 END) FILTER (WHERE kind = 'handshake')
            OVER (PARTITION BY visitor, host_id, time) AS unused
    FROM events
    WHERE time >= %(start)s AND time < %(end)s AND source = 'log' AND action = 'visit'
        AND (kind = 'handshake' OR kind = 'hit' AND bytes IS NULL)
) AS parts
WHERE kind = 'hit' AND number <= unused;
