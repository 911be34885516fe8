-- One row: a line of the library's cost spreadsheet, for one fiscal year.
CREATE TABLE costs (
    file text NOT NULL,
    first_day date NOT NULL,  -- of the fiscal year
    name text NOT NULL,  -- the platform as the file spells it
    platform text,  -- null where no platform goes by that name
    title text,
    title_keys text[] NOT NULL,  -- its ISSNs or ISBNs; empty unless the line pays for one title
    amount numeric NOT NULL,
    currency text NOT NULL  -- empty where the file does not say
);
