-- Packs the items of `counted`, which has the hours from `start` up to `end`, and adds up their titles.
SET LOCAL enable_mergejoin = off;  -- it would sort all of `counted` for a few stems
WITH titled AS NOT MATERIALIZED (
    SELECT counted.*, doi_stem
    FROM counted
    LEFT JOIN stemmed ON stemmed.doi = item_doi(item, counted.doi) AND issn IS NULL AND isbn IS NULL
    WHERE of_item
),
-- A title with an ISSN and no ISBN is a journal, and has no unique title counts.
firsts_of_title AS (
    SELECT DISTINCT ON (session_title) id
    FROM titled,
        LATERAL (SELECT coalesce(isbn, identifier_of('isbn', doi_stem), CASE WHEN issn IS NULL THEN title_id END))
            AS maybe (book),
        LATERAL (SELECT hashtextextended(book, hashtextextended(platform, timestamp_hash_extended(hour, person))))
            AS key (session_title)
    WHERE outcome <> 'denial' AND book IS NOT NULL
    ORDER BY session_title, outcome <> 'request', time, id
),
-- A record that stands for several clicks has an entry for each.
clicks AS (
    SELECT source, outcome = 'denial' AS denied, platform, group_name, hour, item_key, item, doi, member, by_session,
        title_id, issn, isbn, doi_stem, title_key(platform, title_id, issn, isbn, doi_stem) AS title,
        outcome = 'request' AS is_request, first_of_session, id IN (TABLE firsts_of_title) AS first_of_title,
        generate_series(1, count) = 1 AS is_first
    FROM titled
),
entries AS MATERIALIZED (
    SELECT source, denied, platform, group_name, hour, item_key, item, doi, member, by_session,
        title_id, issn, isbn, doi_stem, title, is_request, first_of_session AND is_first AND NOT denied AS is_unique,
        first_of_title AND is_first AS is_unique_title
    FROM clicks
),
title_sums AS (
    INSERT INTO title_changes (title, source, platform, title_id, issn, isbn, doi_stem, investigations,
        unique_investigations, requests, unique_requests, denials, unique_title_investigations, unique_title_requests)
    SELECT title, source, platform, title_id, issn, isbn, doi_stem,
        count(*) FILTER (WHERE NOT denied), count(*) FILTER (WHERE is_unique), count(*) FILTER (WHERE is_request),
        count(*) FILTER (WHERE is_request AND is_unique), count(*) FILTER (WHERE denied),
        count(*) FILTER (WHERE is_unique_title), count(*) FILTER (WHERE is_request AND is_unique_title)
    FROM entries
    WHERE title IS NOT NULL
    GROUP BY title, source, platform, title_id, issn, isbn, doi_stem
),
tagged AS (
    SELECT source, denied, platform, group_name, hour, item_key, item, doi, title, is_request, is_unique,
        is_unique_title, person_tag(member) AS tag
    FROM entries
    WHERE NOT by_session
    UNION ALL
    -- One person's sessions have many addresses over time. So these are numbered from 1 in every hour, and an item
    -- has only as many such people as in its fullest hour.
    SELECT source, denied, platform, group_name, hour, item_key, item, doi, title, is_request, is_unique,
        is_unique_title,
        least(32767, dense_rank() OVER (PARTITION BY item_key, hour, group_name, title, source, denied ORDER BY member))::smallint
    FROM entries
    WHERE by_session
),
known AS MATERIALIZED (
    SELECT group_name, row_number() OVER (ORDER BY group_name)::integer AS place
    FROM (SELECT DISTINCT group_name FROM counted WHERE of_item) AS names
),
-- All the aggregates of a group take its rows in one order.
by_platform AS (
    SELECT source, denied, platform, count(*) AS entries,
        string_agg(int2send((date_part('epoch', hour - date_trunc('month', %(start)s::timestamp)) / 3600)::smallint), '') AS hours,
        string_agg(int4send(place), '') AS groups,
        string_agg(int2send(use_flags(
            NOT denied, is_unique, is_request, is_request AND is_unique, denied,
            is_unique_title, is_request AND is_unique_title, doi IS NOT NULL
        )), '') AS flags,
        string_agg(int8send(item_key), '') AS item_keys, string_agg(int8send(coalesce(title, 0)), '') AS titles,
        string_agg(int2send(tag), '') AS people, array_agg(item) AS items, array_agg(doi) AS dois
    FROM tagged JOIN known USING (group_name)
    GROUP BY source, denied, platform
),
placed AS MATERIALIZED (
    SELECT *, (sum(entries) OVER (PARTITION BY source, denied ORDER BY platform) - entries)::integer AS start
    FROM by_platform
)
INSERT INTO item_blocks (period, until, entries, denied, source, platforms, platform_starts, group_names,
    hours, groups, flags, item_keys, titles, people, items, dois)
SELECT %(start)s, %(end)s, sum(entries), denied, source, array_agg(platform ORDER BY start),
    array_agg(start ORDER BY start), ARRAY(SELECT group_name FROM known ORDER BY place),
    string_agg(hours, '' ORDER BY start), string_agg(groups, '' ORDER BY start), string_agg(flags, '' ORDER BY start),
    string_agg(item_keys, '' ORDER BY start), string_agg(titles, '' ORDER BY start), string_agg(people, '' ORDER BY start),
    ARRAY(SELECT unnest(items) FROM (SELECT items FROM placed WHERE (source, denied) = (block.source, block.denied) ORDER BY start) AS parts),
    ARRAY(SELECT unnest(dois) FROM (SELECT dois FROM placed WHERE (source, denied) = (block.source, block.denied) ORDER BY start) AS parts)
FROM placed AS block
GROUP BY source, denied;
RESET enable_mergejoin;
