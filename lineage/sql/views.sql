-- The columns of the record's views.
-- A view with no column named project cannot be limited to the asker's projects, and so is never offered.
SELECT view.relnamespace::regnamespace::text AS schema, view.relname AS view,
    coalesce(obj_description(view.oid, 'pg_class'), '') AS view_comment,
    field.attname AS name, format_type(field.atttypid, field.atttypmod) AS type,
    coalesce(col_description(view.oid, field.attnum), '') AS comment
FROM pg_class view
JOIN pg_attribute field ON field.attrelid = view.oid AND field.attnum > 0
WHERE view.relkind = 'v'
    AND view.relnamespace = (
        SELECT relnamespace FROM pg_class
        WHERE oid = to_regclass('harmolog_views.decisions')
    )
    AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = view.oid AND attname = 'project')
ORDER BY view.relname, field.attnum
