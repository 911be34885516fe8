-- Adds the sites, pages and products that the hits name.

CREATE TEMPORARY TABLE named AS SELECT DISTINCT platform, host, path, product FROM hits;

MERGE INTO sites
USING (SELECT platform, array_agg(DISTINCT host) AS hosts FROM named GROUP BY platform) AS seen ON name = platform
WHEN NOT MATCHED THEN INSERT (name, hosts) VALUES (platform, seen.hosts)
WHEN MATCHED AND NOT sites.hosts @> seen.hosts THEN
    UPDATE SET hosts = ARRAY(SELECT DISTINCT unnest(sites.hosts || seen.hosts) ORDER BY 1);

-- One row per page of the hits, with its id if it has one already.
CREATE TEMPORARY TABLE hit_pages AS
SELECT platform, sites.id AS site_id, path,
    (SELECT id FROM pages WHERE pages.path = seen.path AND site_id = sites.id) AS page_id
FROM (SELECT DISTINCT platform, path FROM named) AS seen
JOIN sites ON name = platform;

WITH RECURSIVE lineage AS (
    SELECT site_id, path FROM hit_pages WHERE page_id IS NULL
    UNION
    SELECT site_id, parent_path(path) COLLATE "C" FROM lineage WHERE path <> '/'
),
added AS (
    INSERT INTO pages (site_id, path, parent)
    SELECT site_id, path, parent_path(path)
    FROM lineage
    WHERE (SELECT id FROM pages WHERE pages.path = lineage.path AND pages.site_id = lineage.site_id) IS NULL
    RETURNING site_id, path, id
)
INSERT INTO hit_pages SELECT name, site_id, path, added.id FROM added JOIN sites ON sites.id = site_id;

INSERT INTO products (site_id, code)
SELECT sites.id, product FROM named JOIN sites ON name = platform WHERE product IS NOT NULL
EXCEPT
SELECT site_id, code FROM products;
