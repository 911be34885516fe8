-- Gives the statements that ready another connection to do this one's work: the same settings, and an empty
-- temporary table in place of each of `tables`. LIKE would wait for this transaction, if it has emptied the table.
-- The other connection must not wait for a lock, because whoever it waits for may be waiting for this one.
SELECT string_agg(statement, ';' ORDER BY step)
FROM (
    SELECT 1, $$SET LOCAL lock_timeout = '1s'$$
    UNION ALL
    SELECT 2, format($$SELECT set_config('search_path', %%L, true)$$, 'pg_temp, ' || current_setting('search_path'))
    UNION ALL
    SELECT 2, format('SET LOCAL %%I = %%L', name, current_setting(name))
    FROM unnest(ARRAY['timezone', 'enable_nestloop', 'enable_mergejoin', 'enable_sort']) AS name
    UNION ALL
    SELECT 3, format('CREATE TEMPORARY TABLE %%I (%%s)', name, string_agg(
        concat_ws(' ', quote_ident(attname), format_type(atttypid, atttypmod),
            'COLLATE ' || nullif(attcollation, 0)::regcollation, 'DEFAULT ' || pg_get_expr(adbin, adrelid)),
        ', ' ORDER BY attnum
    ))
    FROM unnest(%(tables)s::text[]) AS name
    JOIN pg_attribute ON attrelid = name::regclass AND attnum > 0 AND NOT attisdropped
    LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    GROUP BY name
    UNION ALL
    -- A value is compressed only where it is stored.
    SELECT 4, format('ALTER TABLE pg_temp.%%I ALTER %%I SET STORAGE EXTERNAL', name, attname)
    FROM unnest(%(tables)s::text[]) AS name
    JOIN pg_attribute ON attrelid = name::regclass AND attstorage IN ('e', 'x') AND attnum > 0 AND NOT attisdropped
) AS statements (step, statement)
