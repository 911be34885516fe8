-- The names of a block's entries at these places, counted from 0, in order.
SELECT platforms[width_bucket(place, platform_starts)], item, item_doi(item, doi), nullif(unpacked(titles, place + 1, 8), 0)
FROM (
    -- Only the part from the first place to the last is taken out of the arrays.
    SELECT platforms || '{}' AS platforms, platform_starts || '{}' AS platform_starts, titles || '' AS titles,
        items[%(first)s + 1:%(last)s + 1] AS items, dois[%(first)s + 1:%(last)s + 1] AS dois
    FROM item_blocks
    WHERE (period, source, denied) = (%(period)s, %(source)s, %(denied)s)
    OFFSET 0
) AS block,
    LATERAL (SELECT unnest(items), unnest(dois), generate_series(%(first)s::integer, %(last)s)) AS named (item, doi, place)
WHERE place = ANY(%(places)s::integer[])
