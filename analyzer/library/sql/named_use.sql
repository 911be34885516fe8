-- How many investigations have a title with a name, and how many there are.
SELECT
    (SELECT coalesce(sum(investigations), 0) FROM title_months JOIN named_titles USING (title)
     WHERE name IS NOT NULL),
    (SELECT sum(investigations) FROM usage_by_day)
