-- At most one row: the catalogue that `cities load` put here. With none, the shipped one is used.
-- The guides and the lexicon are the user's data. The rest is an index, valid only for its version.
CREATE TABLE city_catalogue (
    id              uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    loaded          timestamptz NOT NULL DEFAULT now(),
    shipped         boolean NOT NULL,  -- the guides are the model-written ones
    own_lexicon     text NOT NULL,     -- TOML, added to the shipped lexicon
    index_version   integer NOT NULL,
    summary         bytea NOT NULL,
    model_network   bytea,             -- both null without semantic ranking
    model_tokenizer text
);
ALTER TABLE city_catalogue ALTER summary SET STORAGE EXTERNAL, ALTER model_network SET STORAGE EXTERNAL;

-- One row per city.
CREATE TABLE city_guides (
    number   integer PRIMARY KEY,
    city     text NOT NULL,
    text     text NOT NULL,
    features text[] NOT NULL,
    aliases  text[] NOT NULL
);

-- One row per stemmed word of the guides.
CREATE TABLE city_words (word text COLLATE "C" PRIMARY KEY, postings bytea NOT NULL);
ALTER TABLE city_words ALTER postings SET STORAGE EXTERNAL;

-- One row per search that says something of a visitor's wishes.
CREATE VIEW wishes AS
SELECT time, visitor, template_set, query
FROM events
WHERE action = 'search' AND query IS NOT NULL AND visitor IS NOT NULL AND NOT robot AND NOT page_turn
    AND coalesce(status, 200) < 400;

-- Those made on travel sites, so that a visitor's can be found without reading all events.
CREATE TABLE travel_wishes (time timestamptz NOT NULL, visitor bigint NOT NULL, query text COLLATE "C" NOT NULL);
CREATE INDEX ON travel_wishes (time);
CREATE INDEX ON travel_wishes (visitor);

-- One row per visitor with a match: the best cities first. `day` is that of the latest travel search.
CREATE TABLE city_matches (visitor bigint PRIMARY KEY, day date NOT NULL, cities text[] COLLATE "C" NOT NULL);
CREATE INDEX ON city_matches (day);

-- One row per day and city: the totals of city_matches, which outlive a prune.
CREATE TABLE city_demand (
    day           date NOT NULL,
    city          text COLLATE "C" NOT NULL,
    visitors      integer NOT NULL,
    first_choices integer NOT NULL,
    PRIMARY KEY (day, city)
);
