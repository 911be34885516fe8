-- One row per block in a scope, with those of its entries that are the chosen platforms': `size` of them, after `start`.
SELECT period, source, denied, start,
    ARRAY(SELECT {groups} FROM unnest(group_names) AS group_name) AS is_chosen_group,
    {columns}
FROM (
    -- Put in order here, before their large values are fetched.
    SELECT * FROM item_blocks
    WHERE until > coalesce({start}::timestamp, '-infinity') AND period < coalesce({end}::timestamp, 'infinity')
        AND source = coalesce({source}, source) AND (denied OR NOT {denials})
    ORDER BY period, source, denied
) AS blocks, LATERAL (
    SELECT 0, entries WHERE {platforms}::text[] IS NULL
    UNION ALL
    SELECT start, coalesce(platform_starts[place + 1], entries) - start
    FROM unnest(platforms, platform_starts) WITH ORDINALITY AS runs (platform, start, place)
    WHERE platform = ANY({platforms}::text[])
) AS part (start, size)
