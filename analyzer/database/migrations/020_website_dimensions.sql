-- The dimensions of the clickstream star; see docs/warehouse.md. Empty text means none, or not known.

-- One row per website of one's own. `name` is the host that the collector was given.
CREATE TABLE sites (
    id    integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name  text COLLATE "C" NOT NULL UNIQUE,
    hosts text[] COLLATE "C" NOT NULL
);

-- One row per day, in the institution's time zone. Set working_day to false on your holidays.
CREATE TABLE dates (
    day         date PRIMARY KEY,
    year        text NOT NULL,  -- 2026
    quarter     text NOT NULL,  -- 2026-Q1
    month       text NOT NULL,  -- 2026-03
    week        date NOT NULL,  -- its Monday
    season      text NOT NULL,
    weekday     text NOT NULL,
    working_day boolean NOT NULL
);

-- One row per minute of the day.
CREATE TABLE times_of_day (
    minute smallint PRIMARY KEY,
    clock  time NOT NULL,
    hour   smallint NOT NULL,
    part   text NOT NULL
);
INSERT INTO times_of_day
SELECT minute, make_time(minute / 60, minute % 60, 0), minute / 60,
    (ARRAY['night', 'morning', 'afternoon', 'evening'])[minute / 360 + 1]
FROM generate_series(0, 1439) AS minute;

-- The page of a stored URL: its path, short enough to be the key of an index.
CREATE FUNCTION page_path(url text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(nullif(left(split_part(url, '?', 1), 500), ''), '/');

-- /a/b and /a/b/ are under /a, which is under /.
CREATE FUNCTION parent_path(path text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN path <> '/' THEN
    coalesce(nullif(rtrim(left(rtrim(path, '/'), -length(split_part(rtrim(path, '/'), '/', -1))), '/'), ''), '/')
END;

-- One row per page that was viewed, or that stands above one.
CREATE TABLE pages (
    id      integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    site_id integer NOT NULL,
    path    text COLLATE "C" NOT NULL,
    parent  text COLLATE "C",          -- the path of the page above it on the same site
    section text COLLATE "C" NOT NULL GENERATED ALWAYS AS ('/' || split_part(path, '/', 2)) STORED,
    UNIQUE (path, site_id)
);

-- One row per kind of visitor.
CREATE TABLE profiles (
    id         integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    group_name text COLLATE "C" NOT NULL,
    device     text COLLATE "C" NOT NULL,
    browser    text COLLATE "C" NOT NULL,
    UNIQUE (group_name, device, browser)
);

-- One row per visitor who has a session, as they were in their first.
CREATE TABLE visitors (visitor bigint PRIMARY KEY, first_seen timestamptz NOT NULL, profile_id integer NOT NULL);

CREATE VIEW visitor_details AS
SELECT visitor, hex(visitor) AS pseudonym, group_name, device, browser, first_seen
FROM visitors JOIN profiles ON profiles.id = profile_id;

CREATE TABLE geographies (
    id       integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    country  text COLLATE "C" NOT NULL,
    province text COLLATE "C" NOT NULL,
    city     text COLLATE "C" NOT NULL,
    UNIQUE (country, province, city)
);

-- One row per product that was viewed, sold or listed. `analyzer products load` gives the last three.
CREATE TABLE products (
    id       integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    site_id  integer NOT NULL,
    code     text COLLATE "C" NOT NULL,  -- the site's own id
    name     text NOT NULL DEFAULT '',
    category text NOT NULL DEFAULT '',
    price    numeric,
    UNIQUE (code, site_id)
);

-- One row per combination of utm_campaign, utm_source and utm_medium, in lower case.
CREATE TABLE promotions (
    id       integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    campaign text COLLATE "C" NOT NULL,
    source   text COLLATE "C" NOT NULL,
    medium   text COLLATE "C" NOT NULL,
    UNIQUE (campaign, source, medium)
);

CREATE TABLE channels (
    id       integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    channel  text COLLATE "C" NOT NULL,  -- direct, search, social, AI assistant, email, paid, referral or unknown
    referrer text COLLATE "C" NOT NULL,  -- the referring site
    UNIQUE (channel, referrer)
);

-- One row per step that a site's template can name. sessions.steps is written in the letters.
CREATE TABLE steps (name text COLLATE "C" PRIMARY KEY, position smallint NOT NULL, letter "char" NOT NULL);
INSERT INTO steps VALUES
    ('home', 1, 'h'), ('search', 2, 's'), ('category', 3, 'c'), ('product', 4, 'p'), ('favourite', 5, 'f'),
    ('cart', 6, 'b'), ('register', 7, 'r'), ('login', 8, 'l'), ('payment', 9, '$');
