-- One row per day, platform and source: the finest totals. A row for each cell would take nine times the space.
-- Each cell is [hour of the day, group, [the metrics in the order of the view below]].
CREATE TABLE platform_cells (
    period   timestamp NOT NULL,
    platform text COLLATE "C" NOT NULL,
    source   text COLLATE "C" NOT NULL,
    cells    json NOT NULL,
    PRIMARY KEY (period, platform, source)
);

INSERT INTO platform_cells (period, platform, source, cells)
SELECT date_trunc('day', period), platform, source,
    json_agg(json_build_array(extract(hour FROM period), group_name, ARRAY[
        visits, searches, investigations, unique_investigations, requests, unique_requests, denials, unknown_status,
        redirected, encrypted_bytes, large_transfers, active_minutes
    ]))
FROM platform_group_hours
GROUP BY 1, platform, source;
DROP TABLE platform_group_hours;

-- One row per cell. `period` is the day's midnight, by which the index finds it.
CREATE VIEW platform_group_hours AS
SELECT period, period + (cell ->> 0)::integer * interval '1 hour' AS hour, platform,
    (cell ->> 1) COLLATE "C" AS group_name, source,
    (cell #>> '{2,0}')::integer AS visits,
    (cell #>> '{2,1}')::integer AS searches,
    (cell #>> '{2,2}')::integer AS investigations,
    (cell #>> '{2,3}')::integer AS unique_investigations,
    (cell #>> '{2,4}')::integer AS requests,
    (cell #>> '{2,5}')::integer AS unique_requests,
    (cell #>> '{2,6}')::integer AS denials,
    (cell #>> '{2,7}')::integer AS unknown_status,
    (cell #>> '{2,8}')::integer AS redirected,
    (cell #>> '{2,9}')::bigint AS encrypted_bytes,
    (cell #>> '{2,10}')::bigint AS large_transfers,
    (cell #>> '{2,11}')::bigint AS active_minutes
FROM platform_cells, json_array_elements(cells) AS cell;
