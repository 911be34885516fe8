-- The DOIs to ask Crossref about: those whose title has no name, the most used title or lone article first.
-- A few answers name all the articles of a stem, and one names all the chapters of a book.
WITH unnamed AS (
    SELECT item_doi(item, doi) AS doi, max(doi_stem) AS stem, sum(investigations + denials) AS uses
    FROM item_uses
    LEFT JOIN titles USING (title)
    LEFT JOIN named_titles USING (title)
    WHERE name IS NULL AND item_doi(item, doi) IS NOT NULL
    GROUP BY 1
    HAVING sum(investigations + denials) > 0
),
ranked AS (
    SELECT doi, stem, uses, sum(uses) OVER same_stem AS uses_of_stem,
        row_number() OVER (same_stem ORDER BY uses DESC, doi) AS place
    FROM unnamed
    WHERE NOT EXISTS (
            SELECT FROM crossref_misses AS missed
            WHERE missed.doi = unnamed.doi AND asked > now() - %(days)s * interval '1 day'
        )
        AND NOT EXISTS (
            SELECT FROM articles JOIN publications ON id = publication WHERE articles.doi = unnamed.doi AND name <> ''
        )
    WINDOW same_stem AS (PARTITION BY coalesce(stem, doi))
)
SELECT doi
FROM ranked
WHERE place <= CASE WHEN starts_with(stem, 'isbn:') THEN 1 ELSE %(per_stem)s END
ORDER BY uses_of_stem DESC, stem, uses DESC, doi
LIMIT %(limit)s
