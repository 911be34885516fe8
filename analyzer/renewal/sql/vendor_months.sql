-- One row per report, level and metric, with the months for which that report counts, less text mining.
-- An `open` is null where the report does not tell open access from the rest.
-- Reports of open access alone come last.
SELECT platform, level, metric, report_id || ' of Release ' || release, data_types, access_types, exceptions,
    chosen.months, totals, opens
FROM (
    SELECT report, level, metric, array_agg(month) AS months, array_agg(coalesce(total, 0)) AS totals,
        array_agg(CASE WHEN is_mixed THEN NULL ELSE coalesce(open, 0) END) AS opens
    FROM comparable_choices
    LEFT JOIN (
        SELECT report, month, metric, sum(count)::bigint AS total, bool_or(access_type = '') AS is_mixed,
            sum(count) FILTER (WHERE access_type IN ('Open', 'Free_To_Read'))::bigint AS open
        FROM vendor_totals
        WHERE access_method <> 'TDM' AND metric = ANY(%(metrics)s) AND month >= %(start)s AND month < %(end)s
            AND (%(platforms)s::text[] IS NULL
                OR report = ANY(ARRAY(SELECT id FROM vendor_reports WHERE platform = ANY(%(platforms)s))))
        GROUP BY report, month, metric
    ) AS sums USING (report, month, metric)
    WHERE level = ANY(%(levels)s) AND metric = ANY(%(metrics)s) AND month >= %(start)s AND month < %(end)s
        AND (%(platforms)s::text[] IS NULL OR platform = ANY(%(platforms)s))
    GROUP BY report, level, metric
) AS chosen
JOIN vendor_reports ON id = report
ORDER BY access_types <> '{}' AND NOT 'Controlled' = ANY(access_types)
