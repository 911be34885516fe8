-- Puts new_matches in place of the old ones, and moves the totals by the difference.
CREATE TEMP TABLE match_changes (day date, cities text[], change integer);

WITH gone AS (DELETE FROM city_matches WHERE {which} RETURNING day, cities)
INSERT INTO match_changes SELECT day, cities, -count(*) FROM gone GROUP BY day, cities;

WITH added AS (
    INSERT INTO city_matches (visitor, day, cities)
    SELECT visitor, (to_timestamp(latest) AT TIME ZONE (SELECT local_zone()))::date, cities
    FROM new_matches
    WHERE to_timestamp(latest) >= (SELECT coalesce(pruned_before(), '-infinity'))
    RETURNING day, cities
)
INSERT INTO match_changes SELECT day, cities, count(*) FROM added GROUP BY day, cities;

INSERT INTO city_demand AS demand (day, city, visitors, first_choices)
SELECT day, city, sum(change), coalesce(sum(change) FILTER (WHERE rank = 1), 0)
FROM match_changes, unnest(cities) WITH ORDINALITY AS choices (city, rank)
GROUP BY day, city
ON CONFLICT (day, city) DO UPDATE
SET visitors = demand.visitors + excluded.visitors, first_choices = demand.first_choices + excluded.first_choices;

DELETE FROM city_demand WHERE visitors = 0 AND day IN (SELECT day FROM match_changes);

DROP TABLE new_matches, match_changes;
