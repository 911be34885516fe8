-- One row per distinct spelling found. Most are a known query, letter for letter; Python sees to the others.
CREATE TEMPORARY TABLE spellings AS
SELECT query, (SELECT id FROM queries WHERE text = query AND spelling IS NULL) AS query_id
FROM (SELECT DISTINCT query FROM found_searches) AS typed;
