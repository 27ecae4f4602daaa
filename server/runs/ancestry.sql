-- The entities that some entities came from, with those themselves.
-- UNION, not UNION ALL: a node that is reached twice, as in a diamond, is walked once.
-- A dataset or an output ends the walk: what lies behind it is another version, or a whole run.
-- The walk may enter the system project and come back, but never reaches a third: a library shows nothing of its source.
WITH RECURSIVE ancestor (id, type, home) AS (
    SELECT id, type, project_id FROM node WHERE id = ANY (CAST(:ids AS text[]))
    UNION
    SELECT cause.id, cause.type, ancestor.home
    FROM ancestor
    JOIN link ON link.subject = ancestor.id AND link.relation IN ('wasDerivedFrom', 'wasRevisionOf')
    JOIN node AS cause ON cause.id = link.object
    WHERE ancestor.type NOT IN ('dataset', 'output')
      AND cause.project_id IN (ancestor.home, (SELECT id FROM project WHERE name = 'system'))
)
SELECT DISTINCT id FROM ancestor
