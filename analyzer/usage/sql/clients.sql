-- One row per value of the keys: its clients, packed, with repeats. It is left out if its days were not all pruned together.
SELECT {names}, string_agg(int8send(client), '')
FROM (
    SELECT {keys}, coalesce(pruned, 'infinity') AS pruned, unnest(clients) AS client FROM client_days WHERE {where}
) AS keyed
GROUP BY {names}
HAVING min(pruned) = max(pruned)
