-- One row per live collector: how it last stood, and what it lost in the day before that.
SELECT
    collector,
    last_seen < now() - %(overdue)s AS overdue,
    interfaces,
    last_seen AT TIME ZONE %(zone)s,
    last_packet AT TIME ZONE %(zone)s,
    last_record AT TIME ZONE %(zone)s,
    day.packets, day.dropped, day.mirror_loss, day.lost_records,
    flows, backlog_files, backlog_bytes, waiting_records
FROM collectors, LATERAL (
    SELECT
        sum(packets) AS packets,
        sum(kernel_drops + interface_drops) AS dropped,
        sum(missed_bytes) / nullif(sum(acknowledged_bytes), 0) AS mirror_loss,
        sum(lost_records) AS lost_records
    FROM collector_hours AS hours
    WHERE hours.collector = collectors.collector AND hour > last_seen - interval '24 hours'
) AS day
ORDER BY collector
