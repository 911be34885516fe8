-- One row per value of the keys: its clients, packed, with repeats. It is left out if its days were not all pruned together.
SELECT {names}, string_agg(int8send(client), '')
FROM (
    SELECT {names}, pruned, unnest(clients) AS client
    -- OFFSET 0 has the keys worked out for each row, and not for each client.
    FROM (SELECT {keys}, coalesce(pruned, 'infinity') AS pruned, clients FROM client_days WHERE {where} OFFSET 0) AS keyed
) AS seen
GROUP BY {names}
HAVING min(pruned) = max(pruned)
