-- The records of some projects whose links break a rule of PROV-CONSTRAINTS, oldest first.
WITH RECURSIVE
edge AS NOT MATERIALIZED (
    SELECT link.*, record.project_id, record.seq, record.time
    FROM link JOIN node record ON record.id = link.record_id
    WHERE record.project_id = ANY (CAST(:projects AS text[]))
),
rule (relation, subject_kind, object_kind) AS (
    SELECT * FROM unnest(CAST(:relations AS text[]), CAST(:subject_kinds AS text[]), CAST(:object_kinds AS text[]))
),
-- A cycle cannot lead to older records all the way round, so only the few other derivations start a walk.
walk (record_id, origin, id) AS (
    SELECT edge.record_id, edge.subject, edge.object
    FROM edge
    JOIN node derived ON derived.id = edge.subject
    JOIN node source ON source.id = edge.object
    WHERE edge.relation IN ('wasDerivedFrom', 'wasRevisionOf')
        AND (source.time, source.project_id, source.seq) >= (derived.time, derived.project_id, derived.seq)
    UNION
    SELECT walk.record_id, walk.origin, link.object
    FROM walk JOIN link ON link.subject = walk.id AND link.relation IN ('wasDerivedFrom', 'wasRevisionOf')
),
broken (record_id, fault) AS (
    SELECT edge.record_id, CASE
        WHEN subject.id IS NULL THEN 'refers to ' || edge.subject || ', which is missing'
        WHEN object.id IS NULL THEN 'refers to ' || edge.object || ', which is missing'
        WHEN rule.relation IS NULL THEN 'has a relation that is not in the vocabulary'
        WHEN (subject.kind, object.kind) <> (rule.subject_kind, rule.object_kind)
            THEN 'joins an ' || subject.kind || ' to an ' || object.kind || ' by ' || edge.relation
        -- Records that were appended together share their time, and may refer to each other either way.
        WHEN object.project_id = edge.project_id AND object.seq > edge.seq AND object.time <> edge.time
            THEN 'refers to ' || edge.object || ', which came later'
    END
    FROM edge
    LEFT JOIN node subject ON subject.id = edge.subject
    LEFT JOIN node object ON object.id = edge.object
    LEFT JOIN rule ON rule.relation = edge.relation
    UNION ALL
    SELECT (array_agg(record_id ORDER BY time DESC, seq DESC))[1], 'gives ' || subject || ' a second generation'
    FROM edge WHERE relation = 'wasGeneratedBy'
    GROUP BY subject HAVING count(*) > 1
    UNION ALL
    SELECT usage.record_id, 'used ' || usage.object || ' after it was invalidated'
    FROM edge ending
    JOIN edge usage ON usage.object = ending.subject AND usage.relation = 'used'
    WHERE ending.relation = 'wasInvalidatedBy'
        AND usage.project_id = ending.project_id AND usage.seq > ending.seq AND usage.time <> ending.time
    UNION ALL
    SELECT record_id, 'makes ' || origin || ' derive from itself' FROM walk WHERE id = origin
)
SELECT DISTINCT node.id, node.seq, node.time, project.name AS project, broken.fault
FROM broken
JOIN node ON node.id = broken.record_id
JOIN project ON project.id = node.project_id
WHERE broken.fault IS NOT NULL
ORDER BY node.time, node.seq
