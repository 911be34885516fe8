-- Who made the first views of the new sessions, and where they came from. One row per profile, per place and per
-- way of arriving, with its sessions. A row's other columns are null.
WITH dropped_tags AS (
    SELECT event_id AS id, campaign, campaign_source, campaign_medium
    FROM redirected_views WHERE time BETWEEN %(first)s AND %(last)s
),
described AS (
    SELECT session, coalesce(login_group, group_name, '') AS group_name, coalesce(device, '') AS device,
        coalesce(browser, '') AS browser,
        coalesce(country, '') AS country, coalesce(province, '') AS province, coalesce(city, '') AS city,
        visitor IS NULL AS is_total,
        CASE WHEN strpos(referrer, '/') > 0 OR referrer IN (host, 'www.' || host) OR 'www.' || referrer = host THEN ''
            ELSE left(coalesce(referrer, ''), 255) END AS referrer,
        coalesce(referrer_engine, '') AS engine,
        coalesce(event.campaign, dropped_tags.campaign, '') AS campaign,
        coalesce(event.campaign_source, dropped_tags.campaign_source, '') AS source,
        coalesce(event.campaign_medium, dropped_tags.campaign_medium, '') AS medium
    FROM entries
    CROSS JOIN LATERAL (SELECT * FROM events WHERE time = entries.time AND id = entries.event_id LIMIT 1) AS event
    LEFT JOIN dropped_tags USING (id)
    LEFT JOIN event_hosts ON event_hosts.id = host_id
    LEFT JOIN event_agents ON event_agents.id = agent_id
)
SELECT string_agg(int4send(session), '') AS sessions, group_name, device, browser, country, province, city,
    is_total, referrer, engine, campaign, source, medium
FROM described
GROUP BY GROUPING SETS (
    (group_name, device, browser), (country, province, city), (is_total, referrer, engine, campaign, source, medium)
)
