-- One row: a click whose DOI now leads to another title.
CREATE TEMPORARY TABLE moves AS
SELECT block, source, denied, place, hour, platform, title_id, stemmed.doi_stem, {metrics}, title AS old_title,
    title_key(platform, title_id, NULL, NULL, stemmed.doi_stem) AS new_title,
    identifier_of('isbn', stemmed.doi_stem) IS DISTINCT FROM identifier_of('isbn', unsettled.doi_stem) AS other_book
FROM unsettled LEFT JOIN stemmed USING (doi)
WHERE stemmed.doi_stem IS DISTINCT FROM unsettled.doi_stem;
DROP TABLE unsettled;
ANALYZE moves;

INSERT INTO title_changes (title, source, platform, title_id, doi_stem, {metrics})
SELECT new_title, source, platform, title_id, doi_stem, {sums}
FROM moves
WHERE new_title IS NOT NULL
GROUP BY new_title, source, platform, title_id, doi_stem;

INSERT INTO title_changes (title, source, platform, {metrics})
SELECT old_title, source, platform, {negated_sums}
FROM moves
WHERE old_title IS NOT NULL
GROUP BY old_title, source, platform;

UPDATE item_blocks SET titles = repacked.titles
FROM (
    SELECT block, source, denied,
        string_agg(int8send(coalesce(CASE WHEN moves.place IS NULL THEN title ELSE new_title END, 0)), '' ORDER BY place)
            AS titles
    FROM item_uses LEFT JOIN moves USING (block, source, denied, place)
    WHERE block = ANY(ARRAY(SELECT DISTINCT block FROM moves))
    GROUP BY block, source, denied
) AS repacked
WHERE (period, item_blocks.source, item_blocks.denied) = (block, repacked.source, repacked.denied);

DELETE FROM group_titles WHERE period IN (SELECT date_trunc('month', block) FROM moves);

-- A book counts once in a session, which only the events can tell. So its hours are counted again.
INSERT INTO stale_slots (area, template_set, slot)
SELECT DISTINCT 'analyzer.usage.derive', 'library', hour AT TIME ZONE local_zone()
FROM moves
WHERE other_book
ON CONFLICT DO NOTHING;

DROP TABLE moves;
