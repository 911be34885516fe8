-- Finds the requests that look like page views and that the rest of their day's log shows to be none:
-- images with no extension, scripts' calls, polling. docs/websites.md gives the rule in words.
-- Each day is judged from its own events alone, so neither the order of imports nor a prune changes a verdict.
-- `day` numbers the local days at hand.

-- A request is open if nothing else has settled it: no template's rule, and no word from the browser.
CREATE TEMPORARY VIEW requests AS
SELECT {day} AS day, platform, page_path(url) AS path, time, id, method, url_hash,
    coalesce(client, visitor) AS browser, referrer_path(referrer) AS from_page, strpos(referrer, '/') > 0 AS from_within,
    source <> 'analytics' AND has_default_rule(events) AND fetch_dest IS NULL AND is_page_view(events) AS is_open
FROM events
WHERE {within} AND template_set = 'site';

-- 1. One row per path and shape, for the shapes that nothing vouches for as pages. A path has two shapes:
-- itself with every digit as 0, and its folder. A page is sometimes entered from outside, or leads on.
SET LOCAL enable_sort = off;  -- hashing the paths takes half the time
CREATE TEMPORARY TABLE doubtful_paths AS
WITH mentions AS (
    SELECT day, platform, path, 1 AS requests, (from_within IS NOT TRUE)::integer AS entries FROM requests WHERE is_open
    UNION ALL
    SELECT {day}, platform, referrer_path(referrer), 0, 0
    FROM events WHERE {within} AND template_set = 'site' AND strpos(referrer, '/') > 0 AND NOT robot
),
paths AS MATERIALIZED (
    SELECT day, platform, path, sum(requests) AS requests, sum(entries) AS entries, min(requests) = 0 AS leads_on,
        replace(replace(translate(path, '123456789', '000000000'), '000', '0'), '00', '0') AS pattern
    FROM mentions
    GROUP BY day, platform, path
    HAVING sum(requests) > 0
),
patterns AS MATERIALIZED (
    SELECT day, platform, pattern, left(pattern, length(pattern) - length(split_part(pattern, '/', -1))) AS folder,
        sum(requests::integer) AS requests, sum(entries::integer) AS entries,
        sum(requests::integer * leads_on::integer) AS onward
    FROM paths
    GROUP BY day, platform, pattern
),
shapes AS (
    SELECT day, platform, pattern AS shape, false AS is_folder, requests, entries, onward FROM patterns
    UNION ALL
    SELECT day, platform, folder, true, sum(requests)::bigint, sum(entries)::bigint, sum(onward)::bigint
    FROM patterns GROUP BY day, platform, folder
),
unvouched AS MATERIALIZED (
    SELECT day, platform, shape, is_folder, requests, entries FROM shapes
    WHERE onward * 20 <= requests AND entries * 2 < requests
),
doubtful AS MATERIALIZED (
    SELECT day, platform, shape, is_folder, is_named_so
    FROM unvouched, LATERAL (SELECT shape ~* {asset_words}) AS name (is_named_so)
    -- Other sites embed images, so a shape that is named like one may have more entries.
    WHERE is_named_so OR entries * 20 <= requests
),
doubtful_patterns AS (
    SELECT *, shape AS pattern FROM doubtful WHERE NOT is_folder
    UNION ALL
    SELECT doubtful.*, pattern
    FROM doubtful JOIN patterns USING (day, platform) WHERE is_folder AND folder = shape
)
SELECT day, platform, path, shape, is_folder, is_named_so
FROM paths JOIN doubtful_patterns USING (day, platform, pattern)
WHERE NOT leads_on;
RESET enable_sort;

-- 2. One row per request of those paths, and per POST. `place` counts through the requests of its widest shape.
CREATE TEMPORARY TABLE doubtful_requests AS
SELECT *, row_number() OVER (PARTITION BY day, platform, widest ORDER BY time, id) AS place
FROM (
    SELECT * FROM requests
    LEFT JOIN (SELECT day, platform, path, min(shape) AS widest FROM doubtful_paths GROUP BY 1, 2, 3) AS listed
        USING (day, platform, path)
    WHERE widest IS NOT NULL OR method = 'POST'
    OFFSET 0  -- so that only these few are tested for being open
) AS candidates
WHERE is_open;

-- 3. The signs that no person clicked. A shape's first 500 requests of the day are enough to judge it.
CREATE TEMPORARY TABLE judged_requests AS
WITH doubtful AS MATERIALIZED (SELECT * FROM doubtful_requests WHERE place <= 500 OR method = 'POST'),
-- Two rows per request of their browsers: for the page that it comes from, and for the page that it opens, if any.
-- Unless this is a step of its own, the planner may go through all doubtful requests for each event.
their_browsers AS MATERIALIZED (
    SELECT {day} AS day, platform, coalesce(client, visitor) AS browser, time,
        unnest(ARRAY[false, true]) AS opens,
        unnest(ARRAY[
            referrer_path(referrer),
            CASE WHEN is_page_view(events) AND (method = 'POST' AND page_path(url) = referrer_path(referrer)) IS NOT TRUE
                THEN page_path(url) END
        ]) AS page
    FROM events
    WHERE {within} AND EXISTS (SELECT FROM doubtful) AND is_site_request(events)
        AND coalesce(client, visitor) IN (SELECT browser FROM doubtful)
),
-- Each doubtful request, with all that its browser did on its referrer: opening that page, and asking for more.
on_their_pages AS (
    SELECT day, platform, browser, from_page, time, id, path, method, url_hash, false AS opens FROM doubtful
    UNION ALL
    SELECT day, platform, browser, page, time, NULL, NULL, NULL, NULL, opens
    FROM their_browsers
    WHERE (browser, page) IN (SELECT browser, from_page FROM doubtful)
),
in_views AS (
    SELECT *, max(time) FILTER (WHERE opens) OVER (PARTITION BY day, platform, browser, from_page ORDER BY time)
        AS page_opened
    FROM on_their_pages
),
timed AS (
    SELECT *, time < max(time) OVER (PARTITION BY day, platform, browser, from_page, page_opened) AS page_stayed,
        time - lag(time, 1, page_opened) OVER (PARTITION BY day, platform, browser, from_page, page_opened, path ORDER BY time)
            AS delay
    FROM in_views
)
SELECT day, platform, path, time, id,
    coalesce(method = 'POST' AND time - page_opened <= interval '1 second', false) AS is_posted_at_once,
    CASE WHEN from_page IS NULL THEN 0 ELSE
        CASE WHEN time - page_opened < interval '1 second' THEN 3   -- sooner than anyone can click
            WHEN time - page_opened <= interval '2 seconds' THEN 1
            ELSE 0 END
        + CASE WHEN from_page LIKE ANY (ARRAY['%%.css', '%%.js']) THEN 3 ELSE 0 END  -- no page asked for it
        + CASE WHEN min(url_hash) OVER same_second <> max(url_hash) OVER same_second  -- several at once
            THEN least(count(*) OVER same_second - 1, 2) ELSE 0 END
        + CASE WHEN count(*) OVER same_url >= 3 THEN 1 ELSE 0 END                     -- polling
        + CASE WHEN page_stayed AND delay IS NOT NULL                                 -- a timer
            AND count(*) OVER same_delay >= greatest(5, count(*) OVER same_path * 0.75) THEN 1 ELSE 0 END
        + CASE WHEN method = 'POST' AND path <> from_page THEN 1 ELSE 0 END
    END AS signs
FROM timed
WHERE id IS NOT NULL
WINDOW same_second AS (PARTITION BY day, platform, browser, from_page, date_bin('1 second', time, '2000-01-01Z')),
    same_url AS (PARTITION BY day, platform, browser, from_page, page_opened, url_hash),
    same_path AS (PARTITION BY day, platform, path),
    same_delay AS (same_path ORDER BY delay RANGE BETWEEN '1 second' PRECEDING AND '1 second' FOLLOWING);

-- 4. The verdicts.
INSERT INTO found (time, event_id, reason)
WITH background_shapes AS (
    SELECT day, platform, shape, is_folder
    FROM judged_requests JOIN doubtful_paths USING (day, platform, path)
    GROUP BY day, platform, shape, is_folder, is_named_so
    HAVING CASE WHEN is_named_so THEN sum(signs) >= 1
            ELSE sum(signs) >= 3 AND count(*) FILTER (WHERE signs > 0) * 4 >= count(*) END
        AND (NOT is_folder OR count(DISTINCT path) FILTER (WHERE signs > 0) >= 3)
),
background_paths AS (
    SELECT DISTINCT day, platform, path
    FROM doubtful_paths JOIN background_shapes USING (day, platform, shape, is_folder)
),
-- A request with no user agent is a program's, unless the log hardly has any.
agentless AS MATERIALIZED (
    SELECT {day} AS day, platform, time, id
    FROM events WHERE {within} AND robot_kind = 'no user agent' AND is_site_request(events)
),
days_with_agents AS (
    SELECT {day} AS day, platform
    FROM events
    WHERE {within} AND EXISTS (SELECT FROM agentless) AND template_set = 'site' AND source <> 'analytics'
        AND NOT robot
    GROUP BY 1, 2
    HAVING count(*) FILTER (
        WHERE robot_kind IS NULL AND agent_id IN (SELECT id FROM event_agents WHERE browser IS NOT NULL)
    ) * 10 >= count(*)
),
verdicts AS (
    SELECT time, id, 'no user agent' AS reason FROM agentless JOIN days_with_agents USING (day, platform)
    UNION ALL
    SELECT time, id, 'requested by a page' FROM doubtful_requests JOIN background_paths USING (day, platform, path)
    UNION ALL
    SELECT time, id, 'requested by a page' FROM judged_requests WHERE is_posted_at_once
)
SELECT time, id, min(reason) FROM verdicts GROUP BY time, id;

DROP VIEW requests;
DROP TABLE doubtful_paths, doubtful_requests, judged_requests;
