-- One row per database and month.
SELECT platform, database, date_trunc('month', period)::date, sum(searches), sum(denials), sum(investigations),
    sum(requests), sum(unique_investigations), sum(unique_requests)
FROM {rows} AS counted
GROUP BY 1, 2, 3
