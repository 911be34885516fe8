-- Derives the totals of the sessions that started on these days.

DELETE FROM daily_traffic WHERE session_day = ANY(%(days)s) AND NOT pruned;
DELETE FROM daily_places WHERE session_day = ANY(%(days)s) AND NOT pruned;
DELETE FROM daily_journeys WHERE session_day = ANY(%(days)s) AND NOT pruned;
DELETE FROM view_columns WHERE session_day = ANY(%(days)s) AND NOT pruned;
DELETE FROM visitor_columns WHERE session_day = ANY(%(days)s) AND NOT pruned;

-- One row per page view that cannot be counted with its session: it is a total, or came after midnight.
CREATE TEMPORARY TABLE separate_views AS
SELECT session_day, day, site_id, channel_id, promotion_id, profile_id, visitor, views
FROM page_views
WHERE session_day = ANY(%(days)s) AND (day <> session_day OR session_id IS NULL);

-- A session adds all its views to its first day. Those after midnight are then moved to their own.
INSERT INTO daily_traffic (
    session_day, day, site_id, channel_id, promotion_id, sessions, bounces, conversions, page_views, seconds, group_name
)
SELECT session_day, day, site_id, channel_id, promotion_id,
    sum(sessions), sum(bounces), sum(conversions), sum(page_views), sum(seconds), group_name
FROM (
    SELECT day AS session_day, day, site_id, channel_id, promotion_id, profile_id,
        1 AS sessions, bounce::integer AS bounces, converted::integer AS conversions, page_views, seconds
    FROM sessions WHERE day = ANY(%(days)s)
    UNION ALL
    SELECT session_day, day, site_id, channel_id, promotion_id, profile_id, 0, 0, 0, views, 0 FROM separate_views
    UNION ALL
    SELECT session_day, session_day, site_id, channel_id, promotion_id, profile_id, 0, 0, 0, -views, 0
    FROM separate_views WHERE visitor IS NOT NULL
) AS parts
JOIN profiles ON profiles.id = profile_id
GROUP BY session_day, day, site_id, channel_id, promotion_id, group_name;

INSERT INTO daily_places (
    session_day, site_id, geography_id, sessions, bounces, conversions, page_views, seconds, group_name
)
SELECT day, site_id, geography_id, count(*), count(*) FILTER (WHERE bounce), count(*) FILTER (WHERE converted),
    sum(page_views), sum(seconds), group_name
FROM sessions JOIN profiles ON profiles.id = profile_id
WHERE day = ANY(%(days)s)
GROUP BY day, site_id, geography_id, group_name;

INSERT INTO daily_journeys (session_day, site_id, sessions, group_name, channel, campaign, device, steps)
SELECT day, site_id, count(*), group_name, channel, campaign, device, steps
FROM sessions
JOIN profiles ON profiles.id = profile_id
JOIN channels ON channels.id = channel_id
JOIN promotions ON promotions.id = promotion_id
WHERE day = ANY(%(days)s) AND steps <> ''
GROUP BY day, site_id, group_name, channel, campaign, device, steps;

INSERT INTO view_columns (
    session_day, day, site_id, views, is_entry, is_exit, step, group_name, page_ids, next_page_ids, seconds, product_ids,
    people, product_people
)
SELECT session_day, day, site_id, views, is_entry, next_page_id IS NULL AND session_id IS NOT NULL AS is_exit, step,
    group_name, string_agg(int4send(page_id), ''), string_agg(int4send(next_page_id), ''),
    string_agg(int2send(seconds), ''), string_agg(int4send(product_id), ''),
    string_agg(int2send(person_tag(visitor)), ''),
    string_agg(int2send(person_tag(visitor)), '') FILTER (WHERE product_id IS NOT NULL)
FROM page_views JOIN profiles ON profiles.id = profile_id
WHERE session_day = ANY(%(days)s)
GROUP BY session_day, day, site_id, views, is_entry, is_exit, session_id IS NULL, step, group_name;

INSERT INTO visitor_columns (session_day, day, site_id, group_name, visitors)
SELECT session_day, day, site_id, group_name, string_agg(int8send(visitor), '')
FROM (
    SELECT day AS session_day, day, site_id, profile_id, visitor FROM sessions WHERE day = ANY(%(days)s)
    UNION ALL
    SELECT DISTINCT session_day, day, site_id, profile_id, visitor FROM separate_views WHERE visitor IS NOT NULL
) AS present
JOIN profiles ON profiles.id = profile_id
GROUP BY session_day, day, site_id, group_name;

DROP TABLE separate_views;
