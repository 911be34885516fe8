-- One row: a journal or book on a platform. Identifiers that name one holding, such as its print and its
-- online ISSN, are one title; with no holding, the ISBN decides, or else the ISSN, or else the platform's id.
WITH totals AS (
    SELECT title, {sums} FROM {rows} AS use WHERE {condition} GROUP BY title
),
works AS (
    SELECT array_agg(title) AS keys, {sums}, sum(sum({first})) OVER () AS of_all_titles
    FROM totals
    JOIN titles USING (title)
    GROUP BY work
    HAVING {having}
    ORDER BY {order}, work
    LIMIT {top}
)
SELECT coalesce(holdings.title, isbn, issn, named.title_id), named.platform, issn, isbn, named.title_id, {metrics},
    keys, of_all_titles::bigint
FROM works,
    LATERAL (SELECT min(holding) AS holding, min(platform) AS platform, min(issn) AS issn, min(isbn) AS isbn,
                 min(title_id) AS title_id
             FROM titles WHERE title = ANY(keys)) AS named
LEFT JOIN holdings ON holdings.id = named.holding
ORDER BY {order}, 1, 2
