-- One row per subscribed title of some platforms, with all of its keys. A former title's are its successor's.
SELECT id, platform, title, CASE WHEN is_book THEN 'Book' ELSE 'Journal' END, is_free,
    concat_ws(' ', CASE WHEN length(print_id) = 9 THEN print_id END, string_agg(key, ' ') FILTER (WHERE kind = 'issn')),
    coalesce(string_agg(key, ' ') FILTER (WHERE kind = 'isbn' AND length(key) = 13), ''),
    string_agg(key, E'\n') FILTER (WHERE kind IN ('id', 'vendor_id')),
    string_agg(key, ' ') FILTER (WHERE kind = 'name')
FROM holdings LEFT JOIN holding_keys ON holding = id
WHERE platform = ANY(%s) AND has_full_text AND NOT is_former
GROUP BY id
