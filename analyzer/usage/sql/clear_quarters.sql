-- After the months from `since` on have gone, the quarter that it lies in keeps those before.
DELETE FROM title_quarters WHERE period >= date_trunc('quarter', %(since)s AT TIME ZONE local_zone());

INSERT INTO title_quarters (period, platform, title, source, {metrics})
SELECT date_trunc('quarter', period), platform, title, source, {sums}
FROM title_months
WHERE period >= date_trunc('quarter', %(since)s AT TIME ZONE local_zone())
GROUP BY 1, platform, title, source;
