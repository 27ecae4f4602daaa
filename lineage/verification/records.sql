-- A project's records in the order of its chain, each with its links and its payload.
-- Times and JSON come as text, so that a value which Python cannot hold spoils one record and not the whole read.
SELECT
    node.id, node.project_id, node.seq, node.kind, node.type, node.run_id, node.actor, node.actor_known,
    node.payload_digest, node.canonical, node.previous, node.hash,
    CAST(node.time AS text) AS time,
    CAST(node.attributes AS text) AS attributes,
    (
        SELECT json_agg(json_build_array(position, subject, relation, object, role) ORDER BY position)
        FROM link WHERE link.record_id = node.id
    ) AS links,
    payload.salt, payload.about, CAST(payload.body AS text) AS body
FROM node
LEFT JOIN payload ON payload.node_id = node.id
WHERE node.project_id = :project
ORDER BY node.seq, node.id
