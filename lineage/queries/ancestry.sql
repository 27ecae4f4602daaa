-- The entities that some entities came from, with those themselves.
-- UNION, not UNION ALL: a node that is reached twice, as in a diamond, is walked once.
-- A dataset ends the walk: what lies behind it is another version, or another run.
WITH RECURSIVE ancestor (id) AS (
    SELECT unnest(CAST(:ids AS text[]))
    UNION
    SELECT link.object
    FROM ancestor
    JOIN node ON node.id = ancestor.id AND node.type <> 'dataset'
    JOIN link ON link.subject = ancestor.id AND link.relation IN ('wasDerivedFrom', 'wasRevisionOf')
)
SELECT id FROM ancestor
