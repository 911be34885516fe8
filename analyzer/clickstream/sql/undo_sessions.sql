-- Takes out every session that events in the spans at hand could change.

-- One row per session whose run comes within 30 minutes of a span.
CREATE TEMPORARY TABLE undone_sessions AS
WITH undone AS (
    DELETE FROM sessions
    WHERE (day = ANY(%(near_days)s)
            OR run_ended - run_started > interval '1 day' AND run_ended >= %(earliest)s::timestamptz - interval '30 minutes')
        AND EXISTS (
            SELECT FROM unnest(%(starts)s::timestamptz[], %(ends)s::timestamptz[]) AS span (starts, ends)
            WHERE run_ended >= starts - interval '30 minutes' AND run_started < ends + interval '30 minutes'
        )
    RETURNING id, day, visitor, started
)
SELECT * FROM undone;
ANALYZE undone_sessions;

-- One row per view of theirs that lies outside the spans.
CREATE TEMPORARY TABLE outer_views AS
WITH undone AS (
    DELETE FROM page_views
    WHERE session_day = ANY(ARRAY(SELECT DISTINCT day FROM undone_sessions))
        AND session_id IN (SELECT id FROM undone_sessions)
    RETURNING time, event_id
)
SELECT * FROM undone WHERE NOT {within} ORDER BY time, event_id;

DELETE FROM page_views WHERE session_day = ANY(%(days)s) AND session_id IS NULL AND {within};
