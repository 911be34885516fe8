-- One row per distinct query. Ids are dense, because reports count into arrays.
CREATE TABLE queries (
    id       integer PRIMARY KEY,
    text     text COLLATE "C" NOT NULL,  -- normalised
    spelling text COLLATE "C",           -- in traditional characters, while nobody has typed the simplified
    term_ids bytea NOT NULL              -- big-endian 32-bit integers; query_terms spells them out
);
CREATE INDEX ON queries USING hash (text);

-- One row per distinct word or quoted phrase.
CREATE TABLE terms (id integer PRIMARY KEY, text text COLLATE "C" NOT NULL);
CREATE INDEX ON terms USING hash (text);

-- One row per term of a query.
CREATE VIEW query_terms AS
SELECT queries.id AS query_id, terms.text AS term
FROM queries
CROSS JOIN generate_series(1, length(term_ids), 4) AS place
JOIN terms ON terms.id = ('x' || encode(substr(term_ids, place, 4), 'hex'))::bit(32)::integer;

-- One row per combination of what the search reports filter by.
CREATE TABLE search_scopes (
    id           integer PRIMARY KEY,
    template_set text COLLATE "C" NOT NULL,
    platform     text COLLATE "C" NOT NULL,
    source       text COLLATE "C" NOT NULL,
    group_name   text COLLATE "C" NOT NULL,  -- empty for none
    referred     boolean NOT NULL,           -- the words came in a search engine's referrer
    UNIQUE (platform, group_name, template_set, source, referred)
);

-- One row per counted search, or per total of an analytics export, which has no visitor.
CREATE TABLE searches (
    time        timestamptz NOT NULL,
    visitor     bigint,
    day         date NOT NULL,
    scope_id    integer NOT NULL,
    query_id    integer NOT NULL,  -- the query is empty where the words were not seen
    count       integer NOT NULL,
    led_nowhere boolean NOT NULL   -- no item was opened before the next search or within 30 minutes
);
CREATE INDEX ON searches (day);

-- A day's searches as packed columns of big-endian 32-bit integers, with no visitor or time.
-- Most queries are rare, so rows of totals would be nearly as many as the searches. This way a year is
-- some hundreds of rows, whatever the filter.
CREATE TABLE search_columns (
    day         date NOT NULL,
    count       integer NOT NULL,  -- how many searches each entry stands for
    led_nowhere boolean NOT NULL,
    scope_ids   bytea NOT NULL,    -- this and the next two have an entry per row of `searches`
    query_ids   bytea NOT NULL,
    term_counts bytea NOT NULL,
    term_ids    bytea NOT NULL,    -- the terms of each entry in turn
    pruned      boolean NOT NULL DEFAULT false  -- its searches are gone, so it is never derived again
);
CREATE INDEX ON search_columns (day);
ALTER TABLE search_columns
    ALTER scope_ids SET STORAGE EXTERNAL,
    ALTER query_ids SET STORAGE EXTERNAL,
    ALTER term_counts SET STORAGE EXTERNAL,
    ALTER term_ids SET STORAGE EXTERNAL;

-- One row per search whose visitor and words are known.
CREATE VIEW visitor_searches AS
SELECT time, day, visitor, template_set, platform, referred, nullif(group_name, '') AS group_name,
    query_id, queries.text AS query, led_nowhere
FROM searches
JOIN search_scopes ON search_scopes.id = scope_id
JOIN queries ON queries.id = query_id
WHERE visitor IS NOT NULL AND queries.text <> '';
