-- The facts of the clickstream star, and the totals that the reports read; see docs/warehouse.md.

-- Images, scripts, styles and fonts never become records. Redirects and parts of a download (206) show no
-- page, and nor does what only programs read.
CREATE FUNCTION is_page_view(event events) RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN event.template_set = 'site' AND event.action <> 'visit' AND NOT event.robot
    AND coalesce(event.status, 200) IN (200, 201, 202, 203, 304)
    AND coalesce(event.method, 'GET') IN ('GET', 'POST')
    AND (event.step IS NOT NULL OR event.content_type IS DISTINCT FROM 'application/json'
        AND coalesce(event.url, '') NOT IN ('/robots.txt', '/ads.txt', '/sitemap.xml', '/manifest.json'));

-- One row per page view, or per total of an analytics export, which has no session or visitor.
-- Its channel, promotion, geography and profile are those of its session.
CREATE TABLE page_views (
    time         timestamptz NOT NULL,
    event_id     uuid NOT NULL,
    session_id   bigint,
    visitor      bigint,
    session_day  date NOT NULL,
    day          date NOT NULL,
    site_id      integer NOT NULL,
    page_id      integer NOT NULL,
    channel_id   integer NOT NULL,
    promotion_id integer NOT NULL,
    geography_id integer NOT NULL,
    profile_id   integer NOT NULL,
    views        integer NOT NULL,  -- 1; more in a total, and 0 for an analytics event such as add_to_cart
    minute       smallint NOT NULL,
    is_entry     boolean NOT NULL,
    step         "char" NOT NULL,   -- steps.letter, or -
    product_id   integer,
    next_page_id integer,           -- this and the time on the page are null at the exit
    seconds      smallint
);
CREATE INDEX ON page_views (session_day);

-- One row per session. A run is one browser's activity up to 30 idle minutes; it is one session,
-- unless another login takes the browser over.
CREATE TABLE sessions (
    id            bigint PRIMARY KEY,
    visitor       bigint NOT NULL,
    started       timestamptz NOT NULL,
    run_started   timestamptz NOT NULL,
    run_ended     timestamptz NOT NULL,
    day           date NOT NULL,
    site_id       integer NOT NULL,
    entry_page_id integer NOT NULL,
    exit_page_id  integer NOT NULL,
    channel_id    integer NOT NULL,
    promotion_id  integer NOT NULL,
    geography_id  integer NOT NULL,
    profile_id    integer NOT NULL,
    page_views    integer NOT NULL,
    seconds       integer NOT NULL,
    minute        smallint NOT NULL,
    bounce        boolean NOT NULL,
    converted     boolean NOT NULL,  -- it reached the payment step
    steps         text COLLATE "C" NOT NULL
);
CREATE INDEX ON sessions (day);
CREATE INDEX ON sessions (run_ended) WHERE run_ended - run_started > interval '1 day';

-- The later views of sessions that a prune cut through. They are in the pruned totals already.
CREATE TABLE pruned_views (event_id uuid PRIMARY KEY, time timestamptz NOT NULL);

-- One row per product in an order. Nothing about the customer is loaded.
CREATE TABLE order_lines (
    site_id      integer NOT NULL,
    order_code   text COLLATE "C" NOT NULL,
    is_first     boolean NOT NULL,  -- of its order, so that orders can be counted by adding
    time         timestamptz,       -- where the file gave an offset from UTC
    day          date NOT NULL,
    product_id   integer,
    channel_id   integer NOT NULL,
    promotion_id integer NOT NULL,
    quantity     numeric NOT NULL,
    amount       numeric NOT NULL
);
CREATE INDEX ON order_lines (day);

-- The tables below are derived for one session_day at a time, and hold nothing of a visitor once pruned.
-- A session counts on the day that it starts, and a page view on its own.

CREATE TABLE daily_traffic (
    session_day  date NOT NULL,
    day          date NOT NULL,
    site_id      integer NOT NULL,
    channel_id   integer NOT NULL,
    promotion_id integer NOT NULL,
    sessions     integer NOT NULL,
    bounces      integer NOT NULL,
    conversions  integer NOT NULL,
    page_views   bigint NOT NULL,
    seconds      bigint NOT NULL,  -- the length of the sessions
    group_name   text COLLATE "C" NOT NULL,
    pruned       boolean NOT NULL DEFAULT false
);
CREATE INDEX ON daily_traffic (session_day);

-- The third fact: rows add up to the traffic and sales of a day, site, channel and promotion.
CREATE VIEW daily_totals AS
SELECT day, site_id, channel_id, promotion_id, group_name, sessions, bounces, conversions, page_views, seconds,
    0 AS orders, 0::numeric AS revenue
FROM daily_traffic
UNION ALL
SELECT day, site_id, channel_id, promotion_id, '', 0, 0, 0, 0::bigint, 0::bigint, is_first::integer, amount
FROM order_lines;

CREATE TABLE daily_places (
    session_day  date NOT NULL,
    site_id      integer NOT NULL,
    geography_id integer NOT NULL,
    sessions     integer NOT NULL,
    bounces      integer NOT NULL,
    conversions  integer NOT NULL,
    page_views   integer NOT NULL,
    seconds      bigint NOT NULL,
    group_name   text COLLATE "C" NOT NULL,
    pruned       boolean NOT NULL DEFAULT false
);
CREATE INDEX ON daily_places (session_day);

CREATE TABLE daily_journeys (
    session_day date NOT NULL,
    site_id     integer NOT NULL,
    sessions    integer NOT NULL,
    group_name  text COLLATE "C" NOT NULL,
    steps       text COLLATE "C" NOT NULL,
    pruned      boolean NOT NULL DEFAULT false
);
CREATE INDEX ON daily_journeys (session_day);

-- Page views as packed columns of big-endian integers. Rows of totals by page, next page and product
-- would be nearly as many as the views; these are read ten times as fast.
CREATE TABLE view_columns (
    session_day   date NOT NULL,
    day           date NOT NULL,
    site_id       integer NOT NULL,
    views         integer NOT NULL,  -- how many each entry stands for
    is_entry      boolean NOT NULL,
    is_exit       boolean NOT NULL,
    step          "char" NOT NULL,
    group_name    text COLLATE "C" NOT NULL,
    page_ids      bytea NOT NULL,
    next_page_ids bytea,  -- this and seconds (16 bits) have an entry for each of page_ids, or none
    seconds       bytea,
    product_ids   bytea,  -- of those views that have one
    pruned        boolean NOT NULL DEFAULT false
);
CREATE INDEX ON view_columns (session_day);
ALTER TABLE view_columns
    ALTER page_ids SET STORAGE EXTERNAL,
    ALTER next_page_ids SET STORAGE EXTERNAL,
    ALTER seconds SET STORAGE EXTERNAL,
    ALTER product_ids SET STORAGE EXTERNAL;

-- Who came on a day, packed likewise, since distinct visitors cannot be added up.
-- A prune leaves numbers that tell visitors apart within a month, and lead back to nobody.
CREATE TABLE visitor_columns (
    session_day date NOT NULL,
    day         date NOT NULL,
    site_id     integer NOT NULL,
    group_name  text COLLATE "C" NOT NULL,
    visitors    bytea NOT NULL,
    pruned      boolean NOT NULL DEFAULT false
);
CREATE INDEX ON visitor_columns (session_day);
ALTER TABLE visitor_columns ALTER visitors SET STORAGE EXTERNAL;
