-- Sums `title_changes` into `net_changes`, and adds to `titles` those that were met for the first time.
CREATE TEMPORARY TABLE net_changes AS
SELECT title, source, min(platform) AS platform, min(title_id) AS title_id, min(issn) AS issn, min(isbn) AS isbn,
    min(doi_stem) AS doi_stem, {sums}
FROM title_changes
GROUP BY title, source
HAVING NOT 0 = ALL(ARRAY[{bare_sums}]);
ANALYZE net_changes (title);

INSERT INTO titles (title, platform, title_id, issn, isbn, doi_stem)
SELECT DISTINCT ON (title) title, platform, title_id, issn, isbn, doi_stem
FROM net_changes
WHERE NOT EXISTS (SELECT FROM titles WHERE titles.title = net_changes.title)
ORDER BY title;
