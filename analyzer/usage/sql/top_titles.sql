-- One row: a journal or book on a platform, under all the identifiers that its URLs have given.
WITH works AS (
    SELECT work, {sums}, sum(sum({first})) OVER () AS of_all_titles
    FROM (SELECT title, {sums} FROM {rows} AS use GROUP BY title) AS titled
    JOIN named_titles USING (title)
    GROUP BY work
    HAVING {having} OR sum(denials) > 0  -- a title that was only refused is wanted too
    ORDER BY {order}, work
    LIMIT {top}
)
-- Two steps of this size must not be joined with each other: where the planner expects few rows, as it does of the
-- latest months, it compares every pair.
SELECT coalesce(min(name), min(isbn), min(issn), min(title_id)), min(platform), min(issn), min(isbn), min(title_id),
    {metrics}, array_agg(title), of_all_titles::bigint
FROM works
JOIN named_titles USING (work)
GROUP BY work, {metrics}, of_all_titles
ORDER BY {order}, 1, 2
