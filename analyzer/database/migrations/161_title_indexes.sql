-- Statistics know nothing of the latest months, so the planner may expect one used title where there are thousands.
-- With no index to look each up in, it would then read the whole of these tables for each.
CREATE INDEX ON title_keys (title);
CREATE INDEX ON title_holdings (title);
