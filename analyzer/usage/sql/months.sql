-- Adds `changes` to one month: rows of item_hours that came, and, negated, those that went.
SET LOCAL enable_hashagg = off;  -- most items come once, and must be sorted for the index anyway
INSERT INTO item_months AS total
SELECT %(month)s, item_key, max(title), sum(investigations), sum(unique_investigations), sum(requests),
    sum(unique_requests), sum(denials), platform, min(item)
FROM {changes}
WHERE item IS NOT NULL
GROUP BY platform, item_key
ORDER BY platform, item_key
{add_to_items};
RESET enable_hashagg;

INSERT INTO title_months AS total
SELECT %(month)s, title, sum(investigations), sum(unique_investigations), sum(requests), sum(unique_requests),
    sum(denials), sum(unique_title_investigations), sum(unique_title_requests), min(platform), group_name, source
FROM {changes}
WHERE title IS NOT NULL
GROUP BY title, source, ROLLUP (group_name)
ORDER BY group_name, title, source
{add_to_titles};
