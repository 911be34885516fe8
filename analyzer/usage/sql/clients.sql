-- One row per value of the keys: its clients, packed, with repeats. It is left out if its days were not all pruned together.
SELECT {names}, string_agg(clients, '')
FROM (
    -- The keys are worked out for few rows.
    SELECT {keys}, pruned, clients
    FROM (
        SELECT {period} AS period, {columns}, coalesce(pruned, 'infinity') AS pruned,
            string_agg(int8send(client), '') AS clients
        FROM (SELECT *, unnest(clients) AS client FROM client_days WHERE {where}) AS seen
        GROUP BY 1, {columns}, pruned
    ) AS gathered
) AS keyed
GROUP BY {names}
HAVING min(pruned) = max(pruned)
