-- Version 0.1.0 put the --source label into an event's identity, and all of an Analytics row. So its events are
-- known by their content: each new event takes the place of at most one of them under each label.
CREATE TEMPORARY TABLE losers AS
WITH unpaired AS (
    SELECT *, imported = 0 AS is_old
    FROM (
        SELECT *, min(imported) OVER same_id AS earliest, max(imported) OVER same_id AS latest
        FROM versions
        WINDOW same_id AS (PARTITION BY id)
    ) AS compared
    WHERE imported = latest
        AND (latest = 0 AND counts OR earliest > 0 AND imported = ANY(%(imports)s::bigint[]))
),

keyed AS (
    SELECT time, id, is_old, origin, ARRAY[source, host_id::text] || CASE %(likeness)s
        WHEN 'same_request' THEN ARRAY[time::text, visitor::text, url_hash::text]
        -- Today's template keeps or drops other parts of the URL.
        WHEN 'same_path' THEN ARRAY[time::text, visitor::text, url]
        -- It knew the visitor only by address, where there is now a session.
        WHEN 'now_with_session' THEN CASE WHEN is_old = (basis = 'address') THEN
            ARRAY[time::text, url_hash::text, bytes::text] END
        -- It dated a tunnel at its end.
        WHEN 'tunnel' THEN CASE WHEN duration_ms IS NOT NULL THEN
            ARRAY[(time + CASE WHEN is_old THEN 0 ELSE duration_ms END * interval '1 ms')::text, visitor::text] END
        WHEN 'other_zone' THEN CASE WHEN is_old AND origin IS NOT NULL
                OR imported IN (SELECT imported FROM imports WHERE zone <> '') THEN
            ARRAY[(extract(epoch FROM time) %% 900)::text, visitor::text, url_hash::text, bytes::text] END
    END AS key
    FROM unpaired
),

numbered AS (
    SELECT *, row_number() OVER (PARTITION BY key, is_old, CASE WHEN is_old THEN origin END ORDER BY time, id) AS number
    FROM keyed
    WHERE cardinality(key) > 2
)

SELECT old.time, old.id, new.id AS new_id
FROM numbered AS old JOIN numbered AS new USING (key, number)
WHERE old.is_old AND NOT new.is_old AND old.time BETWEEN new.time - %(zone_range)s AND new.time + %(zone_range)s;
