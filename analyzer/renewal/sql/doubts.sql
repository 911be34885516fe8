-- One row per reason why use might not have shown, with the places of the titles that it applies to.
WITH {tracing},
described AS (
    SELECT place, asked.platform, asked.is_book, coalesce(holdings.print_id, first_id) AS print_id,
        coalesce(holdings.online_id, second_id) AS online_id, title_id, url_id_kind, has_url_issn
    FROM unnest(
        string_to_array(%(platforms)s, E'\n'), string_to_array(%(are_books)s, E'\n')::boolean[],
        string_to_array(%(first_ids)s, E'\n', ''), string_to_array(%(second_ids)s, E'\n', ''),
        string_to_array(%(holdings)s, E'\n', '')::integer[]
    ) WITH ORDINALITY AS asked (platform, is_book, first_id, second_id, holding, place)
    LEFT JOIN holdings ON id = holding
)
SELECT doubt, array_agg(place)
FROM (SELECT place, {doubt} AS doubt FROM described LEFT JOIN tracing USING (platform) OFFSET 0) AS judged
WHERE doubt IS NOT NULL
GROUP BY doubt
