-- `arrays` has one row per key with any use or denial: its months, then each metric in the same order.
-- The caller adds the SELECT.
WITH typed AS (
    SELECT titles.*, holdings.title AS name, publisher, is_book, print_id, online_id,
        CASE WHEN isbn IS NOT NULL OR is_book THEN 'Book'
            WHEN issn IS NOT NULL OR holding IS NOT NULL THEN 'Journal'
            ELSE 'Unspecified' END AS data_type
    FROM titles LEFT JOIN holdings ON holdings.id = holding
),
monthly AS (
    SELECT {key}, date_trunc('month', period) AS month,
        sum(investigations) AS investigations, sum(requests) AS requests,
        sum(unique_investigations) AS unique_investigations, sum(unique_requests) AS unique_requests,
        sum(unique_title_investigations) AS unique_title_investigations,
        sum(unique_title_requests) AS unique_title_requests, sum(denials) AS denials
    FROM {title_rows} AS counted JOIN typed USING (title)
    GROUP BY {key}, month
),
arrays AS (
    SELECT {key}, json_build_array(
        array_agg(to_char(month, 'YYYY-MM')), array_agg(investigations), array_agg(requests),
        array_agg(unique_investigations), array_agg(unique_requests),
        array_agg(unique_title_investigations), array_agg(unique_title_requests), array_agg(denials)
    ) AS figures
    FROM monthly
    GROUP BY {key}
)
