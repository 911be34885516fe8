-- Counts the errors, robots and background requests of these days.

DELETE FROM daily_errors WHERE day = ANY(%(days)s);
DELETE FROM daily_robots WHERE day = ANY(%(days)s);
DELETE FROM daily_background WHERE day = ANY(%(days)s);

CREATE TEMPORARY TABLE other_requests AS
SELECT (events.time AT TIME ZONE %(zone)s)::date AS day, platform, page_path(url) AS path, status, bytes,
    coalesce(left(referrer, 500), '') AS referrer, robot_name, robot_kind,
    robot OR reason IS NOT DISTINCT FROM 'no user agent' AS by_robot,
    CASE WHEN is_site_request(events) AND coalesce(status, 200) IN (200, 201, 202, 203, 304)
        THEN coalesce(reason, background_reason(events))
    END AS reason
FROM (SELECT * FROM events WHERE {within}) AS events
LEFT JOIN (SELECT event_id, reason FROM set_aside WHERE {within}) AS verdicts ON event_id = id
WHERE template_set = 'site' AND action NOT IN ('visit', 'ignored') AND source <> 'analytics'
    AND (robot OR status >= 400 OR reason IS NOT NULL OR background_reason(events) IS NOT NULL);

-- 401, 403 and the like are the site's answer, and not an error.
INSERT INTO daily_errors (day, site_id, status, path, referrer, requests, robot_requests)
SELECT day, sites.id, status, path, referrer, count(*) FILTER (WHERE NOT by_robot), count(*) FILTER (WHERE by_robot)
FROM other_requests JOIN sites ON name = platform
WHERE status IN (404, 410) OR status BETWEEN 500 AND 599
GROUP BY day, sites.id, status, path, referrer;

INSERT INTO daily_robots (day, site_id, kind, name, requests, bytes)
SELECT day, sites.id, coalesce(robot_kind, 'other'), coalesce(robot_name, ''), count(*), sum(bytes)
FROM other_requests JOIN sites ON name = platform
WHERE by_robot
GROUP BY 1, 2, 3, 4;

INSERT INTO daily_background (day, site_id, reason, path, requests)
SELECT day, sites.id, reason, regexp_replace(path, '(?<!%%|%%[0-9A-Fa-f])([0-9a-f]{{7,}}|[0-9]+)', '#', 'g'), sum(requests)
FROM (
    SELECT day, platform, reason, path, count(*) AS requests
    FROM other_requests WHERE reason IS NOT NULL AND NOT by_robot
    GROUP BY day, platform, reason, path
) AS by_path
JOIN sites ON name = platform
GROUP BY 1, 2, 3, 4;

DROP TABLE other_requests;
