-- The columns of `events`, as CREATE TABLE takes them, in the order of a list. A partition may have its own order.
SELECT string_agg(
    concat_ws(' ', quote_ident(attname), format_type(atttypid, atttypmod), 'COLLATE ' || nullif(attcollation, 0)::regcollation,
        CASE WHEN attnotnull THEN 'NOT NULL' END, 'DEFAULT ' || pg_get_expr(adbin, adrelid)),
    ', ' ORDER BY array_position(%s::text[], attname::text)
)
FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
WHERE attrelid = 'events'::regclass AND attnum > 0 AND NOT attisdropped
