-- One row per line of a live collector's health files that has been added to the totals below.
CREATE TABLE health_lines (id uuid PRIMARY KEY);

-- One row per live collector and hour of UTC in which it ran. collector/health.py explains the counters.
CREATE TABLE collector_hours (
    hour               timestamptz NOT NULL,
    collector          text NOT NULL,
    running            tstzmultirange NOT NULL,
    running_seconds    float8 NOT NULL,
    counts             bigint[] NOT NULL,  -- packets by verdict: unreadable, dropped by stage 1 to 6, kept
    sizes              bigint[] NOT NULL,  -- their bytes
    packets            bigint NOT NULL,    -- the sum of counts
    records            bigint NOT NULL,
    link_packets       bigint NOT NULL,
    link_bytes         bigint NOT NULL,
    passed_packets     bigint NOT NULL,
    kernel_drops       bigint NOT NULL,
    interface_drops    bigint NOT NULL,
    acknowledged_bytes bigint NOT NULL,
    missed_bytes       bigint NOT NULL,
    lost_records       bigint NOT NULL,
    worker_restarts    bigint NOT NULL,
    link_down_seconds  float8 NOT NULL,
    PRIMARY KEY (collector, hour)
);

-- One row per live collector, as it last stood.
CREATE TABLE collectors (
    collector       text PRIMARY KEY,
    last_seen       timestamptz NOT NULL,
    interfaces      text[] NOT NULL,
    flows           bigint NOT NULL,
    waiting_records bigint NOT NULL,
    backlog_files   bigint NOT NULL,
    backlog_bytes   bigint NOT NULL,
    last_packet     timestamptz,
    last_record     timestamptz
);

-- One row per input that was replayed or imported, from its latest reading.
CREATE TABLE collector_runs (
    id        uuid PRIMARY KEY,
    written   timestamptz NOT NULL,
    command   text NOT NULL,
    collector text NOT NULL,
    first     timestamptz NOT NULL,
    last      timestamptz NOT NULL,
    counts    bigint[] NOT NULL,
    sizes     bigint[] NOT NULL,
    platforms bytea NOT NULL  -- JSON: what it added to template_days, to be taken back if it is read again
);

-- One row per platform, source and day of UTC: the requests that reached the template stage.
CREATE TABLE template_days (
    platform  text COLLATE "C" NOT NULL,
    source    text COLLATE "C" NOT NULL,
    day       date NOT NULL,
    matched   bigint NOT NULL,
    unmatched bigint NOT NULL,
    PRIMARY KEY (platform, source, day)
);

-- One row per visitor and hour of UTC that was busy enough for an alert to look at.
CREATE TABLE busy_hours (
    hour                timestamptz NOT NULL,
    visitor             bigint NOT NULL,
    basis               text NOT NULL,
    robot               boolean NOT NULL,
    full_texts          integer NOT NULL,  -- distinct
    full_text_platforms text[],
    main_platform       text,              -- where most of them came from
    mirrored            integer NOT NULL,  -- requests and connections on the wire, by address
    mirrored_platforms  text[],
    echoes              integer NOT NULL,  -- those of them that are in an imported log too
    PRIMARY KEY (hour, visitor)
);

CREATE FUNCTION added(one bigint[], other bigint[]) RETURNS bigint[] LANGUAGE sql IMMUTABLE
RETURN ARRAY(SELECT a + b FROM unnest(one, other) AS pair (a, b));
