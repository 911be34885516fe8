-- One row per counted search in the spans at hand, with its words as typed.
CREATE TEMPORARY TABLE found_searches AS
WITH moves AS (
    -- What decides where a search led: the next search, or the opening of an item.
    SELECT time, id, visitor, template_set, platform, source, group_name, count, query,
        coalesce(cookie, visitor) AS browser,
        template_set = 'site' AS own_site,
        action = 'search' AS is_search
    FROM events
    WHERE ({within_reach}) AND NOT robot AND coalesce(method, '') NOT IN ('HEAD', 'OPTIONS') AND CASE action
        WHEN 'search' THEN NOT page_turn AND coalesce(status, 200) IN (200, 304)
        WHEN 'page' THEN coalesce(status, 200) < 400 AND coalesce(step, 'product') IN ('product', 'favourite', 'cart')
        ELSE coalesce(status, 200) < 400 AND action IN ('abstract', 'fulltext')
    END
),
followed AS (
    -- Logs give whole seconds; within one, the search came first.
    SELECT *, lead(CASE WHEN NOT is_search THEN time END)
        OVER (PARTITION BY browser, own_site ORDER BY time, is_search DESC, id) AS opened
    FROM moves
)
SELECT time, visitor, template_set, platform, source,
    coalesce(group_name, '') AS group_name, false AS referred, count,
    left(coalesce(query, ''), {longest_query}) AS query,
    -- Nothing shows where a total led, or a search engine's results.
    visitor IS NOT NULL AND template_set <> 'search'
        AND (opened IS NULL OR opened > time + interval '30 minutes') AS led_nowhere
FROM followed
WHERE is_search AND ({within});

INSERT INTO found_searches
SELECT time, visitor, template_set, platform, source, coalesce(group_name, ''), true, count,
    left(referrer_query, {longest_query}), false
FROM events
WHERE ({within_site}) AND referrer_query <> '' AND is_page_view(template_set, action, robot, method, status)
    AND NOT starts_with(coalesce(rule, ''), 'event/');

ANALYZE found_searches (template_set, platform, group_name, query);
