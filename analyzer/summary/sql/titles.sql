-- Rows of part 'kind': the use of journals, of books, and of titles that are not known to be either.
-- Rows of part 'used' and 'denied': the titles with the most requests and denials.
-- Each has a row for the period, and one for the period before if it was used then.
-- A sum of integers is several times as quick as one of bigints.
WITH titles AS (
    SELECT title, true AS is_now, sum(requests)::integer AS requests, sum(unique_requests)::integer AS unique_requests,
        sum(unique_title_requests)::integer AS unique_title_requests, sum(denials)::integer AS denials
    FROM {now} AS use GROUP BY title
    UNION ALL
    SELECT title, false, sum(requests)::integer, sum(unique_requests)::integer, sum(unique_title_requests)::integer,
        sum(denials)::integer
    FROM {before} AS use GROUP BY title
),
works AS (
    SELECT work, is_now, min(data_type) AS data_type, sum(requests) AS requests,
        sum(unique_requests) AS unique_requests, sum(unique_title_requests) AS unique_title_requests,
        sum(denials) AS denials
    FROM titles JOIN named_titles USING (title)
    GROUP BY work, is_now
),
top_titles AS (
    (SELECT 'used' AS part, work FROM works WHERE is_now AND requests > 0
     ORDER BY requests DESC, work LIMIT {used})
    UNION ALL
    (SELECT 'denied', work FROM works WHERE is_now AND denials > 0 ORDER BY denials DESC, work LIMIT {denied})
)
SELECT 'kind' AS part, data_type AS name, NULL AS platform, is_now, sum(requests)::bigint AS requests,
    sum(unique_requests)::bigint AS unique_requests, sum(unique_title_requests)::bigint AS unique_title_requests,
    sum(denials)::bigint AS denials, NULL::bigint AS work
FROM works
GROUP BY data_type, is_now
UNION ALL
SELECT part, named.name, named.platform, is_now, requests::bigint, unique_requests::bigint,
    unique_title_requests::bigint, denials::bigint, work
FROM top_titles
JOIN works USING (work),
LATERAL (
    SELECT coalesce(min(name), min(isbn), min(issn), min(title_id)) AS name, min(platform) AS platform
    FROM named_titles WHERE named_titles.work = top_titles.work
) AS named
