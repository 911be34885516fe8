-- As title_months, by calendar quarter. Most titles are used every month, so a year has about a third of the rows.
CREATE TABLE title_quarters (LIKE title_months);

INSERT INTO title_quarters (period, platform, title, source, investigations, unique_investigations, requests,
    unique_requests, denials, unique_title_investigations, unique_title_requests)
SELECT date_trunc('quarter', period), platform, title, source, sum(investigations), sum(unique_investigations),
    sum(requests), sum(unique_requests), sum(denials), sum(unique_title_investigations), sum(unique_title_requests)
FROM title_months
GROUP BY 1, platform, title, source
ORDER BY 1, platform, title, source;

ALTER TABLE title_quarters ADD PRIMARY KEY (period, platform, title, source);
