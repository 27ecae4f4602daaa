-- For each of some decisions, the current decisions of runs that reuse it, through any number of steps.
WITH RECURSIVE reuse (root, id) AS (
    SELECT reused, id FROM decision WHERE reused = ANY (CAST(:ids AS text[]))
    UNION
    SELECT root, decision.id FROM reuse JOIN decision ON decision.reused = reuse.id
)
SELECT root, project_id, run, dataset, "column", id
FROM reuse JOIN decision USING (id)
WHERE standing = 'current' AND run IS NOT NULL
ORDER BY time DESC, seq DESC
