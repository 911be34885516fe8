-- Keeps each visitor's first session in `visitors`. The new sessions have ids from `first_id` up.

-- A visitor whose first session was undone is looked for again: a login may have taken that session.
CREATE TEMPORARY TABLE visitors_to_redo AS
WITH undone AS (
    DELETE FROM visitors
    WHERE visitor = ANY(ARRAY(SELECT visitor FROM undone_sessions))
        AND (visitor, first_seen) IN (SELECT visitor, started FROM undone_sessions)
    RETURNING visitor, first_seen
)
SELECT * FROM undone;

WITH candidates AS (
    SELECT visitor, started, site_id, profile_id FROM sessions
    WHERE id BETWEEN %(first_id)s AND (SELECT max(id) FROM sessions)  -- with one bound it would scan the table
    UNION ALL
    SELECT visitor, started, site_id, profile_id
    FROM sessions
    WHERE day >= (SELECT min(first_seen) AT TIME ZONE %(zone)s FROM visitors_to_redo)::date
        AND visitor IN (SELECT visitor FROM visitors_to_redo)
),
firsts AS MATERIALIZED (
    SELECT *, (SELECT first_seen FROM visitors WHERE visitor = earliest.visitor) AS seen_before
    FROM (
        SELECT DISTINCT ON (visitor) visitor, started, profile_id FROM candidates ORDER BY visitor, started, site_id
    ) AS earliest
),
newcomers AS (  -- apart, because a row costs more with ON CONFLICT
    INSERT INTO visitors (visitor, first_seen, profile_id)
    SELECT visitor, started, profile_id FROM firsts WHERE seen_before IS NULL
)
INSERT INTO visitors (visitor, first_seen, profile_id)
SELECT visitor, started, profile_id FROM firsts WHERE started < seen_before
ON CONFLICT (visitor) DO UPDATE SET first_seen = excluded.first_seen, profile_id = excluded.profile_id;

DROP TABLE undone_sessions, outer_views, visitors_to_redo;
