-- One row per page, or per branch of the tree. The arrays are the tallies of view_columns.
SELECT name, {page} AS page, sum(views)::bigint, sum(entries)::bigint, sum(exits)::bigint,
    sum(exits) / sum(views)::float, sum(bounces) / nullif(sum(entries), 0)::float,
    sum(seconds) / nullif(sum(timed), 0)::float
FROM unnest(
    %(ids)s::integer[], %(views)s::bigint[], %(entries)s::bigint[], %(exits)s::bigint[],
    %(bounces)s::bigint[], %(timed)s::bigint[], %(seconds)s::bigint[]
) AS tally (page_id, views, entries, exits, bounces, timed, seconds)
JOIN pages ON pages.id = page_id
JOIN sites ON sites.id = site_id
GROUP BY name, page
ORDER BY sum({order}) DESC, page, name
LIMIT %(top)s
