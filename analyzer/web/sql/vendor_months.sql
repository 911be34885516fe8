-- One row per platform and month for which a vendor's report gives any figure.
SELECT 'the vendor', platform, to_char(month, 'YYYY-MM'), 1.0::float
FROM vendor_choices
WHERE platform = coalesce(lower(%(platform)s), platform)
    AND month >= coalesce(date_trunc('month', %(first_day)s::date)::date, '-infinity')
    AND month <= coalesce(%(last_day)s::date, 'infinity')
GROUP BY platform, month
ORDER BY platform, month
