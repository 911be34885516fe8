-- One row per cell of the cube and per subtotal; analyzer/clickstream/cube.py fills in the fact and its measures.
WITH cells ({names}) AS (
    SELECT {values} FROM {fact} AS fact {joins} WHERE {conditions}
    -- The empty second branch hides the keys' statistics. By them the planner would expect nearly a cell
    -- for each row, and not add up in parallel. On two cores, `--by month,section` takes 1.6 times as long
    -- without it.
    UNION ALL
    SELECT {values} FROM {fact} AS fact {joins} WHERE false
),
sums AS MATERIALIZED (SELECT {sums} FROM cells GROUP BY {keys})
SELECT {totals}
FROM sums
WHERE cell >= 0  -- not of a member that an ingest has added meanwhile
GROUP BY {levels}
