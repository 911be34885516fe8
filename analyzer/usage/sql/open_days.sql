-- Takes some days out of platform_cells. The table `cells` starts with their hours that are not counted again.
CREATE TEMPORARY TABLE IF NOT EXISTS cells ON COMMIT DROP AS
SELECT period, {metrics}, platform, group_name, source FROM platform_hours LIMIT 0;
TRUNCATE cells;

INSERT INTO cells (period, {metrics}, platform, group_name, source)
SELECT * FROM (
    SELECT hour AS period, {metrics}, platform, group_name, source FROM platform_group_hours WHERE {partial_days}
) AS stored
WHERE NOT {hours};

DELETE FROM platform_cells WHERE {days};
