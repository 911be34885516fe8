-- The use of items is packed into blocks. item_hours and item_months had nearly a row for each event.

-- One row per hour, platform, group and source: the finest totals, from which all others are summed.
CREATE TABLE platform_group_hours (LIKE platform_hours);
ALTER TABLE platform_group_hours DROP breakdown, ALTER platform SET NOT NULL, ALTER group_name SET NOT NULL;

-- One row per slice of hours within a month, source, and whether access was denied. Its entries are the clicks that
-- count, in order of platform. The view item_uses unpacks them, and so does analyzer/usage/blocks.py.
CREATE TABLE item_blocks (
    period          timestamp NOT NULL,
    until           timestamp NOT NULL,  -- not included
    entries         integer NOT NULL,
    denied          boolean NOT NULL,
    source          text COLLATE "C" NOT NULL,
    platforms       text[] COLLATE "C" NOT NULL,
    platform_starts integer[] NOT NULL,  -- how many entries come before each platform's
    group_names     text[] COLLATE "C" NOT NULL,
    -- The rest have a value for each entry. Those that are packed are big-endian integers of so many bytes.
    hours           bytea NOT NULL,  -- 2: since the month began
    groups          bytea NOT NULL,  -- 4: a place in group_names, from 1
    flags           bytea NOT NULL,  -- 2: see use_flags()
    item_keys       bytea NOT NULL,  -- 8: a hash of the platform and the item
    titles          bytea NOT NULL,  -- 8: see the table titles; 0 for none
    people          bytea,           -- 2: see person_tag(). A prune sets it to null.
    items           text[] COLLATE "C" NOT NULL,
    dois            text[] COLLATE "C" NOT NULL,  -- see item_doi()
    PRIMARY KEY (period, source, denied)
);
-- Part of a value that is not compressed can be read without the rest.
ALTER TABLE item_blocks ALTER hours SET STORAGE EXTERNAL, ALTER groups SET STORAGE EXTERNAL,
    ALTER flags SET STORAGE EXTERNAL, ALTER item_keys SET STORAGE EXTERNAL, ALTER titles SET STORAGE EXTERNAL,
    ALTER people SET STORAGE EXTERNAL;

-- A bit for each metric to which an entry adds 1, and one that says whether it has a DOI beside its item.
CREATE FUNCTION use_flags(
    investigation boolean, unique_investigation boolean, request boolean, unique_request boolean, denial boolean,
    unique_title_investigation boolean, unique_title_request boolean, has_doi boolean
) RETURNS smallint LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN investigation::integer + 2 * unique_investigation::integer + 4 * request::integer + 8 * unique_request::integer
    + 16 * denial::integer + 32 * unique_title_investigation::integer + 64 * unique_title_request::integer
    + 128 * has_doi::integer;

-- The integer at this place, from 1, among packed ones of this width.
CREATE FUNCTION unpacked(packed bytea, place integer, width integer) RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ('x' || encode(substr(packed, (place - 1) * width + 1, width), 'hex'))::bit(64)::bigint >> (64 - 8 * width);

-- One row per click that counts. `block`, `source` and `denied` name its row of item_blocks.
CREATE VIEW item_uses AS
SELECT period AS block, source, denied, place, date_trunc('month', period) AS month, hour, platform, group_name,
    item_key, item, doi, title,
    bits & 1 AS investigations, bits >> 1 & 1 AS unique_investigations, bits >> 2 & 1 AS requests,
    bits >> 3 & 1 AS unique_requests, bits >> 4 & 1 AS denials, bits >> 5 & 1 AS unique_title_investigations,
    bits >> 6 & 1 AS unique_title_requests
FROM item_blocks, LATERAL (
    -- Appending nothing fetches each value once for the block, and OFFSET 0 keeps it out of the rows that follow.
    SELECT place::integer, item, doi,
        date_trunc('month', period) + unpacked(hours, place::integer, 2) * interval '1 hour' AS hour,
        platforms[width_bucket(place::integer - 1, platform_starts)] AS platform,
        group_names[unpacked(groups, place::integer, 4)] AS group_name,
        unpacked(item_keys, place::integer, 8) AS item_key, nullif(unpacked(titles, place::integer, 8), 0) AS title,
        unpacked(flags, place::integer, 2)::integer AS bits
    FROM (
        SELECT hours || '' AS hours, groups || '' AS groups, flags || '' AS flags, item_keys || '' AS item_keys,
            titles || '' AS titles, platforms || '{}' AS platforms, platform_starts || '{}' AS platform_starts,
            group_names || '{}' AS group_names
        OFFSET 0
    ) AS fetched, unnest(items, dois) WITH ORDINALITY AS named (item, doi, place)
    OFFSET 0
) AS entry;

-- Pruned months have no events to count again, so their rows are carried over.
DELETE FROM item_hours WHERE period >= coalesce((SELECT pruned_before() AT TIME ZONE local_zone()), '-infinity');

INSERT INTO platform_group_hours (period, platform, group_name, source, visits, searches, investigations,
    unique_investigations, requests, unique_requests, denials, unknown_status, redirected, encrypted_bytes,
    large_transfers, active_minutes)
SELECT period, platform, group_name, source, sum(visits), sum(searches), sum(investigations),
    sum(unique_investigations), sum(requests), sum(unique_requests), sum(denials), sum(unknown_status),
    sum(redirected), sum(encrypted_bytes), sum(large_transfers), sum(active_minutes)
FROM item_hours
GROUP BY period, group_name, platform, source
ORDER BY period, group_name;
CREATE INDEX ON platform_group_hours (period, group_name);

-- A row with 3 requests becomes 3 entries or more, of which the first 3 are requests. A block holds a day.
DO $$
DECLARE
    day timestamp;
BEGIN
    FOR day IN SELECT DISTINCT date_trunc('day', period) FROM item_hours LOOP
        INSERT INTO item_blocks (period, until, entries, denied, source, platforms, platform_starts, group_names,
            hours, groups, flags, item_keys, titles, items, dois)
        WITH entries AS (
            SELECT source, denied, platform, group_name, period, item_key, title, item, doi,
                use_flags(
                    NOT denied AND n <= investigations, NOT denied AND n <= unique_investigations,
                    NOT denied AND n <= requests, NOT denied AND n <= unique_requests, denied,
                    NOT denied AND n <= unique_title_investigations, NOT denied AND n <= unique_title_requests,
                    doi IS NOT NULL
                ) AS flags,
                row_number() OVER (PARTITION BY source, denied ORDER BY platform)::integer AS place
            FROM item_hours,
                LATERAL (VALUES (false, investigations), (true, denials)) AS parts (denied, clicks),
                generate_series(1, clicks) AS n
            WHERE period >= day AND period < day + interval '1 day' AND item IS NOT NULL
        ),
        known AS (SELECT array_agg(DISTINCT group_name) AS group_names FROM entries),
        runs AS (
            SELECT source, denied, array_agg(platform ORDER BY start) AS platforms, array_agg(start ORDER BY start) AS starts
            FROM (SELECT source, denied, platform, min(place) - 1 AS start FROM entries GROUP BY 1, 2, 3) AS each_platform
            GROUP BY source, denied
        ),
        packed AS (
            SELECT source, denied, count(*) AS entries,
                string_agg(int2send(((extract(day FROM period) - 1) * 24 + extract(hour FROM period))::smallint), ''
                    ORDER BY place) AS hours,
                string_agg(int4send(array_position((TABLE known), group_name)), '' ORDER BY place) AS groups,
                string_agg(int2send(flags), '' ORDER BY place) AS flags,
                string_agg(int8send(item_key), '' ORDER BY place) AS item_keys,
                string_agg(int8send(coalesce(title, 0)), '' ORDER BY place) AS titles,
                array_agg(item ORDER BY place) AS items, array_agg(doi ORDER BY place) AS dois
            FROM entries
            GROUP BY source, denied
        )
        SELECT day, day + interval '1 day', entries, denied, source, platforms, starts, (TABLE known),
            hours, groups, flags, item_keys, titles, items, dois
        FROM packed JOIN runs USING (source, denied);
    END LOOP;
END $$;

-- A group's titles now come from the blocks, so title_months has one row per month, title and source.
CREATE OR REPLACE VIEW title_usage_by_month AS
SELECT period::date AS month, named_titles.platform, title_id, issn, isbn, source, investigations,
    unique_investigations, requests, unique_requests, unique_title_investigations, unique_title_requests, denials,
    name AS title, data_type
FROM title_months
JOIN named_titles USING (title)
WHERE investigations + denials > 0;

CREATE TEMPORARY TABLE kept AS
SELECT * FROM title_months WHERE group_name IS NULL AND period < (SELECT pruned_before() AT TIME ZONE local_zone());
TRUNCATE title_months;
INSERT INTO title_months SELECT * FROM kept ORDER BY period, platform, title;
DROP TABLE kept;
ALTER TABLE title_months DROP group_name, ADD PRIMARY KEY (period, platform, title, source);

CREATE OR REPLACE VIEW item_usage_by_month AS
SELECT month, totals.platform, item, title_id, issn, isbn, investigations, unique_investigations, requests,
    unique_requests, denials, item_doi(item, doi) AS doi, name AS title
FROM (
    SELECT month::date, platform, min(item) AS item, min(doi) AS doi, max(title) AS title,
        sum(investigations)::integer AS investigations, sum(unique_investigations)::integer AS unique_investigations,
        sum(requests)::integer AS requests, sum(unique_requests)::integer AS unique_requests,
        sum(denials)::integer AS denials
    FROM item_uses
    GROUP BY month::date, platform, item_key
) AS totals
LEFT JOIN named_titles USING (title);

DROP TABLE item_hours, item_months;

-- The set * has the tables cleared first.
INSERT INTO stale_slots (area, template_set, slot)
SELECT 'analyzer.usage.derive', template_set, slot
FROM (SELECT DISTINCT template_set, date_bin('15 minutes', time, timestamptz '2000-01-01Z') FROM events
      UNION ALL
      SELECT '*', now() WHERE EXISTS (SELECT FROM events)) AS slots (template_set, slot)
ON CONFLICT DO NOTHING;
