-- Cuts the hits into sessions.

-- One row per hit, numbered in order. `run` and `session` are the numbers of their first hits.
CREATE TEMPORARY TABLE placed AS
WITH narrow AS (
    -- The cookie follows a browser through a login. A total has no browser.
    SELECT hits.ctid AS hit, time, hits.id, site_id, coalesce(cookie, visitor) AS browser, visitor, views,
        logged_in, cookie IS NOT NULL AND logged_in AS links, from_within, group_name, page_id,
        products.id AS product_id, coalesce(letter, '-') AS step, coalesce(position, 0) AS position
    FROM hits
    JOIN (SELECT * FROM hit_pages WHERE page_id IS NOT NULL) AS known USING (platform, path)
    LEFT JOIN (SELECT id, site_id AS shop_id, code FROM products) AS products ON (shop_id, code) = (site_id, product)
    LEFT JOIN steps ON steps.name = hits.step
),
numbered AS (
    SELECT *, row_number() OVER in_order AS number,
        coalesce(lag(site_id) OVER in_order = site_id AND lag(browser) OVER in_order = browser
            AND time < lag(time) OVER in_order + interval '30 minutes', false) AS goes_on
    FROM narrow
    -- Logs give whole seconds. Within one, an arrival from outside comes first, and then the earlier step.
    WINDOW in_order AS (ORDER BY browser, site_id, time, from_within, position, id ROWS UNBOUNDED PRECEDING)
),
runs AS (
    SELECT *, max(number) FILTER (WHERE NOT goes_on) OVER in_order AS run,
        max(ARRAY[number, visitor]) FILTER (WHERE links) OVER before AS last_login
    FROM numbered
    WINDOW in_order AS (ORDER BY browser, site_id, time, from_within, position, id ROWS UNBOUNDED PRECEDING),
        before AS (ORDER BY browser, site_id, time, from_within, position, id
            ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
),
cuts AS (
    SELECT *, NOT goes_on OR coalesce(links AND last_login[1] >= run AND last_login[2] <> visitor, false) AS is_entry
    FROM runs
)
SELECT time, id, number, run, max(number) FILTER (WHERE is_entry) OVER in_order AS session, visitor,
    site_id, page_id, views, is_entry, logged_in, step, lag(step) OVER in_order AS step_before, hit, product_id,
    lead(CASE WHEN NOT is_entry THEN page_id END) OVER in_order AS next_page_id,
    lead(CASE WHEN NOT is_entry THEN time END) OVER in_order AS next_time,
    group_name
FROM cuts
WINDOW in_order AS (ORDER BY browser, site_id, time, from_within, position, id ROWS UNBOUNDED PRECEDING);

-- Where there are analytics events, the views close ranks around them. An event that only repeats
-- what a view says of a product is not counted for it again.
WITH around_events AS (
    SELECT number, views > 0 AND row_number() OVER views = 1 AS is_entry,
        CASE WHEN views > 0 THEN lead(page_id) OVER views END AS next_page_id,
        CASE WHEN views > 0 THEN lead(time) OVER views END AS next_time,
        CASE WHEN views > 0 OR max(views) OVER (PARTITION BY session, step, product_id) = 0 THEN product_id END AS product_id
    FROM placed
    WHERE (SELECT true FROM placed WHERE views = 0 LIMIT 1) AND session IN (SELECT session FROM placed WHERE views = 0)
    WINDOW views AS (PARTITION BY session, views > 0 ORDER BY number)
)
UPDATE placed
SET is_entry = around.is_entry, next_page_id = around.next_page_id, next_time = around.next_time, product_id = around.product_id
FROM around_events AS around
WHERE around.number = placed.number AND (SELECT true FROM around_events LIMIT 1);

-- One row per session, or per total. Where it came from is read off its first hit.
CREATE TEMPORARY TABLE visits AS
WITH summed AS (
    SELECT session, min(run) AS run, min(time) AS started, max(time) AS ended, sum(views) AS page_views,
        min(site_id) AS site_id,
        coalesce(min(visitor) FILTER (WHERE logged_in), min(visitor)) AS visitor,
        min(group_name) FILTER (WHERE logged_in) AS login_group,
        coalesce(min(hit) FILTER (WHERE is_entry), min(hit) FILTER (WHERE number = session)) AS entry,
        coalesce(min(page_id) FILTER (WHERE is_entry), min(page_id) FILTER (WHERE number = session)) AS entry_page_id,
        coalesce(min(page_id) FILTER (WHERE next_page_id IS NULL AND views > 0),
            min(page_id) FILTER (WHERE number = session)) AS exit_page_id,
        coalesce(string_agg(step::text, '' ORDER BY number)
            FILTER (WHERE step <> '-' AND (number = session OR step <> step_before)), '') AS steps
    FROM placed
    GROUP BY session
)
SELECT session, started, ended, min(started) OVER same_run AS run_started, max(ended) OVER same_run AS run_ended,
    summed.visitor, page_views, site_id, entry_page_id, exit_page_id, steps,
    coalesce(login_group, group_name, '') AS group_name, coalesce(device, '') AS device, coalesce(browser, '') AS browser,
    coalesce(country, '') AS country, coalesce(province, '') AS province, coalesce(city, '') AS city,
    summed.visitor IS NULL AS is_total,
    CASE WHEN from_within OR referrer IN (host, 'www.' || host) OR 'www.' || referrer = host THEN ''
        ELSE left(coalesce(referrer, ''), 255) END AS referrer,
    coalesce(referrer_engine, '') AS engine,
    coalesce(campaign, '') AS campaign, coalesce(campaign_source, '') AS source, coalesce(campaign_medium, '') AS medium
FROM summed, LATERAL (SELECT * FROM hits WHERE ctid = entry LIMIT 1) AS first_hit
WINDOW same_run AS (PARTITION BY run);

-- One row per way of arriving; analyzer/clickstream/channels.py fills it.
CREATE TEMPORARY TABLE arrivals AS
SELECT is_total, referrer, engine, campaign, source, medium, 0 AS channel_id, 0 AS promotion_id FROM visits LIMIT 0;
