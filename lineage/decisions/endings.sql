-- How and when each decision or question stopped being current. Retracted outranks revised, which outranks aside.
SELECT DISTINCT ON (id) id, standing, time, forgotten
FROM (
    SELECT link.subject AS id, 'retracted' AS standing, 3 AS rank, node.time,
        node.attributes @> '{"forgets": true}' AS forgotten
    FROM link JOIN node ON node.id = link.record_id
    WHERE link.relation = 'wasInvalidatedBy' AND node.type = 'retraction'
    UNION ALL
    SELECT link.object, 'revised', 2, node.time, false
    FROM link JOIN node ON node.id = link.record_id
    WHERE link.role = 'question' OR (link.relation = 'wasRevisionOf' AND node.type IN ('decision', 'question'))
    UNION ALL
    SELECT jsonb_array_elements_text(attributes -> 'set_aside'), 'aside', 1, time, false
    FROM node
    WHERE jsonb_typeof(attributes -> 'set_aside') = 'array'
) ending
ORDER BY id, rank DESC, time
