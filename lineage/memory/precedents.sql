-- The first and the last decision of each variant of an answer, for some questions on some shelves.
-- The recursion hops through the index from one variant to the next, so a thousand answers that agree cost what two do.
WITH RECURSIVE variant (shelf, question, digest) AS (
    SELECT shelf, question, ''
    FROM unnest(CAST({shelves} AS text[])) AS shelf, unnest(CAST(:keys AS text[])) AS question
    UNION ALL
    SELECT shelf, question, following.digest
    FROM variant, LATERAL (
        SELECT {variant} AS digest FROM decision
        WHERE {remembered} AND {shelf} = shelf AND key = question AND {variant} > variant.digest
        ORDER BY 1 LIMIT 1
    ) AS following
)
SELECT witness.id
FROM variant, LATERAL (
    (
        SELECT id FROM decision WHERE {remembered} AND {shelf} = shelf AND key = question AND {variant} = digest
        ORDER BY {moment}, seq LIMIT 1
    ) UNION ALL (
        SELECT id FROM decision WHERE {remembered} AND {shelf} = shelf AND key = question AND {variant} = digest
        ORDER BY {moment} DESC, seq DESC LIMIT 1
    )
) AS witness
WHERE digest <> ''
