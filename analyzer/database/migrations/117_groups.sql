-- Which groups may be named, and what may be listed under one; analyzer/reports/groups.py has the rule.

-- One row per month and group that had visitors, for the 'platforms' and for the 'websites'.
-- `label` is all that may be shown: the group's own name, '(none)' for no group, or 'other'. A prune keeps it.
CREATE TABLE group_labels (
    audience   text NOT NULL,
    month      date NOT NULL,
    group_name text COLLATE "C" NOT NULL,
    label      text COLLATE "C" NOT NULL,
    PRIMARY KEY (audience, month, group_name)
);

-- One row per hour and group: who used the platforms, as packed 64-bit hashes. A prune deletes it.
CREATE TABLE group_members (
    period            timestamp NOT NULL,
    group_name        text COLLATE "C" NOT NULL,
    visitors          bytea NOT NULL,
    session_addresses bytea NOT NULL  -- of those who are known only by a session's id
);
CREATE INDEX ON group_members (period);

-- Who an event counts as, where people are counted. One person has many sessions, so those count by their address.
CREATE FUNCTION person(event events) RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE event.basis WHEN 'session' THEN event.client ELSE event.visitor END;

-- Enough of a person's hash to tell a few people apart. Nobody has 0.
CREATE FUNCTION person_tag(person bigint) RETURNS smallint LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce((person & 32767) % 32767 + 1, 0);

-- The tags of the people behind a row of totals. A prune sets them to null.
ALTER TABLE item_hours ADD COLUMN people bytea;
ALTER TABLE searches ADD COLUMN by_session boolean NOT NULL DEFAULT false, ADD COLUMN person_tag smallint NOT NULL DEFAULT 0;
ALTER TABLE search_columns ADD COLUMN people bytea;  -- an entry for each of query_ids
ALTER TABLE view_columns ADD COLUMN people bytea, ADD COLUMN product_people bytea;  -- for page_ids, and product_ids
ALTER TABLE search_columns ALTER people SET STORAGE EXTERNAL;
ALTER TABLE view_columns ALTER people SET STORAGE EXTERNAL, ALTER product_people SET STORAGE EXTERNAL;

-- The documented views show labels, and never a group's stored name.
CREATE OR REPLACE VIEW group_usage_by_month AS
SELECT date_trunc('month', period)::date AS month, coalesce(label, 'other') AS group_name,
    platform, source, sum(visits) AS visits, sum(searches) AS searches, sum(investigations) AS investigations,
    sum(unique_investigations) AS unique_investigations, sum(requests) AS requests,
    sum(unique_requests) AS unique_requests, sum(denials) AS denials, sum(unknown_status) AS unknown_status,
    sum(encrypted_bytes) AS encrypted_bytes, sum(large_transfers) AS large_transfers,
    sum(active_minutes) AS active_minutes
FROM platform_days AS days
LEFT JOIN group_labels AS labels
    ON audience = 'platforms' AND month = date_trunc('month', period) AND labels.group_name = days.group_name
WHERE breakdown = 'platform_and_group'
GROUP BY 1, 2, platform, source;

-- The label for a view that has always shown no group as empty text. What has no label had no visitor.
CREATE FUNCTION shown_group(group_name text, label text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN group_name = '' AND label IS DISTINCT FROM 'other' THEN '' ELSE coalesce(label, 'other') END;

-- As daily_totals, with the stored names. It is for the reports, which choose groups by month.
CREATE VIEW daily_facts AS
SELECT day, site_id, channel_id, promotion_id, group_name, sessions, bounces, conversions, page_views, seconds,
    0 AS orders, 0::numeric AS revenue, 0 AS currency_id
FROM daily_traffic
UNION ALL
SELECT day, site_id, channel_id, promotion_id, '', 0, 0, 0, 0::bigint, 0::bigint, is_first::integer, amount, currency_id
FROM order_lines;

CREATE OR REPLACE VIEW daily_totals AS
SELECT day, site_id, channel_id, promotion_id, shown_group(facts.group_name, label) AS group_name,
    sum(sessions)::integer AS sessions, sum(bounces)::integer AS bounces, sum(conversions)::integer AS conversions,
    sum(page_views)::bigint AS page_views, sum(seconds)::bigint AS seconds, sum(orders)::integer AS orders,
    sum(revenue) AS revenue, currency_id
FROM daily_facts AS facts
LEFT JOIN group_labels AS labels
    ON audience = 'websites' AND month = date_trunc('month', day::timestamp) AND labels.group_name = facts.group_name
GROUP BY day, site_id, channel_id, promotion_id, 5, currency_id;

CREATE OR REPLACE VIEW visitor_details AS
SELECT visitor, hex(visitor) AS pseudonym, shown_group(profiles.group_name, label) AS group_name, device, browser,
    first_seen
FROM visitors
JOIN profiles ON profiles.id = profile_id
LEFT JOIN group_labels AS labels ON audience = 'websites' AND labels.group_name = profiles.group_name
    AND month = date_trunc('month', first_seen AT TIME ZONE (SELECT local_zone()));

CREATE OR REPLACE VIEW visitor_searches AS
SELECT time, day, visitor, template_set, platform, referred,
    nullif(shown_group(search_scopes.group_name, label), '') AS group_name, query_id, queries.text AS query, led_nowhere
FROM searches
JOIN search_scopes ON search_scopes.id = scope_id
JOIN queries ON queries.id = query_id
LEFT JOIN group_labels AS labels ON audience = CASE template_set WHEN 'site' THEN 'websites' ELSE 'platforms' END
    AND month = date_trunc('month', day::timestamp) AND labels.group_name = search_scopes.group_name
WHERE visitor IS NOT NULL AND queries.text <> '';

-- For the cube: one row per profile and month, with its group's label and a small number for that.
CREATE VIEW profile_labels AS
SELECT profiles.id AS profile, month, label, dense_rank() OVER (ORDER BY label)::integer AS label_id
FROM profiles JOIN group_labels USING (group_name)
WHERE audience = 'websites';

-- Pruned months have no events to count people in. A group's samples, which a prune numbered from 1, tell how many
-- it had at least. For those in no group, so does the most sessions that one item or platform had in an hour.
-- Equal numbers in two groups are taken for one person, so a group is named only where that is surely safe.
INSERT INTO group_members (period, group_name, visitors, session_addresses)
WITH sizes AS (
    SELECT date_trunc('month', period) AS month, group_name, count(DISTINCT visitor) AS people
    FROM group_samples
    WHERE pruned IS NOT NULL
    GROUP BY month, group_name
    UNION ALL
    SELECT date_trunc('month', period) AS month, group_name, max(greatest(unique_investigations, visits))
    FROM item_hours
    WHERE period < (SELECT pruned_before() AT TIME ZONE local_zone())
    GROUP BY month, group_name
)
SELECT month, group_name, coalesce((SELECT string_agg(int8send(n), '') FROM generate_series(1, people) AS n), ''), ''
FROM sizes;

DROP TABLE group_samples;

-- These areas are cleared, which settles the pruned months, and then derived again.
INSERT INTO stale_slots (area, template_set, slot)
SELECT area, template_set, slot
FROM unnest(ARRAY['analyzer.usage.derive', 'analyzer.clickstream.derive', 'analyzer.terms.derive']) AS area,
    (SELECT DISTINCT template_set, date_bin('15 minutes', time, timestamptz '2000-01-01Z') FROM events
     UNION ALL
     SELECT '*', now() WHERE EXISTS (SELECT FROM events) OR EXISTS (SELECT FROM prunings)) AS slots (template_set, slot)
ON CONFLICT DO NOTHING;
