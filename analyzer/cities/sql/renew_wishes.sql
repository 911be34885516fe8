-- Copies a span's travel searches again, and notes whose they were and are.
WITH gone AS (
    DELETE FROM travel_wishes WHERE time >= %(start)s AND time < %(end)s RETURNING visitor
),
added AS (
    INSERT INTO travel_wishes (time, visitor, query)
    SELECT time, visitor, query FROM wishes
    WHERE template_set = 'travel' AND time >= %(start)s AND time < %(end)s
    RETURNING visitor
)
INSERT INTO changed_visitors SELECT visitor FROM gone UNION SELECT visitor FROM added;
