-- Removes the costs that those in `loaded` stand in for: a year's lines from a file of the same name, or
-- for the same platform and title. Years only overlap if the fiscal year's start changed between the loads.
WITH overlapping AS (
    SELECT DISTINCT stored.first_day, file, coalesce(platform, name) AS payee, coalesce(title_keys[1], '') AS title
    FROM loaded
    JOIN (SELECT DISTINCT first_day FROM costs) AS stored ON abs(stored.first_day - loaded.first_day) < 365
)
DELETE FROM costs
WHERE %(everything)s
    OR (first_day, file) IN (SELECT first_day, file FROM overlapping)
    OR (first_day, coalesce(platform, name), coalesce(title_keys[1], ''))
        IN (SELECT first_day, payee, title FROM overlapping)
