-- One row per journal or book that we saw used, and part of the time, with all of its keys.
-- Months are first added up in runs, which leaves few rows to join.
WITH by_run AS MATERIALIZED (
    SELECT title, (%(run_of)s::integer[])[array_position(%(months)s::date[], period::date)] AS run,
        sum(requests) AS requests, sum(unique_requests) AS unique_requests, sum(denials) AS denials,
        sum(investigations) AS investigations
    FROM {rows} AS counted
    GROUP BY 1, 2
),
sums AS MATERIALIZED (
    SELECT work, part, sum(requests)::bigint AS requests, sum(unique_requests)::bigint AS unique_requests,
        sum(denials)::bigint AS denials, sum(investigations)::bigint AS investigations
    FROM by_run
    JOIN named_titles USING (title)
    JOIN unnest(%(platforms)s::text[], %(runs)s::integer[], %(parts)s::integer[]) AS asked (platform, run, part)
        USING (platform, run)
    GROUP BY work, part
),
described AS (
    SELECT work, min(named_titles.platform) AS platform, min(name) AS name, min(data_type) AS data_type,
        min(coalesce(named_titles.title_id, '')) AS title_id, bool_or(is_free AND is_held) AS is_free,
        concat_ws(' ', min(issn), string_agg(key, ' ') FILTER (WHERE kind = 'issn')) AS issns,
        concat_ws(' ', min(isbn), string_agg(key, ' ') FILTER (WHERE kind = 'isbn' AND length(key) = 13)) AS isbns,
        string_agg(key, E'\n') FILTER (WHERE kind IN ('id', 'vendor_id')) AS ids,
        string_agg(key, ' ') FILTER (WHERE kind = 'name') AS name_keys
    FROM named_titles LEFT JOIN title_keys USING (title) LEFT JOIN holdings ON id = holding
    WHERE work IN (SELECT work FROM sums)
    GROUP BY work
)
SELECT work, platform, name, data_type, title_id, is_free, issns, isbns, ids, name_keys, part,
    requests, unique_requests, denials, investigations
FROM sums JOIN described USING (work)
