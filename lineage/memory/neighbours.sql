-- The mappings whose sources stand next to some texts in one order of spelling, walking one way.
-- Each step takes the next distinct spelling from the index, so repeats of one mapping cannot crowd out the others.
WITH RECURSIVE neighbour (shelf, spelled, step, source, mapped) AS (
    SELECT shelf, {asked}, 0, CAST(NULL AS text), CAST(NULL AS text)
    FROM unnest(CAST(:shelves AS text[])) AS shelf, unnest(CAST(:sources AS text[])) AS asked
    UNION
    SELECT shelf, following.spelled, step + 1, following.source, following.target
    FROM neighbour, LATERAL (
        SELECT {spelling} AS spelled, {source} AS source, target FROM decision
        WHERE {hinting} AND {shelf} = shelf AND {topic} = :topic AND {spelling} {beyond} neighbour.spelled
        ORDER BY 1 {direction} LIMIT 1
    ) AS following
    WHERE step < :steps
)
SELECT source, mapped FROM neighbour WHERE step > 0
