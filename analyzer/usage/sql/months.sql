-- Adds `title_changes` to one month, and to `titles` those that were met for the first time.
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

INSERT INTO title_months AS total (period, platform, title, source, {metrics})
SELECT %(month)s, platform, title, source, {metrics}
FROM net_changes
ORDER BY platform, title, source
ON CONFLICT (period, platform, title, source) DO UPDATE SET {added};

-- A row whose use is all gone would still name what a forgotten reader read.
DELETE FROM title_months WHERE period = %(month)s AND 0 = ALL(ARRAY[{metrics}]);

DROP TABLE title_changes, net_changes;
