ANALYZE {arriving} (time, id);

-- One row per arriving event that is stored already. The version from the file written last wins, so
-- importing a log again updates its rows, in whichever order the files are loaded.
CREATE TEMPORARY TABLE known AS
SELECT old.time, old.template_set, old.ctid AS old_row, new.ctid AS new_row,
    ({old}) IS DISTINCT FROM ({new}) AND new_file.written_ns >= coalesce(old_file.written_ns, 0) AS changes
FROM {arriving} AS new
JOIN {partition} AS old ON old.time = new.time AND old.id = new.id AND old.time BETWEEN '{first}' AND '{last}'
LEFT JOIN spool_files AS new_file ON new_file.id = new.file
LEFT JOIN spool_files AS old_file ON old_file.id = old.file;

DELETE FROM {arriving} WHERE ctid = ANY (ARRAY(SELECT new_row FROM known WHERE NOT changes));
DELETE FROM {partition} WHERE ctid = ANY (ARRAY(SELECT old_row FROM known WHERE changes));

CREATE TEMPORARY TABLE replaced AS SELECT time, template_set FROM known WHERE changes;
DROP TABLE known;
