-- How many seconds the local clock is ahead of UTC at each of these moments, which are in seconds from 2000.
SELECT string_agg(
    int4send(extract(epoch FROM (moment AT TIME ZONE (SELECT local_zone())) - (moment AT TIME ZONE 'UTC'))::integer),
    '' ORDER BY moment
)
FROM (SELECT timestamptz '2000-01-01Z' + unnest(%s::bigint[]) * interval '1 second' AS moment) AS moments
