-- What the view pg_temp.checked uses and may not, read from Postgres's own tree of it. Names are resolved there, so no
-- spelling hides one. pg_depend would be neater, but it leaves out everything that is built in.
WITH used AS (
    SELECT found[1] = 'relid' AS is_table, found[2]::oid AS id
    FROM pg_rewrite, regexp_matches(ev_action::text, ':(relid|funcid|aggfnoid|winfnoid|opfuncid) (\d+)', 'g') found
    WHERE ev_class = 'pg_temp.checked'::regclass
)
SELECT 'read ' || relname
FROM used JOIN pg_class ON pg_class.oid = id
WHERE is_table AND relnamespace <> pg_my_temp_schema()
UNION
SELECT 'call ' || proname || '()'
FROM used JOIN pg_proc ON pg_proc.oid = id
WHERE NOT is_table AND NOT (
    pronamespace = 'pg_catalog'::regnamespace AND (
        proname = ANY (%(allowed)s) OR id IN (SELECT castfunc FROM pg_cast UNION SELECT oprcode::oid FROM pg_operator)
    )
)
ORDER BY 1
