-- Each term with its synonyms and mappings, in the order of the index on codes.
INSERT INTO term (source, id, vocabulary, code, name, domain, standard, retired, synonyms, maps_to, maps_to_value)
SELECT
    :source, id, vocabulary, left(code, 200), name, left(domain, 200), standard, retired,
    coalesce(array_remove(synonyms, name), '{}'), coalesce(maps_to, '{}'), coalesce(maps_to_value, '{}')
FROM staged_terms
LEFT JOIN (
    SELECT term AS id, array_agg(DISTINCT name) AS synonyms FROM staged_names WHERE synonym GROUP BY term
) named USING (id)
LEFT JOIN (
    SELECT
        term AS id,
        array_agg(DISTINCT target) FILTER (WHERE relation = 'Maps to') AS maps_to,
        array_agg(DISTINCT target) FILTER (WHERE relation = 'Maps to value') AS maps_to_value
    FROM staged_relations WHERE relation <> 'Mapped from' GROUP BY term
) mapped USING (id)
ORDER BY code COLLATE "C"
