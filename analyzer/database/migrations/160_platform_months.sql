-- The rows of platform_days that are by platform, added up by month. Days whose volume is unknown stay apart from
-- the others, so a month and source may have several rows.
CREATE TABLE platform_months (LIKE platform_days);
ALTER TABLE platform_months DROP breakdown, DROP group_name;
CREATE INDEX ON platform_months (period, platform);

INSERT INTO platform_months (period, platform, source, visits, searches, investigations, unique_investigations,
    requests, unique_requests, denials, unknown_status, redirected, encrypted_bytes, large_transfers, active_minutes)
SELECT date_trunc('month', period), platform, source, sum(visits), sum(searches), sum(investigations),
    sum(unique_investigations), sum(requests), sum(unique_requests), sum(denials), sum(unknown_status),
    sum(redirected), sum(encrypted_bytes), sum(large_transfers), sum(active_minutes)
FROM platform_days
WHERE breakdown = 'platform'
GROUP BY 1, platform, source, encrypted_bytes IS NULL, large_transfers IS NULL, active_minutes IS NULL;
