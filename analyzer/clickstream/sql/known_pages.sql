SELECT string_agg(wanted, '?') AS paths, string_agg(int4send(id), '') AS ids
FROM string_to_table(%(paths)s, '?') AS wanted,
    LATERAL (SELECT id FROM pages WHERE path = wanted AND site_id = %(site_id)s LIMIT 1) AS found
