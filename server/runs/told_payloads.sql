-- Of some nodes' payloads, what a story quotes: reasons, statements, and a matcher's offers for some columns or values.
SELECT node_id, CASE
    WHEN node_id LIKE 'result-%' THEN jsonb_build_object('matches', jsonb_path_query_array(
        body, '$.matches[*] ? (@.source == $sources[*])', jsonb_build_object('sources', CAST(:sources AS text[]))
    ), 'match', body -> 'match')
    ELSE jsonb_strip_nulls(jsonb_build_object('why', body -> 'why', 'statement', body -> 'statement'))
END AS told
FROM payload
WHERE node_id = ANY (CAST(:ids AS text[]))
