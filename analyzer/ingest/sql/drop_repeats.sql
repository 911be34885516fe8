-- Of the rows with one identity, keeps the one that came last. Files arrive oldest first.
DELETE FROM {table}
WHERE ctid = ANY (ARRAY(
    SELECT ctid
    FROM (SELECT ctid, row_number() OVER (PARTITION BY time, id ORDER BY file DESC, ctid DESC) AS place
          FROM {table}) AS versions
    WHERE place > 1
))
