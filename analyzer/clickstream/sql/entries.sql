-- Who made the first views of the new sessions, and where they came from. One row per combination, with its sessions.
WITH dropped_tags AS (
    SELECT event_id AS id, campaign, campaign_source, campaign_medium
    FROM redirected_views WHERE time BETWEEN (SELECT min(time) FROM entries) AND (SELECT max(time) FROM entries)
)
SELECT string_agg(int4send(session), '') AS sessions,
    coalesce(login_group, group_name, '') AS group_name, coalesce(device::text, '') AS device,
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
GROUP BY 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13
