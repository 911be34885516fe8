-- One row per DOI in `parsed` that leads to a title. A stem serves if articles have shown its journal, or if a
-- grammar vouches for it and no articles have shown it to be shared. Otherwise only the article itself can tell.
INSERT INTO stemmed (doi, doi_stem)
SELECT doi, doi_stem
FROM (
    SELECT doi,
        CASE WHEN learned.entry IS NOT NULL OR certain AND learned.stem IS NULL THEN parsed.stem
            ELSE (SELECT entry FROM articles JOIN publications ON id = publication WHERE articles.doi = parsed.doi)
        END AS doi_stem
    FROM parsed LEFT JOIN doi_stems AS learned USING (stem)
    OFFSET 0
) AS found
WHERE doi_stem IS NOT NULL
