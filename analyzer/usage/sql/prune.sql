-- Only these hold anything of a visitor. The labels that were settled from them stay.
DELETE FROM group_members WHERE period < (SELECT %(before)s AT TIME ZONE local_zone());
UPDATE item_blocks SET people = NULL WHERE period < (SELECT %(before)s AT TIME ZONE local_zone()) AND people IS NOT NULL;
