-- For each word, domain and length of name, the terms that have it, the standard ones first. A whole name has length 0.
INSERT INTO term_word (source, word, length, domain, total, terms)
SELECT :source, word, length, domain, count(*), (array_agg(id))[1 : :most]
FROM (
    SELECT word, CASE WHEN place = 1 THEN 0 ELSE cardinality(words) END AS length, left(domain, 200) AS domain, id
    FROM staged_terms
    JOIN (SELECT term AS id, key, string_to_array(words, ' ') AS words FROM staged_names WHERE key <> '') named USING (id),
    unnest(key || words) WITH ORDINALITY AS each (word, place)
    ORDER BY 1, 2, 3, standard DESC, id
) postings
GROUP BY word, length, domain
