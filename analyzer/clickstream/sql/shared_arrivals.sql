-- One row per campaign or referrer that enough of a group's visitors came by.
SELECT {names}
FROM (SELECT {key} AS key, visitor FROM sessions JOIN profiles ON profiles.id = profile_id WHERE {where}) AS came
JOIN {dimension} ON id = key
GROUP BY {names}
HAVING count(DISTINCT visitor) >= {least}
