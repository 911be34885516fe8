-- One row per request or connection on the mirror that a log has too. The log knows the reader, so it counts.
-- Requests for one URL within moments of each other form a run, in which each logged one cancels one mirrored.
SET LOCAL enable_nestloop = off;  -- the planner takes new rows for few
CREATE TEMPORARY TABLE losers AS
WITH requests AS (
    SELECT time, id, source, coalesce(url_hash, host_id) AS target
    FROM events
    WHERE time >= %(start)s::timestamptz - interval '1 minute' AND time < %(end)s::timestamptz + interval '1 minute'
        AND source IN ('wire', 'log') AND (url_hash IS NOT NULL OR action = 'visit' AND kind = 'hit')
        -- A mirrored visit that has taken the place of a sensor's is no echo of somebody else's.
        AND NOT EXISTS (
            SELECT FROM superseded_events AS sensed
            WHERE (events.source, events.action, events.visitor, events.host_id) = ('wire', 'visit', sensed.visitor, sensed.host_id)
                AND sensed.time >= %(start)s AND sensed.time < %(end)s
                AND sensed.source = 'log' AND sensed.action = 'visit' AND sensed.reason = 'other_source'
        )
    UNION ALL
    SELECT time, id, source, coalesce(url_hash, host_id)
    FROM superseded_events
    WHERE time >= %(start)s::timestamptz - interval '1 minute' AND time < %(end)s::timestamptz + interval '1 minute'
        AND source = 'wire'
),

-- Most targets are in one source only, and need no sorting.
in_both AS (
    SELECT * FROM requests
    WHERE target IN (
        SELECT target FROM requests WHERE source = 'log' AND target IN (SELECT target FROM requests WHERE source = 'wire')
    )
),

runs AS (
    SELECT *, count(*) FILTER (WHERE pause > %(skew)s) OVER (PARTITION BY target ORDER BY time) AS run
    FROM (SELECT *, time - lag(time) OVER (PARTITION BY target ORDER BY time) AS pause FROM in_both) AS spaced
),

counted AS (
    SELECT time, id, source,
        count(*) FILTER (WHERE source = 'log') OVER (PARTITION BY target, run) AS logged,
        row_number() OVER (PARTITION BY target, run, source ORDER BY time, id) AS number
    FROM runs
)

SELECT time, id, id AS new_id FROM counted WHERE source = 'wire' AND number <= logged;
RESET enable_nestloop;
