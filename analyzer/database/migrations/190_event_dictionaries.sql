-- Text that most events repeat, and that few statements read, is stored once.
CREATE TABLE event_hosts (id integer PRIMARY KEY, host text COLLATE "C" NOT NULL UNIQUE);
CREATE TABLE event_agents (
    id      integer PRIMARY KEY,
    device  text COLLATE "C",
    browser text COLLATE "C",
    UNIQUE NULLS NOT DISTINCT (device, browser)
);

CREATE TEMPORARY TABLE used AS
SELECT host, device, browser FROM events UNION SELECT host, device, browser FROM superseded_events;

INSERT INTO event_hosts (id, host)
SELECT row_number() OVER (ORDER BY host), host FROM used GROUP BY host;

INSERT INTO event_agents (id, device, browser)
SELECT row_number() OVER (ORDER BY device, browser), device, browser
FROM used
WHERE device IS NOT NULL OR browser IS NOT NULL
GROUP BY device, browser;
DROP TABLE used;

-- Each table is written once. USING takes no subquery, so the ids are given to it as constants.
-- A DOI that is the item is left out; see item_doi().
DO $$
DECLARE
    changed text;
BEGIN
    FOREACH changed IN ARRAY ARRAY['events', 'superseded_events'] LOOP
        EXECUTE format(
            'ALTER TABLE %I
                ALTER host TYPE integer USING (%L::jsonb -> host)::integer,
                ALTER device TYPE integer USING (%L::jsonb -> ROW(device, browser)::text)::integer,
                ALTER browser TYPE text COLLATE "C" USING NULL,
                ALTER doi TYPE text COLLATE "C" USING nullif(doi, item)',
            changed,
            (SELECT jsonb_object_agg(host, id) FROM event_hosts),
            (SELECT jsonb_object_agg(ROW(device, browser)::text, id) FROM event_agents)
        );
        EXECUTE format(
            'ALTER TABLE %1$I RENAME host TO host_id; ALTER TABLE %1$I RENAME device TO agent_id;
            ALTER TABLE %1$I DROP browser',
            changed
        );
    END LOOP;
END $$;

-- Several rules look only for these, and most logs have few.
CREATE INDEX ON events (time) WITH (fillfactor = 100)
WHERE action = 'visit' OR source = 'wire' OR kind <> 'hit' OR status BETWEEN 301 AND 308;
