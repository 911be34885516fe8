-- The views that docs/counting.md describes, for psql and tools such as Metabase.

CREATE VIEW usage_by_day AS
SELECT period::date AS day, platform, source, visits, searches, investigations, unique_investigations,
    requests, unique_requests, denials, unknown_status
FROM platform_days
WHERE split = 1;

CREATE VIEW usage_by_hour AS
SELECT period AS hour, platform, source, visits, searches, investigations, unique_investigations,
    requests, unique_requests, denials, unknown_status
FROM platform_hours
WHERE split = 1;

-- A group with fewer than five visitors in a month is "other" in that month.
CREATE VIEW group_usage_by_month AS
WITH large AS (
    SELECT DISTINCT date_trunc('month', period) AS month, group_name
    FROM group_samples
    GROUP BY 1, 2
    HAVING count(DISTINCT visitor) >= 5
)
SELECT date_trunc('month', period)::date AS month,
    CASE WHEN days.group_name = '' THEN '(none)' ELSE coalesce(large.group_name, 'other') END AS group_name,
    platform, source, sum(visits) AS visits, sum(searches) AS searches, sum(investigations) AS investigations,
    sum(unique_investigations) AS unique_investigations, sum(requests) AS requests,
    sum(unique_requests) AS unique_requests, sum(denials) AS denials, sum(unknown_status) AS unknown_status
FROM platform_days AS days
LEFT JOIN large ON large.month = date_trunc('month', period) AND large.group_name = days.group_name
WHERE split = 0
GROUP BY 1, 2, platform, source;

CREATE VIEW title_usage_by_month AS
SELECT period::date AS month, titles.platform, title_id, issn, isbn, source, investigations,
    unique_investigations, requests, unique_requests, unique_title_investigations, unique_title_requests, denials
FROM title_months
JOIN titles USING (title)
WHERE group_name IS NULL AND investigations + denials > 0;

CREATE VIEW item_usage_by_month AS
SELECT period::date AS month, item_months.platform, item, title_id, issn, isbn, investigations,
    unique_investigations, requests, unique_requests, denials
FROM item_months
LEFT JOIN titles USING (title)
WHERE investigations + denials > 0;
