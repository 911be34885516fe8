-- One row: a click in one month whose DOI's title may have changed, with the title that it has.
-- A stem that names a journal stays right, whichever journal that is.
CREATE TEMPORARY TABLE unsettled AS
SELECT block, source, denied, place, hour, item_doi(item, doi) AS doi, title, item_uses.platform, title_id, doi_stem,
    {metrics}
FROM item_uses
LEFT JOIN titles USING (title)
LEFT JOIN doi_stems ON stem = doi_stem
WHERE block >= %(month)s AND block < %(month)s::timestamp + interval '1 month'
    AND item_doi(item, doi) IS NOT NULL AND issn IS NULL AND isbn IS NULL
    AND (entry IS NULL OR %(new_grammars)s)
