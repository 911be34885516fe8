-- Applies the counting rules to the hours from `start` up to `end`, in the session's time zone.
-- One row: an event that counts. Windows are keyed by one hash, which sorts faster than its parts.
-- An event's outcome can depend on the next 60 s, and it is a double click of one up to 30 s before.
-- The table is emptied and not dropped: a dropped one stays locked, and a long backlog would use up the server's locks.
CREATE TEMPORARY TABLE IF NOT EXISTS counted (
    hour timestamp, time timestamptz, id uuid, person bigint, member bigint, item_key bigint, outcome outcome,
    count integer, by_session boolean, first_of_session boolean, of_item boolean, platform text COLLATE "C",
    group_name text COLLATE "C", source text COLLATE "C", database text COLLATE "C", item text COLLATE "C",
    doi text COLLATE "C", title_id text COLLATE "C", issn text COLLATE "C", isbn text COLLATE "C"
) ON COMMIT DROP;
TRUNCATE counted;

INSERT INTO counted (hour, time, id, person, member, by_session, item_key, outcome, count, first_of_session,
    platform, database, group_name, source, of_item, item, doi, title_id, issn, isbn)
WITH handovers AS (
    -- A download from a shared host takes the names of the reader's latest redirect
    -- from a file of the same name.
    SELECT *, max(ARRAY[
        to_char(time AT TIME ZONE 'UTC', 'YYYYMMDDHH24MISSUS'), platform, item, item_doi(item, doi), title_id, issn, isbn,
        url_hash::text
    ]) FILTER (WHERE NOT shared) OVER (
        PARTITION BY visitor, lower(split_part(split_part(url, '?', 1), '/', -1))
        ORDER BY time RANGE interval '10 minutes' PRECEDING
    ) AS sender
    FROM (SELECT *, kind = 'shared_download' AS shared, person(events) AS member FROM events) AS marked
    WHERE time >= %(earliest)s::timestamptz - interval '10 minutes'
        AND time < %(latest)s::timestamptz + interval '91 seconds'
        AND (shared OR status IN (301, 302, 303, 307, 308) AND action = 'fulltext')
        AND status IS DISTINCT FROM 206
),
credited AS (
    SELECT time, id, count, visitor, person(events) AS member, basis, group_name, source, template_set, robot, method,
        status, kind,
        -- A book is an item, and its contents page tells of it as an abstract does of an article.
        CASE WHEN action = 'browse' AND isbn IS NOT NULL THEN 'abstract' ELSE action END AS action,
        is_search(events) AS is_search, host_id, url, platform,
        CASE WHEN action = 'browse' THEN coalesce(item, doi, isbn) ELSE item END AS item, doi, title_id, issn, isbn, url_hash,
        database
    FROM events
    WHERE kind <> 'shared_download'
    UNION ALL
    SELECT time, id, count, visitor, member, basis, group_name, source, template_set, robot, method,
        status, kind, action,
        false, host_id, url, coalesce(sender[2], platform), coalesce(sender[3], item),
        coalesce(sender[4], item_doi(item, doi)),
        coalesce(sender[5], title_id), coalesce(sender[6], issn), coalesce(sender[7], isbn),
        coalesce(sender[8]::bigint, url_hash), database
    FROM handovers
    WHERE shared
),
judged AS (
    SELECT time, id, count, platform, database, coalesce(group_name, '') AS group_name, source,
        member, basis = 'session' AS by_session,
        coalesce(item, doi, left(url, 250), '') AS item, doi, title_id, issn, isbn,
        -- An aggregated row has no visitor, and is nobody's double click.
        coalesce(hashint8extended(visitor, visitor), uuid_hash_extended(id, 0)) AS person,
        CASE WHEN action = 'visit' THEN hashtextextended(platform, 0)
            ELSE coalesce(
                url_hash, hashtextextended((SELECT host FROM event_hosts WHERE event_hosts.id = host_id) || url, 0),
                uuid_hash_extended(id, 1)
            )
        END AS target,
        hashtextextended(coalesce(item, doi), hashtextextended(platform, 0)) AS named_item,
        action, status,
        CASE
            WHEN action = 'visit' THEN CASE WHEN kind = 'hit' AND coalesce(status, 0) < 400 THEN outcome 'visit' END
            WHEN is_search THEN 'search'
            WHEN status IN (200, 304) AND action = 'fulltext' THEN 'request'
            WHEN status IN (200, 304) AND action = 'abstract' THEN 'investigation'
            WHEN status IN (200, 304) AND action = 'denied' THEN 'denial'
            WHEN status IN (401, 402, 403) AND action IN ('fulltext', 'abstract', 'denied') THEN 'denial'
            WHEN status IN (301, 302, 303, 307, 308) AND action = 'fulltext' THEN 'redirected'
            WHEN status IS NULL AND action IN ('fulltext', 'abstract', 'denied') THEN 'unknown_status'
        END AS outcome
    FROM credited
    WHERE time >= %(earliest)s AND time < %(latest)s::timestamptz + interval '91 seconds'
        AND NOT robot AND template_set <> 'site' AND action <> 'ignored'
        AND coalesce(method, '') NOT IN ('HEAD', 'OPTIONS')
),
keyed AS (
    SELECT *, person # coalesce(named_item, target) AS use_key,
        -- What a redirect or a refusal means shows only in what the same user gets of the same item next.
        outcome = 'redirected' OR outcome = 'denial' AND action <> 'denied' AS is_open
    FROM judged
    WHERE outcome IS NOT NULL OR status = 206 AND action = 'fulltext'
),
sequels AS (
    SELECT *,
        min(time) FILTER (WHERE outcome = 'request' OR status = 206) OVER later - time AS until_full_text,
        min(time) FILTER (WHERE outcome = 'investigation') OVER later - time AS until_abstract,
        min(time) FILTER (WHERE outcome = 'denial') OVER later - time AS until_denial
    FROM keyed
    WHERE is_open OR use_key IN (SELECT use_key FROM keyed WHERE is_open)
    WINDOW later AS (PARTITION BY use_key ORDER BY time DESC)
),
settled AS (
    SELECT time, id, count, member, by_session,
        platform, database, group_name, source, item, doi, title_id, issn, isbn, person, target, named_item,
        outcome
    FROM keyed
    WHERE NOT is_open
    UNION ALL
    SELECT time, id, count, member, by_session,
        platform, database, group_name, source, item, doi, title_id, issn, isbn, person,
        -- A chain of redirects is one click.
        CASE WHEN outcome = 'redirected' THEN coalesce(named_item, target) ELSE target END, named_item,
        CASE
            -- The redirect led to the full text, or the refusal was a challenge that the browser passed.
            WHEN until_full_text <= interval '60 seconds' THEN NULL
            WHEN action = 'abstract' AND until_abstract <= interval '60 seconds' THEN NULL
            -- The redirect led to a denial, which counts by itself.
            WHEN outcome = 'redirected' AND until_denial <= interval '10 seconds' THEN NULL
            -- Code of Practice, 3.3: to be sent on to the abstract is No_License, and an investigation too.
            WHEN outcome = 'redirected' AND until_abstract <= interval '10 seconds' THEN 'denial'
            ELSE outcome
        END
    FROM sequels
    WHERE is_open
),
typed AS (
    SELECT *, outcome IN ('request', 'investigation', 'denial') AS of_item,
        -- Every request is an investigation too, so the two are double clicks of each other, and share a session.
        CASE outcome WHEN 'request' THEN 'investigation' ELSE outcome END AS family
    FROM settled
    WHERE outcome IS NOT NULL
),
clicks AS (
    SELECT time, id, count, outcome, of_item, family, platform, group_name, source, item, doi, title_id, issn, isbn,
        person, member, by_session, database,
        CASE WHEN of_item THEN coalesce(named_item, target # hashtextextended(platform, 1))
            ELSE hashtextextended(platform, 2)
        END AS item_key,
        lead(time) OVER (PARTITION BY hashenumextended(family, person) # target ORDER BY time, id) AS next_click
    FROM typed
),
single_clicks AS (
    SELECT *, date_bin('1 hour', time::timestamp, '2000-01-01') AS hour
    FROM clicks
    WHERE next_click IS NULL OR next_click - time > interval '30 seconds' OR outcome = 'search'
)
-- A session's use of an item is credited to its first request, or else to its first investigation.
SELECT hour, time, id, person, member, by_session, item_key, outcome, count,
    row_number() OVER (
        PARTITION BY timestamp_hash_extended(hour, person) # hashenumextended(family, item_key)
        ORDER BY outcome <> 'request', time, id
    ) = 1 AS first_of_session,
    platform, database, group_name, source, of_item, CASE WHEN of_item THEN item END AS item,
    CASE WHEN of_item THEN nullif(doi, item) END AS doi, title_id, issn, isbn
FROM single_clicks
WHERE hour >= %(start)s AND hour < %(end)s
