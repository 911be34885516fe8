-- One row: a journal or book on a platform, under all the identifiers that its URLs have given.
WITH works AS (
    SELECT work, {sums}, sum(sum({first})) OVER () AS of_all_titles
    FROM {rows} AS use
    JOIN titles USING (title)
    GROUP BY work
    HAVING {having}
    ORDER BY {order}, work
    LIMIT {top}
),
named AS (
    SELECT work, array_agg(title) AS keys, min(holding) AS holding, min(platform) AS platform, min(issn) AS issn,
        min(isbn) AS isbn, min(title_id) AS title_id
    FROM titles
    WHERE work IN (SELECT work FROM works)
    GROUP BY work
)
SELECT coalesce(holdings.title, isbn, issn, named.title_id), named.platform, issn, isbn, named.title_id, {metrics},
    keys, of_all_titles::bigint
FROM works
JOIN named USING (work)
LEFT JOIN holdings ON holdings.id = named.holding
ORDER BY {order}, 1, 2
