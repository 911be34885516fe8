-- The same answers in half the time: left() counts characters, which only a long text needs.
CREATE OR REPLACE FUNCTION page_path(url text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(nullif(
    CASE WHEN octet_length(url) <= 500 THEN split_part(url, '?', 1) ELSE left(split_part(url, '?', 1), 500) END, ''
), '/');

CREATE OR REPLACE FUNCTION referrer_path(referrer text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN octet_length(referrer) <= 500 THEN substr(referrer, nullif(strpos(referrer, '/'), 0))
    ELSE left(substr(referrer, nullif(strpos(referrer, '/'), 0)), 500) END;
