-- What one month's titles gain, and, negated, what they lose. A gain has the title's identifiers.
CREATE TEMPORARY TABLE title_changes (LIKE title_months, title_id text COLLATE "C", issn text COLLATE "C",
    isbn text COLLATE "C", doi_stem text COLLATE "C");
ALTER TABLE title_changes DROP period;
