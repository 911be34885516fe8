-- Adds up `counted` into item_hours. Rows go in in the order of the index.
-- A title with an ISSN and no ISBN is a journal, and has no unique title counts.
WITH firsts_of_title AS (
    SELECT DISTINCT ON (session_title) hour, item_key, title, kind, platform, group_name, source, item
    FROM counted,
        LATERAL (SELECT hashtextextended(coalesce(isbn, title_id),
            hashtextextended(platform, timestamp_hash_extended(hour, person)))) AS key (session_title)
    WHERE kind <= 2 AND title IS NOT NULL AND (isbn IS NOT NULL OR issn IS NULL)
    ORDER BY session_title, kind, time, id
),
uses AS (
    SELECT hour, item_key, title, kind, count, first_of_session, false AS first_of_title,
        platform, group_name, source, item
    FROM counted
    WHERE kind <> 4 OR first_of_session
    UNION ALL
    SELECT hour, item_key, title, kind, 0, false, true, platform, group_name, source, item
    FROM firsts_of_title
)
INSERT INTO item_hours
SELECT hour, item_key, title,
    coalesce(sum(count) FILTER (WHERE kind <= 2), 0),
    count(*) FILTER (WHERE kind <= 2 AND first_of_session),
    coalesce(sum(count) FILTER (WHERE kind = 1), 0),
    count(*) FILTER (WHERE kind = 1 AND first_of_session),
    coalesce(sum(count) FILTER (WHERE kind = 3), 0),
    count(*) FILTER (WHERE first_of_title),
    count(*) FILTER (WHERE kind = 1 AND first_of_title),
    count(*) FILTER (WHERE kind = 4),
    coalesce(sum(count) FILTER (WHERE kind = 5), 0),
    coalesce(sum(count) FILTER (WHERE kind = 6), 0),
    min(platform), group_name, source, min(item)
FROM uses
GROUP BY hour, group_name, item_key, title, source
ORDER BY hour, group_name;

INSERT INTO titles (title, platform, title_id, issn, isbn, holding)
SELECT *, CASE WHEN EXISTS (SELECT FROM holdings) THEN (SELECT id FROM holding_of(platform, new.title_id, issn, isbn)) END
FROM (
    SELECT title, min(platform) AS platform, min(title_id) AS title_id, min(issn) AS issn, min(isbn) AS isbn
    FROM counted
    WHERE title IS NOT NULL
    GROUP BY title
    HAVING (SELECT true FROM titles WHERE titles.title = counted.title) IS NULL
    ORDER BY title
) AS new;

DROP TABLE counted;
