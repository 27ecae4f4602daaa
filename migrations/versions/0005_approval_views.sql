SET LOCAL search_path = harmolog_views, harmolog;

CREATE OR REPLACE VIEW reuse AS
SELECT
    project.name AS project,
    decision.id AS decision_id,
    decision.run AS run_id,
    decision.dataset,
    decision.kind,
    decision."column" AS source_column,
    decision.value AS source_value,
    decision.attribute,
    decision.target,
    decision.standing,
    decision.rows AS rows_affected,
    decision.time AS reused_at,
    precedent.id AS precedent_id,
    CASE WHEN precedent.project_id = decision.project_id THEN precedent.run END AS precedent_run_id,
    CASE WHEN precedent.project_id = decision.project_id THEN precedent.dataset END AS precedent_dataset,
    precedent.author AS precedent_decided_by,
    precedent.time AS precedent_decided_at,
    node.actor AS reused_by
FROM decision
JOIN node ON node.id = decision.id
JOIN project ON project.id = decision.project_id
JOIN decision precedent ON precedent.id = decision.reused
WHERE decision.run IS NOT NULL;

COMMENT ON COLUMN reuse.reused_by IS 'The person on whose behalf it was reused.';

CREATE VIEW approvals AS
SELECT
    project.name AS project,
    node.id AS approval_id,
    decision.id AS decision_id,
    decision.run AS run_id,
    decision.dataset,
    decision.kind,
    decision."column" AS source_column,
    decision.value AS source_value,
    decision.attribute,
    decision.target,
    decision.standing,
    decision.author AS decided_by,
    node.actor AS approved_by,
    node.time AS approved_at
FROM node
JOIN project ON project.id = node.project_id
JOIN link approved ON approved.subject = node.id AND approved.role = 'approved'
-- A decision that is put in its run again, as by an undo, has a new id and keeps its approval.
LEFT JOIN LATERAL (
    SELECT later.id
    FROM link JOIN decision later ON later.id = link.subject
    WHERE link.object = approved.object AND link.role = 'same'
    ORDER BY later.seq DESC LIMIT 1
) again ON true
JOIN decision ON decision.id = coalesce(again.id, approved.object)
WHERE node.type = 'approval';

COMMENT ON VIEW approvals IS 'One row for each time that a second reviewer approved a decision as a precedent.';
COMMENT ON COLUMN approvals.project IS 'The project''s name.';
COMMENT ON COLUMN approvals.approval_id IS 'The approval''s id.';
COMMENT ON COLUMN approvals.decision_id IS 'The decision that was approved; its newest id, if an undo put it back.';
COMMENT ON COLUMN approvals.run_id IS 'The decision''s run. Null for a mapping that was imported.';
COMMENT ON COLUMN approvals.dataset IS 'The name of the dataset that the decision is about.';
COMMENT ON COLUMN approvals.kind IS 'The kind of decision, such as column, value or unit.';
COMMENT ON COLUMN approvals.source_column IS 'The column of the dataset. * stands for every column.';
COMMENT ON COLUMN approvals.source_value IS
    'The value as it was read; for a step that shapes a table, its expression. Null for a column.';
COMMENT ON COLUMN approvals.attribute IS 'The standard''s attribute, which is a column of the output.';
COMMENT ON COLUMN approvals.target IS 'What was chosen. Null where it was left out.';
COMMENT ON COLUMN approvals.standing IS 'Of the decision: current, revised, retracted or aside.';
COMMENT ON COLUMN approvals.decided_by IS 'The person who made the decision.';
COMMENT ON COLUMN approvals.approved_by IS 'The person who approved it.';
COMMENT ON COLUMN approvals.approved_at IS 'When it was approved.';

CREATE VIEW erasures AS
SELECT
    project.name AS project,
    node.id AS erasure_id,
    datasets.dataset_id,
    datasets.dataset,
    datasets.dataset_version,
    node.actor AS erased_by,
    node.time AS erased_at,
    payload.body ->> 'why' AS reason
FROM node
JOIN project ON project.id = node.project_id
LEFT JOIN (link JOIN datasets ON datasets.dataset_id = link.subject)
    ON link.object = node.id AND link.relation = 'wasInvalidatedBy'
LEFT JOIN payload ON payload.node_id = node.id
WHERE node.type = 'erasure';

COMMENT ON VIEW erasures IS 'One row for each version of a dataset whose contents were erased.';
COMMENT ON COLUMN erasures.project IS 'The project''s name.';
COMMENT ON COLUMN erasures.erasure_id IS 'The erasure''s id, which the versions that it erased share.';
COMMENT ON COLUMN erasures.dataset_id IS
    'The id of the version. Null where the project lost only what came of another project''s dataset.';
COMMENT ON COLUMN erasures.dataset IS 'The dataset''s name.';
COMMENT ON COLUMN erasures.dataset_version IS 'The version of that dataset.';
COMMENT ON COLUMN erasures.erased_by IS 'The person who erased it.';
COMMENT ON COLUMN erasures.erased_at IS 'When it was erased.';
COMMENT ON COLUMN erasures.reason IS 'Why it was erased.';

SET LOCAL search_path = harmolog;
