-- One row per logged part of a connection that the mirror followed from the same visitor, as where a sensor and a
-- capture share a link. The log knows no more of the reader, and less of the volume, so the mirror counts.
CREATE TEMPORARY TABLE losers AS
SELECT time, id, id AS new_id
FROM (
    SELECT time, id, source, count(*) FILTER (WHERE source = 'wire') OVER moments AS mirrored
    FROM events
    WHERE time >= %(start)s::timestamptz - interval '1 minute' AND time < %(end)s::timestamptz + interval '1 minute'
        AND action = 'visit' AND (source = 'log' OR source = 'wire' AND large_transfers IS NOT NULL)
    WINDOW moments AS (
        PARTITION BY visitor, host_id ORDER BY time RANGE BETWEEN %(skew)s::interval PRECEDING AND %(skew)s::interval FOLLOWING
    )
) AS parts
WHERE source = 'log' AND mirrored > 0;
