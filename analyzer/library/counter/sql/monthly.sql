-- One row: the titles' rows, packed column by column. All the aggregates take the rows in one order.
SELECT string_agg(int8send(title), ''),
    string_agg(int4send(array_position({months}::timestamp[], period) - 1), ''),
    {metrics}
FROM {title_rows} AS counted
