-- All that a question can name in some projects, by its kind.
WITH own AS (SELECT * FROM decision WHERE project_id = ANY (CAST(:projects AS text[])))
SELECT kind, name FROM (
    SELECT named.kind, named.name
    FROM (SELECT DISTINCT kind, "column", attribute, value, target, author, "by" FROM own) own, LATERAL (VALUES
        ('column', "column"),
        ('attribute', attribute),
        ('value', CASE WHEN own.kind = 'value' THEN value END),
        ('target', CASE WHEN own.kind = 'value' THEN target END),
        (CASE WHEN "by" = 'user' THEN 'person' ELSE 'software' END, author)
    ) AS named (kind, name)
    UNION
    SELECT 'decision', id FROM own WHERE id = ANY (CAST(:ids AS text[]))
    UNION
    SELECT CASE WHEN type IN ('primitive', 'model') THEN 'software' ELSE type END,
        CASE type WHEN 'run' THEN id ELSE attributes ->> 'name' END
    FROM node
    WHERE project_id = ANY (CAST(:projects AS text[]))
        AND type IN ('project', 'dataset', 'run', 'person', 'primitive', 'model')
    UNION
    SELECT 'standard', standard.attributes ->> 'name'
    FROM node run JOIN node standard ON standard.id = run.attributes ->> 'standard_id'
    WHERE run.project_id = ANY (CAST(:projects AS text[])) AND run.type = 'run'
) found
WHERE name <> ''
ORDER BY kind, name
