-- One row per product or category that was viewed or sold. The arrays are the sums of view_columns.
WITH figures AS (
    SELECT product_id, views, favourites, carts, 0 AS orders, 0 AS units, 0 AS revenue
    FROM unnest(%(ids)s::integer[], %(views)s::bigint[], %(favourites)s::bigint[], %(carts)s::bigint[])
        AS seen (product_id, views, favourites, carts)
    UNION ALL
    SELECT product_id, 0, 0, 0, count(*), sum(quantity), sum(amount)
    FROM (SELECT *, '' AS group_name FROM order_lines) AS lines
    WHERE {where} AND {in_currency} AND (%(all)s OR product_id = ANY(%(ids)s::integer[]))
    GROUP BY product_id
)
SELECT {names}, sum(views)::bigint AS views, sum(favourites)::bigint, sum(carts)::bigint,
    CASE WHEN {is_told} THEN sum(orders)::bigint END, CASE WHEN {is_told} THEN sum(units) END,
    CASE WHEN {one_currency} AND {is_told} THEN sum(revenue) END AS revenue
FROM figures JOIN products ON id = product_id
GROUP BY {keys}
ORDER BY views DESC, revenue DESC, {keys}
LIMIT %(top)s
