-- One row per platform and month with any use, in the order of months.Seen.
SELECT platform, date_trunc('month', period)::date, sum(requests), sum(unique_requests), sum(investigations + denials),
    sum(searches), sum(unknown_status + coalesce(redirected, 0)), sum(visits),
    sum(large_transfers)::bigint, sum(encrypted_bytes)::bigint, sum(active_minutes)::bigint
FROM {rows} AS counted
WHERE platform = ANY(%s)
GROUP BY 1, 2
