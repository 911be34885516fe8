-- One row per journal or book that we saw used, with all of its keys.
-- `uses` has an array for each part of the time: the part, then the figures in the order of titles.Use.
-- Months are first added up in runs, which leaves few rows to join.
WITH by_run AS MATERIALIZED (
    SELECT title, (%(run_of)s::integer[])[array_position(%(months)s::date[], period::date)] AS run,
        sum(requests)::integer AS requests, sum(unique_requests)::integer AS unique_requests,
        sum(denials)::integer AS denials, sum(investigations)::integer AS investigations
    FROM {rows} AS counted
    GROUP BY 1, 2
),
works AS MATERIALIZED (
    SELECT work, array_agg(use) AS uses
    FROM (
        SELECT work, ARRAY[part, sum(requests), sum(unique_requests), sum(denials), sum(investigations)] AS use
        FROM by_run
        JOIN named_titles USING (title)
        JOIN unnest(%(platforms)s::text[], %(runs)s::integer[], %(parts)s::integer[]) AS asked (platform, run, part)
            USING (platform, run)
        GROUP BY work, part
    ) AS sums
    GROUP BY work
)
SELECT min(named_titles.platform), min(name), nullif(min(data_type), 'Unspecified'),
    nullif(min(coalesce(named_titles.title_id, '')), ''), coalesce(bool_or(is_free AND is_held), false),
    concat_ws(' ', min(issn), string_agg(key, ' ') FILTER (WHERE kind = 'issn')) AS issns,
    concat_ws(' ', min(isbn), string_agg(key, ' ') FILTER (WHERE kind = 'isbn' AND length(key) = 13)) AS isbns,
    string_agg(key, E'\n') FILTER (WHERE kind IN ('id', 'vendor_id')) AS ids,
    string_agg(key, ' ') FILTER (WHERE kind = 'name') AS name_keys,
    min(uses)
FROM works JOIN named_titles USING (work) LEFT JOIN title_keys USING (title) LEFT JOIN holdings ON id = holding
GROUP BY work
ORDER BY work
