-- Replaces the orders that the file names. A cancelled one has a row with no day, and is only deleted.

DELETE FROM order_lines WHERE site_id = %(site)s AND order_code IN (SELECT order_code FROM loaded_lines);

INSERT INTO products (site_id, code)
SELECT %(site)s, product FROM loaded_lines WHERE product <> ''
EXCEPT
SELECT site_id, code FROM products;

INSERT INTO order_lines
SELECT %(site)s, order_code, is_first, time, day, products.id, channel_id, promotion_id, quantity, amount
FROM loaded_lines
LEFT JOIN products ON (site_id, code) = (%(site)s, product)
WHERE day IS NOT NULL;

DROP TABLE loaded_lines;
