-- Rows that belong to no record, and records that belong to no chain.
SELECT DISTINCT ON (project_id) id, 'Record ' || id || ' is of ' || project_id || ', whose head is missing.' AS fault
FROM node WHERE NOT EXISTS (SELECT FROM project WHERE project.id = node.project_id)
UNION ALL
SELECT DISTINCT id, 'Record ' || id || ' is missing, though the table ' || place || ' has rows of it.'
FROM (
    SELECT record_id AS id, 'link' AS place FROM link
    UNION ALL SELECT node_id, 'payload' FROM payload
    UNION ALL SELECT node_id, 'block' FROM block
    UNION ALL SELECT id, 'decision' FROM decision
) owned
WHERE NOT EXISTS (SELECT FROM node WHERE node.id = owned.id)
