-- How many order lines there are, and how many of them name no product, or else neither a channel nor a campaign.
SELECT count(*), count(*) FILTER (WHERE CASE %(of)s WHEN 'product' THEN product_id IS NULL
    ELSE channel_id IN (SELECT id FROM channels WHERE channel = 'unknown')
        AND promotion_id IN (SELECT id FROM promotions WHERE campaign = '') END)
FROM (SELECT *, '' AS group_name FROM order_lines) AS lines
WHERE {where} AND {in_currency}
