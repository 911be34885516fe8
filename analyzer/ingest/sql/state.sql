SELECT local_zone(),
    (SELECT count(DISTINCT digest) FROM spool_files),
    (SELECT max(loaded) FROM spool_files) AT TIME ZONE local_zone(),
    (SELECT string_agg(fingerprint, ', ' ORDER BY accepted) FROM accepted_keys),
    (pruned_before() AT TIME ZONE local_zone())::date,
    EXISTS (SELECT FROM stale_slots)
