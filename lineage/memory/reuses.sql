-- Every decision that reused one of some decisions, through any number of steps.
WITH RECURSIVE reuse (id) AS (
    SELECT id FROM decision WHERE reused = ANY (CAST(:ids AS text[]))
    UNION
    SELECT decision.id FROM reuse JOIN decision ON decision.reused = reuse.id
)
SELECT id FROM reuse JOIN decision USING (id) WHERE standing <> 'retracted'
