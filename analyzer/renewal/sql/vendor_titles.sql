-- One row per title in a report, and part of the time: its use, less text mining. The latest report comes first.
WITH wanted AS MATERIALIZED (
    SELECT platform, report, metric, part, array_agg(place) AS places
    FROM unnest(%(platforms)s::text[], %(months)s::date[], %(parts)s::integer[]) AS asked (platform, month, part)
    JOIN comparable_choices USING (platform, month)
    WHERE level = 'title' AND metric = ANY(%(metrics)s)
    GROUP BY platform, report, metric, part
),
-- OFFSET 0 keeps each subquery a look-up by index, also just after a load, when there are no statistics.
used AS (
    SELECT platform, report, subject, part, metric, data_type, is_open, count
    FROM wanted, LATERAL (
        SELECT subject, data_type, access_type IN ('Open', 'Free_To_Read') AS is_open, {sum_of_places} AS count
        FROM vendor_counts
        WHERE (report, metric) = (wanted.report, wanted.metric) AND access_method <> 'TDM'
        OFFSET 0
    ) AS rows
    WHERE count > 0
),
sums AS (
    SELECT platform, report, subject, part, max(data_type) AS data_type,
        coalesce(sum(count) FILTER (WHERE metric = 'Total_Item_Requests'), 0) AS requests,
        coalesce(sum(count) FILTER (WHERE metric = 'Unique_Item_Requests'), 0) AS unique_requests,
        coalesce(sum(count) FILTER (WHERE metric IN ('No_License', 'Limit_Exceeded')), 0) AS denials,
        coalesce(sum(count) FILTER (WHERE metric = 'Total_Item_Investigations'), 0) AS investigations,
        coalesce(sum(count) FILTER (WHERE metric = 'Unique_Item_Investigations'), 0) AS unique_investigations,
        coalesce(sum(count) FILTER (WHERE metric = 'Total_Item_Requests' AND is_open), 0) AS open,
        coalesce(sum(count) FILTER (WHERE metric = 'Unique_Item_Requests' AND is_open), 0) AS unique_open
    FROM used
    GROUP BY report, subject, part, platform
    ORDER BY report DESC, subject, part
)
-- Lists go as text, which is read several times as fast.
SELECT platform, name, array_to_string(issns, ' '), array_to_string(isbns, ' '), doi, proprietary_id,
    CASE WHEN %(by_name)s OR issns || isbns = '{{}}' THEN name_key(name) END, data_type, part,
    requests::bigint, unique_requests::bigint, denials::bigint, investigations::bigint,
    unique_investigations::bigint, open::bigint, unique_open::bigint
FROM sums, LATERAL (SELECT * FROM vendor_subjects WHERE (report, subject) = (sums.report, sums.subject) OFFSET 0) AS named
ORDER BY sums.report DESC, sums.subject
