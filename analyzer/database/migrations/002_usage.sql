-- Counts of platform use, derived from events by analyzer/usage/. docs/counting.md gives the rules and
-- the views to query. Hours, days and months are the institution's. A visitor with no group has ''.

-- One row per hour, source and `split`: 1 is by platform, 2 by group, and 3 by neither. What a row is not
-- split by is null.
CREATE TABLE platform_hours (
    period                timestamp NOT NULL,
    split                 integer NOT NULL,
    visits                integer NOT NULL,
    searches              integer NOT NULL,
    investigations        integer NOT NULL,
    unique_investigations integer NOT NULL,
    requests              integer NOT NULL,
    unique_requests       integer NOT NULL,
    denials               integer NOT NULL,
    unknown_status        integer NOT NULL,
    platform              text COLLATE "C",
    group_name            text COLLATE "C",
    source                text COLLATE "C" NOT NULL
);
CREATE INDEX ON platform_hours (split, period, platform, group_name);

-- The same by day, and with `split` 0: by both platform and group. `period` is the day's midnight.
CREATE TABLE platform_days (LIKE platform_hours);
CREATE INDEX ON platform_days (split, period, group_name, platform);

-- One row per set of identifiers that records have given for a title. `title` is a hash of them.
CREATE TABLE titles (
    title    bigint PRIMARY KEY,
    platform text COLLATE "C" NOT NULL,
    title_id text COLLATE "C",
    issn     text COLLATE "C",
    isbn     text COLLATE "C",
    holding  integer,  -- what holding_of() gives for them
    -- Equal for rows that are one journal or book on one platform.
    work     bigint GENERATED ALWAYS AS (
        hashtextextended(coalesce('#' || holding::text, isbn, issn, title_id), hashtextextended(platform, 0))
    ) STORED
);

-- One row per hour, group, item, title and source: the finest counts, from which all others are summed.
-- `item_key` is a hash of the platform and the item. Visits, searches and requests with no known status
-- are in rows with no `item`, whose key is the platform's.
CREATE TABLE item_hours (
    period                      timestamp NOT NULL,
    item_key                    bigint NOT NULL,
    title                       bigint,
    investigations              integer NOT NULL,
    unique_investigations       integer NOT NULL,
    requests                    integer NOT NULL,
    unique_requests             integer NOT NULL,
    denials                     integer NOT NULL,
    unique_title_investigations integer NOT NULL,
    unique_title_requests       integer NOT NULL,
    visits                      integer NOT NULL,
    searches                    integer NOT NULL,
    unknown_status              integer NOT NULL,
    platform                    text COLLATE "C" NOT NULL,
    group_name                  text COLLATE "C" NOT NULL,
    source                      text COLLATE "C" NOT NULL,
    item                        text COLLATE "C"
);
CREATE INDEX ON item_hours (period, group_name);
CREATE INDEX ON item_hours (period, group_name) WHERE denials > 0;

-- One row per month and item.
CREATE TABLE item_months (
    period                timestamp NOT NULL,
    item_key              bigint NOT NULL,
    title                 bigint,
    investigations        integer NOT NULL,
    unique_investigations integer NOT NULL,
    requests              integer NOT NULL,
    unique_requests       integer NOT NULL,
    denials               integer NOT NULL,
    platform              text COLLATE "C" NOT NULL,
    item                  text COLLATE "C" NOT NULL,
    PRIMARY KEY (period, platform, item_key)
);
-- Each month's leaders, from which a year's top items are found without reading the long tail.
CREATE INDEX ON item_months (period, requests, platform, item_key) WHERE requests > 1;
CREATE INDEX ON item_months (period, denials, platform, item_key) WHERE denials > 0;

-- One row per month, group, title and source; and one for all groups together, with a null group.
CREATE TABLE title_months (
    period                      timestamp NOT NULL,
    title                       bigint NOT NULL,
    investigations              integer NOT NULL,
    unique_investigations       integer NOT NULL,
    requests                    integer NOT NULL,
    unique_requests             integer NOT NULL,
    denials                     integer NOT NULL,
    unique_title_investigations integer NOT NULL,
    unique_title_requests       integer NOT NULL,
    platform                    text COLLATE "C" NOT NULL,
    group_name                  text COLLATE "C",
    source                      text COLLATE "C" NOT NULL,
    UNIQUE NULLS NOT DISTINCT (period, group_name, title, source)
);

-- Up to five of a group's visitors for each day: enough to tell whether it has five in any run of days.
-- A prune replaces the pseudonyms with serial numbers, which tell visitors apart only within one `pruned`.
CREATE TABLE group_samples (
    period     timestamp NOT NULL,
    visitor    bigint NOT NULL,
    pruned     timestamptz,
    group_name text COLLATE "C" NOT NULL
);
CREATE INDEX ON group_samples (period);
