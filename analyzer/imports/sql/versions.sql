-- One row per version of a logged event in the span, whether it counts or not.
CREATE TEMPORARY VIEW versions AS
SELECT *
FROM (
    SELECT true AS counts, ctid AS place, coalesce(imported, 0) AS imported, time, id, source, origin, host_id,
        visitor, basis, url, url_hash, bytes, duration_ms
    FROM events
    UNION ALL
    SELECT false, ctid, coalesce(imported, 0), time, id, source, origin, host_id,
        visitor, basis, url, url_hash, bytes, duration_ms
    FROM superseded_events
) AS all_versions
WHERE time >= %(start)s AND time < %(end)s AND source <> 'wire';
