-- Sums one month again from its days. Days whose volume is unknown stay apart from the others.
DELETE FROM platform_months WHERE period = %(month)s;

INSERT INTO platform_months (period, platform, source, {metrics})
SELECT %(month)s, platform, source, {sums}
FROM platform_days
WHERE breakdown = 'platform' AND period >= %(month)s AND period < %(month)s + interval '1 month'
GROUP BY platform, source, encrypted_bytes IS NULL, large_transfers IS NULL, active_minutes IS NULL;
