-- The setting travel_sites, with and without "www.". In a query, write (SELECT travel_sites()).
CREATE FUNCTION travel_sites() RETURNS text[] LANGUAGE sql STABLE PARALLEL SAFE
RETURN ARRAY(
    SELECT prefix || regexp_replace(host, '^www[.]', '')
    FROM settings, string_to_table(value, ',') AS host, unnest(ARRAY['', 'www.']) AS prefix
    WHERE name = 'travel_sites'
);

-- One row per search that says something of a visitor's wishes. On one's own website, so does the search that
-- led there. Those of travel_sites are in the set 'travel'.
CREATE OR REPLACE VIEW wishes AS
SELECT * FROM (
    SELECT time, visitor,
        CASE WHEN template_set = 'site' AND platform = ANY((SELECT travel_sites())::text[])
            THEN 'travel' ELSE template_set END AS template_set,
        coalesce(CASE WHEN action = 'search' AND NOT page_turn THEN query END, referrer_query) AS query
    FROM events
    WHERE (action = 'search' OR referrer_query IS NOT NULL) AND visitor IS NOT NULL AND NOT robot
        AND coalesce(status, 200) < 400
) AS searches
WHERE query IS NOT NULL;
