MERGE INTO sites
USING (SELECT %(site)s::text AS site, %(hosts)s::text[] AS hosts) AS seen ON name = site
WHEN NOT MATCHED THEN INSERT (name, hosts) VALUES (site, seen.hosts)
WHEN MATCHED AND NOT sites.hosts @> seen.hosts THEN
    UPDATE SET hosts = ARRAY(SELECT DISTINCT unnest(sites.hosts || seen.hosts) ORDER BY 1)
