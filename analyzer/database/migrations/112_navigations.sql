-- A page view is a navigation; see docs/websites.md. `kind` gains 'background' and 'navigation'.
ALTER TABLE events
    ADD COLUMN client bigint,
    ADD COLUMN fetch_dest text COLLATE "C",
    ADD COLUMN robot_name text COLLATE "C",
    ADD COLUMN robot_kind text COLLATE "C";

-- The collector now marks these, with many more. `analyzer rebuild` applies its whole list to stored events.
UPDATE events SET kind = 'background', rule = 'site/metadata'
WHERE template_set = 'site' AND kind = 'hit' AND step IS NULL
    AND url IN ('/robots.txt', '/ads.txt', '/sitemap.xml', '/manifest.json');

-- The path of a referrer on the same site, which is stored as host/path. Of any other it is null.
CREATE FUNCTION referrer_path(referrer text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN strpos(referrer, '/') > 0 THEN left(substr(referrer, strpos(referrer, '/')), 500) END;

-- Why the request is no navigation, as far as it shows by itself; or null. A template's word comes first,
-- then the server's and the browser's, and last the look of the URL.
CREATE FUNCTION background_reason(event events) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN event.kind = 'navigation' OR event.source = 'analytics' THEN NULL
    WHEN event.content_type <> 'text/html' AND event.content_type ~
        '^(audio|video)/|json|^(application|text)/((rss|atom|rdf|dash)\+)?xml$|mpegurl|[-/]stream\.html$|^text/(event-stream|x-component|vtt|calendar)$'
        THEN 'content type'
    WHEN event.fetch_dest = 'document' THEN NULL
    WHEN event.fetch_dest IS NOT NULL THEN 'Sec-Fetch-Dest'
    WHEN event.kind = 'background' THEN 'rule ' || event.rule
    -- A form that fills a cart is redirected, or shows its own page again. Any other answer went to a script.
    WHEN event.method = 'POST' AND event.step IN ('cart', 'favourite') AND event.content_type IS NULL
        AND referrer_path(event.referrer) IS DISTINCT FROM page_path(event.url) THEN 'posted step'
END;

-- No rule of the website's own template fits it.
CREATE FUNCTION has_default_rule(event events) RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN event.rule IN ('site/page', 'site/home', 'site/search');

-- A person's GET or POST on a website of one's own.
CREATE FUNCTION is_site_request(event events) RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN event.template_set = 'site' AND event.action NOT IN ('visit', 'ignored') AND NOT event.robot
    AND coalesce(event.method, 'GET') IN ('GET', 'POST');

-- Unless it is in set_aside. Redirects and parts of a download (206) show no page.
CREATE OR REPLACE FUNCTION is_page_view(event events) RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN is_site_request(event) AND event.kind <> 'analytics_event'
    AND coalesce(event.status, 200) IN (200, 201, 202, 203, 304) AND background_reason(event) IS NULL;

-- It takes a step of the funnel even where it shows no page: an Analytics event, a form that is answered by
-- a redirect, or a script's call. A GET that is redirected or prefetched was not seen, so it counts only where
-- asking is the act. 301, 307 and 308 never count, as the browser asks again.
CREATE FUNCTION is_step(event events) RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN is_site_request(event) AND (
    event.kind = 'analytics_event'
    OR event.step <> 'home' AND has_default_rule(event) IS NOT TRUE
        AND coalesce(event.status, 200) IN (200, 201, 202, 203, 204, 302, 303, 304)
        AND (event.method = 'POST' OR event.step IN ('cart', 'favourite', 'search')
            OR coalesce(event.status, 200) NOT IN (302, 303)
                AND (event.kind = 'background' OR event.content_type = 'application/json'))
);

-- What page_views.step holds where the view is no step.
CREATE FUNCTION no_step() RETURNS "char" LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN '-'::"char";

-- The next three tables hold what other requests say of an event.

-- One row per request that would be a page view or a step, but for the evidence of its day's log.
CREATE TABLE set_aside (time timestamptz NOT NULL, event_id uuid NOT NULL, reason text COLLATE "C" NOT NULL);
CREATE INDEX ON set_aside (time);

-- One row per request that came before its browser was given the visitor cookie.
CREATE TABLE first_requests (time timestamptz NOT NULL, event_id uuid NOT NULL, cookie bigint NOT NULL);
CREATE INDEX ON first_requests (time);

-- One row per page view that a redirect led to, with the campaign tags that the redirect dropped.
CREATE TABLE redirected_views (
    time            timestamptz NOT NULL,
    event_id        uuid NOT NULL,
    campaign        text COLLATE "C",
    campaign_source text COLLATE "C",
    campaign_medium text COLLATE "C"
);
CREATE INDEX ON redirected_views (time);

-- The next three count what is no page view. They name no visitor, and a prune keeps them.

CREATE TABLE daily_errors (
    day            date NOT NULL,
    site_id        integer NOT NULL,
    status         smallint NOT NULL,
    requests       integer NOT NULL,  -- of people
    robot_requests integer NOT NULL,
    path           text COLLATE "C" NOT NULL,
    referrer       text COLLATE "C" NOT NULL
);
CREATE INDEX ON daily_errors (day);

CREATE TABLE daily_robots (
    day      date NOT NULL,
    site_id  integer NOT NULL,
    requests integer NOT NULL,
    bytes    bigint,
    kind     text COLLATE "C" NOT NULL,
    name     text COLLATE "C" NOT NULL
);
CREATE INDEX ON daily_robots (day);

CREATE TABLE daily_background (
    day      date NOT NULL,
    site_id  integer NOT NULL,
    requests integer NOT NULL,
    reason   text COLLATE "C" NOT NULL,
    path     text COLLATE "C" NOT NULL  -- with # for each number
);
CREATE INDEX ON daily_background (day);

-- Null in months that were pruned before these columns came.
ALTER TABLE daily_journeys
    ADD COLUMN channel text COLLATE "C",
    ADD COLUMN campaign text COLLATE "C",
    ADD COLUMN device text COLLATE "C";

-- /a/b and /a/b/ are under /a, which is under /. The tree has eight levels, and a deeper path stands right
-- under its eighth: else one long URL would add hundreds of pages.
-- It calls only immutable functions, or it would not be inlined and would cost several times as much.
CREATE OR REPLACE FUNCTION parent_path(path text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN split_part(rtrim(path, '/'), '/', 10) <> '' OR octet_length(path) - octet_length(replace(path, '/', '')) > 10
        THEN coalesce(nullif(rtrim(substring(path FROM '^[^/]*(?:/[^/]*){0,8}'), '/'), ''), '/')
    WHEN path <> '/'
        THEN coalesce(nullif(rtrim(left(rtrim(path, '/'), -length(split_part(rtrim(path, '/'), '/', -1))), '/'), ''), '/')
END;
UPDATE pages SET parent = parent_path(path) WHERE parent <> parent_path(path);

INSERT INTO stale_slots (area, template_set, slot)
SELECT area, 'site', slot
FROM (
    SELECT DISTINCT date_bin('15 minutes', time, timestamptz '2000-01-01Z') AS slot
    FROM events WHERE template_set = 'site'
) AS slots, unnest(ARRAY[
    'analyzer.clickstream.context', 'analyzer.clickstream.derive', 'analyzer.clickstream.other_requests',
    'analyzer.terms.derive'
]) AS area
ON CONFLICT DO NOTHING;
