-- Deletes the journals and books of which no use is left, pruned or not.
WITH unused AS (
    DELETE FROM titles
    WHERE NOT EXISTS (SELECT FROM title_months WHERE title_months.title = titles.title)
    RETURNING title
),
names AS (DELETE FROM named_titles WHERE title IN (SELECT title FROM unused)),
keys AS (DELETE FROM title_keys WHERE title IN (SELECT title FROM unused))
DELETE FROM title_holdings WHERE title IN (SELECT title FROM unused)
