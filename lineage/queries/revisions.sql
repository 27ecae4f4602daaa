-- Every word on one question of a run: the decisions and questions that took each other's place, in both directions.
WITH RECURSIVE word (id) AS (
    SELECT CAST(:id AS text)
    UNION
    SELECT decision.id
    FROM word
    CROSS JOIN LATERAL (
        SELECT object AS id FROM link
        WHERE subject = word.id AND (relation = 'wasRevisionOf' OR role = 'question')
        UNION ALL
        SELECT subject FROM link
        WHERE object = word.id AND (relation = 'wasRevisionOf' OR role = 'question')
    ) AS neighbour
    JOIN decision ON decision.id = neighbour.id
)
SELECT id FROM word
