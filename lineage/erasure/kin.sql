-- The dataset versions, not yet erased, that have the bytes of some others or of an export of a run on them.
-- They are known by their hashes, so this reaches other projects, and goes on through any number of runs.
WITH RECURSIVE kin (sha256, same_file) AS (
    SELECT attributes ->> 'sha256', true FROM node WHERE id = ANY (CAST(:ids AS text[]))
    UNION
    SELECT export.attributes ->> 'sha256', false
    FROM kin
    JOIN node dataset ON dataset.type = 'dataset' AND dataset.attributes ->> 'sha256' = kin.sha256
    JOIN link ON link.object = dataset.id AND link.relation = 'used'
    JOIN node export ON export.run_id = link.subject AND export.type = 'export'
)
SELECT node.id, project.name AS project, node.attributes ->> 'name' AS name,
    CAST(node.attributes ->> 'version' AS integer) AS version, bool_or(kin.same_file) AS same_file
FROM kin
JOIN node ON node.type = 'dataset' AND node.attributes ->> 'sha256' = kin.sha256
JOIN payload ON payload.node_id = node.id
JOIN project ON project.id = node.project_id
WHERE node.id <> ALL (CAST(:ids AS text[])) AND project.id = ANY (CAST(:projects AS text[]))
GROUP BY node.id, project.name
ORDER BY node.time, node.seq
