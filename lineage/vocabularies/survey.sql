-- A file that is cut at the end of a line shows only in what the other rows then lack.
WITH
    mapping AS NOT MATERIALIZED (SELECT * FROM staged_relations WHERE relation = 'Maps to'),
    reverse AS NOT MATERIALIZED (SELECT * FROM staged_relations WHERE relation = 'Mapped from')
SELECT
    count(*),
    count(*) - count(DISTINCT id),
    (SELECT count(*) FROM mapping),
    (SELECT count(*) FROM mapping) - (
        SELECT count(*) FROM mapping
        WHERE term IN (SELECT id FROM staged_terms) AND target IN (SELECT id FROM staged_terms)
    ),
    (
        SELECT count(*) FROM mapping FULL JOIN reverse ON mapping.term = reverse.target AND mapping.target = reverse.term
        WHERE (mapping.term IS NULL OR reverse.term IS NULL) AND EXISTS (SELECT FROM reverse)
    )
FROM staged_terms
