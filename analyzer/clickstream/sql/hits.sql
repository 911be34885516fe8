-- The hits among `events`, which all lie from `first` to `last`. A hit is a page view, or a step that shows no page
-- and so has 0 views. One row per kind of hit, with the hits themselves as packed columns.
WITH later_cookies AS (
    SELECT event_id AS id, cookie AS later_cookie FROM first_requests WHERE time BETWEEN %(first)s AND %(last)s
),
left_out AS (
    SELECT event_id FROM set_aside WHERE time BETWEEN %(first)s AND %(last)s
    UNION ALL
    SELECT event_id FROM pruned_views
),
hits AS (
    SELECT platform, host_id, coalesce(step::text, CASE WHEN action = 'search' THEN 'search' END) AS step,
        CASE WHEN is_page_view(events) THEN count WHEN is_step(events) THEN 0 END AS views,
        visitor IS NULL AS is_total, basis = 'login' AS logged_in,
        CASE WHEN basis = 'login' THEN group_name END AS login_group,
        coalesce(strpos(referrer, '/') > 0, false) AS from_within,
        time, id, CASE WHEN basis = 'address' THEN coalesce(later_cookie, visitor) ELSE visitor END AS visitor,
        coalesce(cookie, later_cookie, visitor) AS browser,  -- the cookie follows a browser through a login
        page_path(url) AS path, product
    FROM {events} AS events
    LEFT JOIN later_cookies USING (id)
    WHERE {within} AND template_set = 'site'
        -- The planner takes an array for short, so it hashes these ids and not the events, which costs a fifth less.
        AND NOT EXISTS (SELECT FROM unnest(ARRAY(TABLE left_out)) AS event_id WHERE event_id = events.id)
)
SELECT platform, (SELECT host FROM event_hosts WHERE id = host_id), step, views, is_total, logged_in, login_group,
    from_within, count(*) AS hits,
    string_agg(timestamptz_send(time), '') AS times, string_agg(uuid_send(id), '') AS ids,
    string_agg(int8send(coalesce(visitor, 0)), '') AS visitors, string_agg(int8send(coalesce(browser, 0)), '') AS browsers,
    string_agg(path, '?') AS paths,  -- no path holds a question mark
    array_agg(product) AS products
FROM hits
WHERE views IS NOT NULL  -- of the two conditions themselves, the planner would expect one row
GROUP BY platform, host_id, step, views, is_total, logged_in, login_group, from_within
