-- One row per month, group and source: its titles, added up from item_blocks. A month has all of its rows or none.
CREATE TABLE group_titles (
    period     timestamp NOT NULL,
    group_name text COLLATE "C" NOT NULL,
    source     text COLLATE "C" NOT NULL,
    titles     bytea NOT NULL,  -- as in item_blocks
    sums       bytea NOT NULL,  -- for each metric of item_uses in turn, a big-endian 32-bit integer for each title
    PRIMARY KEY (period, group_name, source)
);
ALTER TABLE group_titles ALTER titles SET STORAGE EXTERNAL;
