-- Fills named_titles, title_keys and title_holdings for the rows of `titles` that are not in them yet.
CREATE PROCEDURE name_titles() LANGUAGE plpgsql AS $$
BEGIN
    -- 1. What the record gives, and the catalogue's entry for it. A book in a series is not the series.
    CREATE TEMPORARY TABLE unnamed AS
    WITH given AS (
        SELECT title, platform, title_id, doi_stem,
            coalesce(issn, identifier_of('issn', doi_stem)) AS issn,
            coalesce(isbn13(isbn), identifier_of('isbn', doi_stem)) AS isbn,
            CASE WHEN doi_stem LIKE '10.%' THEN substr(doi_stem, strpos(doi_stem, '/') + 1) END AS code
        FROM titles
        WHERE NOT EXISTS (SELECT FROM named_titles WHERE named_titles.title = titles.title)
    )
    SELECT given.*, catalogue.*
    FROM given
    LEFT JOIN catalogue_keys ON identifier = coalesce('isbn:' || isbn, 'issn:' || issn)
    LEFT JOIN doi_stems AS by_doi ON by_doi.stem = doi_stem AND isbn IS NULL
    LEFT JOIN doi_stems AS by_id ON by_id.stem = platform || ':' || lower(title_id) AND coalesce(isbn, issn) IS NULL
    LEFT JOIN catalogue ON catalogue.entry = coalesce(catalogue_keys.entry, by_doi.entry, by_id.entry);

    -- 2. Its keys. A DOI's code or a slug is weak evidence, and is used only where there is nothing better.
    CREATE TEMPORARY TABLE own_keys AS
    SELECT title, platform, isbn IS NOT NULL AS is_book, kind, key
    FROM unnamed, LATERAL (
        VALUES ('isbn', isbn), ('issn', issn), ('id', lower(title_id)),
            ('id', CASE WHEN coalesce(entry, issn, title_id) IS NULL THEN code END),
            ('name', CASE WHEN coalesce(entry, issn, isbn) IS NULL AND id_kind(title_id) = 'word'
                THEN name_key(title_id) END)
        UNION
        SELECT left(identifier, 4), substr(identifier, 6) FROM unnest(identifiers) AS identifier
    ) AS keys (kind, key)
    WHERE key IS NOT NULL;
    ANALYZE unnamed, own_keys;

    -- 3. Its holding. An ISSN or ISBN names a title anywhere, an id or a name only on its own platform.
    -- An id or a name that fits two running titles names neither.
    CREATE TEMPORARY TABLE matched AS
    WITH candidates AS (
        SELECT own_keys.title, id AS holding, kind,
            holdings.platform IS NULL OR holdings.platform = own_keys.platform AS is_held,
            coalesce(print_id, online_id, '#' || id) AS identity, num_nonnulls(print_id, online_id) AS identifiers,
            rank() OVER (
                PARTITION BY own_keys.title
                ORDER BY holdings.platform IS DISTINCT FROM own_keys.platform,
                    array_position(ARRAY['isbn', 'issn', 'id', 'name'], kind), has_ceased
            ) AS place
        FROM own_keys JOIN holding_keys USING (kind, key) JOIN holdings ON id = holding
        WHERE (kind IN ('issn', 'isbn') OR holdings.platform = own_keys.platform)
            AND (holdings.is_book OR NOT own_keys.is_book)
    )
    SELECT title, (array_agg(holding ORDER BY identifiers DESC, holding))[1] AS holding,
        (array_agg(identity ORDER BY identifiers DESC, holding))[1] AS identity, bool_or(is_held) AS is_held
    FROM candidates
    WHERE place = 1
    GROUP BY title
    HAVING min(kind) IN ('issn', 'isbn') OR min(identity) = max(identity);
    ANALYZE matched;

    INSERT INTO named_titles (title, work, holding, is_held, platform, name, publisher, data_type, issn, isbn,
        title_id, print_id, online_id, kinds, kbart_kind)
    SELECT unnamed.title,
        hashtextextended(
            coalesce(identity, substr(entry, 6), isbn, issn, lower(unnamed.title_id),
                -- A journal's number is the id in its URLs. Letters may mean another journal under another prefix.
                CASE WHEN id_kind(code) = 'number' THEN code ELSE doi_stem END),
            hashtextextended(unnamed.platform, 0)
        ),
        holding, coalesce(is_held, false), unnamed.platform,
        coalesce(holdings.title, name), coalesce(holdings.publisher, unnamed.publisher),
        CASE WHEN isbn IS NOT NULL OR is_book THEN 'Book'
            WHEN coalesce(issn, entry, code, identity) IS NOT NULL THEN 'Journal'
            ELSE 'Unspecified' END,
        -- The URL's ISSN is shown, unless it is a former title's.
        CASE WHEN issn IN (print_id, online_id) OR 'issn:' || issn = ANY(identifiers) AND holding IS NULL THEN issn
            WHEN length(print_id) = 9 THEN print_id
            WHEN length(online_id) = 9 THEN online_id
            ELSE coalesce(identifier_of('issn', entry), issn) END,
        coalesce(isbn, CASE WHEN length(coalesce(online_id, print_id)) = 13 THEN coalesce(online_id, print_id) END),
        coalesce(unnamed.title_id, code),
        CASE WHEN holding IS NULL THEN print_issn ELSE print_id END,
        CASE WHEN holding IS NULL THEN online_issn ELSE online_id END,
        array_remove(ARRAY[
            CASE WHEN isbn IS NOT NULL THEN 'isbn' END,
            CASE WHEN issn IS NOT NULL THEN 'issn' END,
            CASE WHEN entry LIKE 'issn:%' THEN 'all_issns' END,
            CASE WHEN code IS NOT NULL THEN 'code' END,
            id_kind(unnamed.title_id)
        ], NULL),
        CASE WHEN NOT is_held THEN NULL
            WHEN lower(holdings.title_id) = lower(unnamed.title_id) THEN id_kind(holdings.title_id)
            WHEN lower(holdings.title_id) = code THEN 'code' END
    FROM unnamed LEFT JOIN matched USING (title) LEFT JOIN holdings ON id = holding;

    -- 4. All its keys, with those that its holding and its name lend it.
    CREATE TEMPORARY TABLE all_keys AS
    SELECT title, bool_or(is_own) AS is_own, platform, kind, key
    FROM (
        SELECT title, true AS is_own, platform, kind, key FROM own_keys
        UNION ALL
        SELECT title, false, platform, kind, key
        FROM unnamed JOIN matched USING (title) JOIN holding_keys USING (holding)
        WHERE is_held OR kind NOT IN ('id', 'vendor_id')
        UNION ALL
        SELECT title, false, platform, 'name', name_key(name) FROM unnamed WHERE name_key(name) IS NOT NULL
    ) AS keys
    GROUP BY title, platform, kind, key;
    ANALYZE all_keys;
    INSERT INTO title_keys (title, platform, kind, key) SELECT title, platform, kind, key FROM all_keys;

    -- Many books have one name, so only a slug links by name.
    INSERT INTO title_holdings (title, holding)
    SELECT DISTINCT all_keys.title, holding
    FROM all_keys JOIN holding_keys USING (kind, key) JOIN holdings ON id = holding
    WHERE (is_own OR kind <> 'name')
        AND (holdings.platform = all_keys.platform OR holdings.platform IS NULL AND kind IN ('issn', 'isbn'));

    DROP TABLE unnamed, own_keys, matched, all_keys;
END $$;

CALL name_titles();
