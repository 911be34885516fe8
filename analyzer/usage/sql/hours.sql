-- Adds up `counted`, and the encrypted volume of its hours, which run from `start` up to `end`.
SET LOCAL enable_sort = off;  -- the groups are few, however many rows the planner expects
WITH uses AS (
    SELECT hour, platform, group_name, source,
        sum(count) FILTER (WHERE outcome IN ('request', 'investigation')) AS investigations,
        count(*) FILTER (WHERE first_of_session AND outcome IN ('request', 'investigation')) AS unique_investigations,
        sum(count) FILTER (WHERE outcome = 'request') AS requests,
        count(*) FILTER (WHERE first_of_session AND outcome = 'request') AS unique_requests,
        sum(count) FILTER (WHERE outcome = 'denial') AS denials,
        count(*) FILTER (WHERE outcome = 'visit') AS visits,
        sum(count) FILTER (WHERE outcome = 'search') AS searches,
        sum(count) FILTER (WHERE outcome = 'unknown_status') AS unknown_status,
        sum(count) FILTER (WHERE outcome = 'redirected') AS redirected
    FROM counted
    WHERE first_of_session OR outcome <> 'visit'
    GROUP BY hour, platform, group_name, source
),
minutes AS (
    -- One row per client and minute, however many connections it had open.
    SELECT date_bin('1 minute', time::timestamp, '2000-01-01') AS minute, platform,
        coalesce(group_name, '') AS group_name, source,
        sum(bytes + coalesce(bytes_up, 0)) AS bytes, sum(large_transfers) AS large_transfers,
        -- Only a source that finds large transfers has a record for each minute. Keep-alives stay below the limit.
        max(bytes) FILTER (WHERE large_transfers IS NOT NULL) >= 1000 AS active
    FROM events
    WHERE time >= %(earliest)s AND time < %(latest)s AND is_encrypted_use(events)
    GROUP BY minute, platform, group_name, source, visitor
),
volume AS (
    SELECT date_trunc('hour', minute) AS hour, platform, group_name, source, sum(bytes) AS encrypted_bytes,
        sum(large_transfers) AS large_transfers, sum(active::integer) AS active_minutes
    FROM minutes
    WHERE minute >= %(start)s AND minute < %(end)s
    GROUP BY hour, platform, group_name, source
),
added AS (
    INSERT INTO cells (
        period, platform, group_name, source, investigations, unique_investigations, requests, unique_requests, denials,
        visits, searches, unknown_status, redirected, encrypted_bytes, large_transfers, active_minutes
    )
    SELECT hour, platform, group_name, source, coalesce(investigations, 0), coalesce(unique_investigations, 0),
        coalesce(requests, 0), coalesce(unique_requests, 0), coalesce(denials, 0), coalesce(visits, 0),
        coalesce(searches, 0), coalesce(unknown_status, 0), coalesce(redirected, 0),
        encrypted_bytes, large_transfers, active_minutes
    FROM uses FULL JOIN volume USING (hour, platform, group_name, source)
    RETURNING *
),
by_group AS MATERIALIZED (SELECT period, group_name, source, {sums} FROM added GROUP BY period, group_name, source)
INSERT INTO platform_hours (breakdown, period, platform, group_name, source, {metrics})
SELECT breakdown 'platform', period, platform, NULL, source, {sums} FROM added GROUP BY period, platform, source
UNION ALL
SELECT 'group', period, NULL, group_name, source, {metrics} FROM by_group
UNION ALL
SELECT 'total', period, NULL, NULL, source, {sums} FROM by_group GROUP BY period, source
ORDER BY 1, 2, 3, 4;
RESET enable_sort;

INSERT INTO group_members (period, group_name, visitors, session_addresses)
SELECT hour, group_name, coalesce(string_agg(int8send(member), '') FILTER (WHERE NOT by_session), ''),
    coalesce(string_agg(int8send(member), '') FILTER (WHERE by_session), '')
FROM (SELECT DISTINCT hour, group_name, member, by_session FROM counted) AS members
GROUP BY hour, group_name;
