-- They are emptied and not dropped, since a dropped table keeps its lock until the transaction ends.
CREATE TEMPORARY TABLE IF NOT EXISTS parsed (doi text COLLATE "C", stem text COLLATE "C", certain boolean) ON COMMIT DROP;
CREATE TEMPORARY TABLE IF NOT EXISTS stemmed (doi text COLLATE "C", doi_stem text COLLATE "C") ON COMMIT DROP;
TRUNCATE parsed, stemmed;
