-- Adds `net_changes` to one period of title_months or title_quarters.
INSERT INTO {table} AS total (period, platform, title, source, {metrics})
SELECT %(period)s, platform, title, source, {metrics}
FROM net_changes
ORDER BY platform, title, source
ON CONFLICT (period, platform, title, source) DO UPDATE SET {added};

-- A row whose use is all gone would still name what a forgotten reader read.
DELETE FROM {table} WHERE period = %(period)s AND 0 = ALL(ARRAY[{metrics}]);
