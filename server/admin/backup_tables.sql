-- Harmolog's lasting tables, each with its stored columns and the tables that it refers to.
SELECT
    own.relname::text AS name,
    ARRAY(
        SELECT attname::text FROM pg_attribute
        WHERE attrelid = own.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
        ORDER BY attnum
    ) AS columns,
    ARRAY(
        SELECT other.relname::text FROM pg_constraint JOIN pg_class other ON other.oid = confrelid
        WHERE conrelid = own.oid AND contype = 'f'
    ) AS referred
FROM pg_class own
WHERE own.relnamespace = 'harmolog'::regnamespace AND own.relkind = 'r' AND own.relpersistence = 'p'
ORDER BY name
