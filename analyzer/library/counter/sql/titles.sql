-- One row per set of title identifiers with any use or denial, with its holding if it has one.
-- `months` has a list for each month: its name, then the metrics.
SELECT titles.platform, titles.title_id, issn, isbn,
    holding.id, holding.title, holding.publisher, holding.is_book, holding.print_id, holding.online_id, months
FROM (
    SELECT title, json_agg(json_build_array(to_char(month, 'YYYY-MM'), investigations, requests,
        unique_investigations, unique_requests, unique_title_investigations, unique_title_requests, denials)) AS months
    FROM (
        SELECT title, date_trunc('month', period) AS month,
            sum(investigations) AS investigations, sum(requests) AS requests,
            sum(unique_investigations) AS unique_investigations, sum(unique_requests) AS unique_requests,
            sum(unique_title_investigations) AS unique_title_investigations,
            sum(unique_title_requests) AS unique_title_requests, sum(denials) AS denials
        FROM {title_rows} AS counted
        GROUP BY 1, 2
    ) AS monthly
    GROUP BY title
) AS used
JOIN titles USING (title)
LEFT JOIN holdings AS holding ON holding.id = titles.holding
ORDER BY titles.platform, titles.title_id, issn, isbn
