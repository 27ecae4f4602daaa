-- Some decisions, and all that reused them through any number of steps, whether or not they still stand.
-- LATERAL with OFFSET 0 holds each step to the index, however many reuses a popular precedent makes the planner expect.
WITH RECURSIVE affected (id, project_id, run, kind, dataset, "column", attribute, time, seq) AS (
    SELECT id, project_id, run, kind, dataset, "column", attribute, time, seq
    FROM decision WHERE id = ANY (CAST(:ids AS text[]))
    UNION
    SELECT reuse.*
    FROM affected
    CROSS JOIN LATERAL (
        SELECT id, project_id, run, kind, dataset, "column", attribute, time, seq
        FROM decision WHERE reused = affected.id OFFSET 0
    ) AS reuse
)
SELECT id, run, kind, dataset, "column", attribute
FROM affected
WHERE project_id = ANY (CAST(:projects AS text[])) OR id = ANY (CAST(:ids AS text[]))
ORDER BY time, seq
