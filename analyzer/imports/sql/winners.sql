-- A last line with no line end is outgrown once another import has the whole of it.
CREATE TEMPORARY TABLE outgrown AS
SELECT cut.imported, cut.id
FROM (SELECT imported, unnest(open_ids) AS id FROM imports WHERE imported = ANY(%(imports)s::bigint[])) AS open_lines
JOIN versions AS cut USING (imported, id)
WHERE cut.imported IN (SELECT resumes FROM imports WHERE NOT removed)
    OR EXISTS (
        SELECT FROM versions AS whole JOIN imports USING (imported)
        WHERE whole.time = cut.time AND whole.id <> cut.id AND whole.imported <> cut.imported
            AND (whole.host_id, whole.visitor, whole.url_hash) IS NOT DISTINCT FROM (cut.host_id, cut.visitor, cut.url_hash)
            AND coalesce(starts_with(whole.bytes::text, cut.bytes::text), true)
            AND NOT removed AND NOT replaced AND (whole.id <> ALL(open_ids) OR whole.imported > cut.imported)
            AND NOT EXISTS (SELECT FROM versions WHERE (time, id, imported) = (whole.time, whole.id, cut.imported))
    );

CREATE TEMPORARY TABLE contested_ids AS
SELECT id FROM versions WHERE imported = ANY(%(wholly)s::bigint[])
UNION
SELECT unnest(open_ids) FROM imports WHERE imported = ANY(%(imports)s::bigint[]);
ANALYZE contested_ids;

-- One row per version that is on the wrong side. Of an event's versions, that of the latest import counts.
CREATE TEMPORARY TABLE misplaced AS
WITH judged AS (
    SELECT counts, place, time, id, imported,
        imported NOT IN (SELECT imported FROM imports WHERE removed OR replaced)
            AND (imported, id) NOT IN (SELECT imported, id FROM outgrown) AS stands
    FROM versions JOIN contested_ids USING (id)
)
SELECT counts, place, time, id
FROM (
    SELECT *, stands AND row_number() OVER (PARTITION BY id ORDER BY stands DESC, imported DESC, counts DESC) = 1 AS wins
    FROM judged
) AS ranked
WHERE counts <> wins;
ANALYZE misplaced;

CREATE TEMPORARY TABLE losers AS SELECT time, id, id AS new_id FROM misplaced WHERE counts;
DROP TABLE outgrown, contested_ids;
