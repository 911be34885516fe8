-- Makes room for counting some hours again. No block has both such hours and others.
INSERT INTO title_changes (title, source, platform, {metrics})
SELECT title, source, platform, {negated_sums}
FROM item_uses
WHERE {blocks} AND title IS NOT NULL
GROUP BY title, source, platform;

DELETE FROM item_blocks WHERE {hours};
DELETE FROM group_titles WHERE period = %(month)s;
DELETE FROM group_members WHERE {hours};
DELETE FROM database_hours WHERE {hours};
-- The test of `breakdown` is always true. It is there because the index starts with that column.
DELETE FROM platform_hours WHERE breakdown = ANY(enum_range(NULL::breakdown)) AND {hours};
