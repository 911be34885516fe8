-- Why the use of a title might not have shown, or null. It is an expression on a row of `tracing`, and on one
-- with the columns of `holdings`. The array has the kinds of identifier that tell this title from another.
CASE
    WHEN platform IS NULL THEN 'its platform is not known'
    WHEN traced IS NULL THEN 'no reading was seen on its platform'
    WHEN traced < {least_traced} THEN 'too much of the use on its platform names no title'
    WHEN unplaced <> '{{}}' AND EXISTS (
        SELECT FROM unnest(unplaced) AS other (kinds)
        WHERE NOT kinds::text[] && ARRAY[
            -- A record gives the e-book's ISBN, which a list of print ISBNs lacks.
            CASE WHEN NOT is_book OR length(online_id) = 13 THEN 'isbn' END,
            CASE WHEN is_book OR length(coalesce(online_id, print_id)) = 9 THEN 'all_issns' END,
            -- A record gives one ISSN, which may be the one that the file leaves out.
            CASE WHEN is_book OR print_id <> online_id OR has_url_issn AND platform = ANY({one_issn_platforms}::text[])
                OR 'issn:' || coalesce(online_id, print_id) IN (SELECT identifier FROM catalogue_keys) THEN 'issn' END,
            CASE WHEN is_book OR title_id IS NOT NULL AND 'code' = ANY(kbart_kinds)
                OR 'issn:' || coalesce(online_id, print_id) IN (
                    SELECT identifier FROM catalogue_keys JOIN doi_stems USING (entry) WHERE starts_with(stem, '10.')
                ) THEN 'code' END,
            url_id_kind,
            CASE WHEN id_kind(title_id) = ANY(kbart_kinds) THEN id_kind(title_id) END
        ]
    ) THEN 'a title that was used may be this one under another kind of id'
END
