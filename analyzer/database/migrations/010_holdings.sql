-- One row: a journal or book in one package, as its KBART file lists it.
CREATE TABLE holdings (
    id integer PRIMARY KEY,
    package text NOT NULL,
    platform text,  -- null where no template knows the title's URL
    title text NOT NULL,
    publisher text,
    is_book boolean NOT NULL,
    is_free boolean NOT NULL,
    print_id text,
    online_id text,
    title_id text
);

-- One row: an identifier by which records may name a holding.
CREATE TABLE holding_keys (
    kind text COLLATE "C" NOT NULL,  -- issn (1234-567X), isbn (both lengths, no hyphens) or id (lower case)
    key text COLLATE "C" NOT NULL,  -- as in `titles`; under another collation the index would not serve
    holding integer NOT NULL,
    PRIMARY KEY (key, kind, holding)
);

-- The holding that a record's identifiers name, or no row. A title id means something only on its own
-- platform; an ISSN or ISBN names the title anywhere, and the same platform's listing is preferred.
CREATE FUNCTION holding_of(on_platform text, its_id text, its_issn text, its_isbn text)
RETURNS SETOF holdings LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT holdings.*
    FROM (VALUES ('id', lower(its_id)), ('issn', its_issn), ('isbn', its_isbn)) AS asked (kind, key)
    CROSS JOIN LATERAL (SELECT holding FROM holding_keys WHERE key = asked.key AND kind = asked.kind OFFSET 0) AS found
    JOIN holdings ON holdings.id = found.holding
    WHERE kind <> 'id' OR holdings.platform = on_platform
    ORDER BY holdings.platform IS DISTINCT FROM on_platform, holdings.id
    LIMIT 1
$$;
