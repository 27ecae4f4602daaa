-- For each of some decisions, the current decisions of runs that reuse it, through any number of steps.
WITH RECURSIVE reuse (root, id) AS (
    SELECT root, root FROM unnest(CAST(:ids AS text[])) AS root
    UNION
    SELECT subject, object FROM link WHERE subject = ANY (CAST(:ids AS text[])) AND role = 'same'
    UNION
    SELECT root, decision.id FROM reuse JOIN decision ON decision.reused = reuse.id
)
SELECT root, project_id, run, dataset, "column", id
FROM reuse JOIN decision USING (id)
WHERE standing = 'current' AND run IS NOT NULL AND id <> root
ORDER BY time DESC, seq DESC
