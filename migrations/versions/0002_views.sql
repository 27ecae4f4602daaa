-- The views' names and columns are a promise: a later migration may add to them, and never takes away.

-- IF NOT EXISTS would demand the CREATE privilege even of a role that was handed the schema.
DO $$
BEGIN
    IF to_regnamespace('harmolog_views') IS NULL THEN
        CREATE SCHEMA harmolog_views;
        COMMENT ON SCHEMA harmolog_views IS 'Stable views of Harmolog''s record. They hold no patient rows.';
    END IF;
END $$;
SET LOCAL search_path = harmolog_views, harmolog;

CREATE VIEW datasets AS
SELECT
    project.name AS project,
    node.id AS dataset_id,
    node.attributes ->> 'name' AS dataset,
    (node.attributes ->> 'version')::integer AS dataset_version,
    NOT EXISTS (
        SELECT FROM node later
        WHERE later.project_id = node.project_id AND later.type = 'dataset' AND later.seq > node.seq
            AND later.attributes ->> 'name' = node.attributes ->> 'name'
    ) AS is_latest,
    node.attributes ->> 'file' AS file_name,
    node.attributes ->> 'sha256' AS sha256,
    (node.attributes ->> 'size')::bigint AS size_bytes,
    (node.attributes ->> 'rows')::bigint AS row_count,
    jsonb_array_length(node.attributes -> 'columns') AS column_count,
    node.actor AS added_by,
    node.time AS added_at,
    NOT EXISTS (SELECT FROM payload WHERE payload.node_id = node.id) AS is_erased
FROM node
JOIN project ON project.id = node.project_id
WHERE node.type = 'dataset';

COMMENT ON VIEW datasets IS 'One row for each version of a dataset, which is a file that was read as a table.';
COMMENT ON COLUMN datasets.project IS 'The project''s name.';
COMMENT ON COLUMN datasets.dataset_id IS 'The id of this version.';
COMMENT ON COLUMN datasets.dataset IS 'The dataset''s name, which its versions share.';
COMMENT ON COLUMN datasets.dataset_version IS 'Counts from 1.';
COMMENT ON COLUMN datasets.is_latest IS 'Whether it is the dataset''s newest version.';
COMMENT ON COLUMN datasets.file_name IS 'The name of the file.';
COMMENT ON COLUMN datasets.sha256 IS 'The SHA-256 of the file.';
COMMENT ON COLUMN datasets.size_bytes IS 'The size of the file.';
COMMENT ON COLUMN datasets.row_count IS 'How many data rows it has.';
COMMENT ON COLUMN datasets.column_count IS 'How many columns it has.';
COMMENT ON COLUMN datasets.added_by IS 'The person who added it.';
COMMENT ON COLUMN datasets.added_at IS 'When it was added.';
COMMENT ON COLUMN datasets.is_erased IS 'Whether its contents were erased.';

CREATE VIEW outputs AS
SELECT
    project.name AS project,
    node.id AS output_id,
    node.run_id,
    NOT EXISTS (
        SELECT FROM node later WHERE later.run_id = node.run_id AND later.type = 'output' AND later.seq > node.seq
    ) AS is_latest,
    EXISTS (
        SELECT FROM decision WHERE decision.run = node.run_id AND decision.seq > (node.attributes ->> 'revision')::bigint
    ) AS is_stale,
    node.attributes ->> 'sha256' AS sha256,
    (node.attributes ->> 'rows')::bigint AS row_count,
    jsonb_array_length(node.attributes -> 'columns') AS column_count,
    (node.attributes ->> 'open_cells')::bigint AS open_cells,
    node.actor AS written_by,
    node.time AS written_at,
    NOT EXISTS (SELECT FROM payload WHERE payload.node_id = node.id) AS is_erased
FROM node
JOIN project ON project.id = node.project_id
WHERE node.type = 'output';

COMMENT ON VIEW outputs IS 'One row for each harmonized table that a run wrote. Its cells are not here.';
COMMENT ON COLUMN outputs.project IS 'The project''s name.';
COMMENT ON COLUMN outputs.output_id IS 'The output''s id.';
COMMENT ON COLUMN outputs.run_id IS 'The run that wrote it.';
COMMENT ON COLUMN outputs.is_latest IS 'Whether it is its run''s newest output.';
COMMENT ON COLUMN outputs.is_stale IS 'Whether the run''s decisions have changed since.';
COMMENT ON COLUMN outputs.sha256 IS 'The SHA-256 of the table as CSV.';
COMMENT ON COLUMN outputs.row_count IS 'How many data rows it has.';
COMMENT ON COLUMN outputs.column_count IS 'How many columns it has.';
COMMENT ON COLUMN outputs.open_cells IS 'How many cells are empty for want of an answer.';
COMMENT ON COLUMN outputs.written_by IS 'The person on whose behalf it was written.';
COMMENT ON COLUMN outputs.written_at IS 'When it was written.';
COMMENT ON COLUMN outputs.is_erased IS 'Whether its contents were erased.';

CREATE VIEW runs AS
SELECT
    project.name AS project,
    node.id AS run_id,
    sources.names AS dataset,
    sources.ids AS dataset_ids,
    standard.attributes ->> 'name' AS standard,
    standard.attributes ->> 'version' AS standard_version,
    CASE
        WHEN sources.erased THEN 'erased'
        WHEN latest.output_id IS NULL THEN 'unfinished'
        WHEN latest.is_stale THEN 'stale'
        WHEN asked.questions > 0 THEN 'draft'
        ELSE 'done'
    END AS status,
    asked.questions AS open_questions,
    latest.output_id,
    node.actor AS started_by,
    node.time AS started_at
FROM node
JOIN project ON project.id = node.project_id
JOIN node standard ON standard.id = node.attributes ->> 'standard_id'
LEFT JOIN outputs latest ON latest.run_id = node.id AND latest.is_latest
CROSS JOIN LATERAL (
    SELECT string_agg(dataset, ', ' ORDER BY place) AS names, array_agg(dataset_id ORDER BY place) AS ids,
        bool_or(is_erased) AS erased
    FROM jsonb_array_elements_text(node.attributes -> 'dataset_ids') WITH ORDINALITY AS source (dataset_id, place)
    JOIN datasets USING (dataset_id)
) sources
CROSS JOIN LATERAL (
    SELECT count(*) AS questions FROM decision WHERE run = node.id AND status = 'open' AND standing = 'current'
) asked
WHERE node.type = 'run';

COMMENT ON VIEW runs IS 'One row for each run, which harmonizes one or more datasets to a standard.';
COMMENT ON COLUMN runs.project IS 'The project''s name.';
COMMENT ON COLUMN runs.run_id IS 'The run''s id.';
COMMENT ON COLUMN runs.dataset IS
    'The name of the run''s dataset. The names of several are joined by a comma and a space.';
COMMENT ON COLUMN runs.dataset_ids IS 'The dataset versions that it read, in order. See datasets.dataset_id.';
COMMENT ON COLUMN runs.standard IS 'The standard that it harmonizes to, such as gdc.';
COMMENT ON COLUMN runs.standard_version IS 'The version of that standard.';
COMMENT ON COLUMN runs.status IS
    'done; draft (questions are open); stale (decisions changed since the output); unfinished (no output); erased.';
COMMENT ON COLUMN runs.open_questions IS 'How many of its questions await an answer.';
COMMENT ON COLUMN runs.output_id IS 'Its newest output, if it has one.';
COMMENT ON COLUMN runs.started_by IS 'The person who started it.';
COMMENT ON COLUMN runs.started_at IS 'When it was started.';

CREATE VIEW decisions AS
SELECT
    project.name AS project,
    decision.id AS decision_id,
    decision.run AS run_id,
    decision.dataset,
    (decision.context ->> 'dataset_version')::integer AS dataset_version,
    decision.context ->> 'standard' AS standard,
    decision.kind,
    decision."column" AS source_column,
    decision.value AS source_value,
    decision.attribute,
    decision.target,
    CASE WHEN decision.context @> '{"rejection": true}' THEN 'rejected' ELSE decision.status END AS status,
    decision.standing,
    decision.author AS decided_by,
    decision."by" AS decided_how,
    decision.time AS decided_at,
    decision.reason,
    decision.rows AS rows_affected,
    decision.unreviewed AS is_unreviewed,
    decision.reused AS precedent_id,
    decision.ended AS ended_at,
    retraction.actor AS retracted_by,
    why.body ->> 'why' AS retraction_reason,
    decision.erased AS is_erased
FROM decision
JOIN project ON project.id = decision.project_id
LEFT JOIN LATERAL (
    SELECT node.id, node.actor
    FROM link JOIN node ON node.id = link.object AND node.type = 'retraction'
    WHERE decision.standing = 'retracted' AND link.subject = decision.id AND link.relation = 'wasInvalidatedBy'
    ORDER BY node.time LIMIT 1
) retraction ON true
LEFT JOIN payload why ON why.node_id = retraction.id
WHERE decision.status <> 'open';

COMMENT ON VIEW decisions IS 'One row for each decision ever made. Those in force have the standing current.';
COMMENT ON COLUMN decisions.project IS 'The project''s name.';
COMMENT ON COLUMN decisions.decision_id IS 'The decision''s id.';
COMMENT ON COLUMN decisions.run_id IS 'The run that it belongs to. Null for a mapping that was imported or published.';
COMMENT ON COLUMN decisions.dataset IS 'The name of the dataset that it is about.';
COMMENT ON COLUMN decisions.dataset_version IS 'The version of that dataset.';
COMMENT ON COLUMN decisions.standard IS 'The standard that the attribute belongs to.';
COMMENT ON COLUMN decisions.kind IS
    'One of column, value, unit, categorical, identifier, coalesce, transform, filter, join, unpivot.';
COMMENT ON COLUMN decisions.source_column IS 'The column of the dataset. * stands for every column.';
COMMENT ON COLUMN decisions.source_value IS
    'The value as it was read; for a step that shapes a table, its expression. Null for a column.';
COMMENT ON COLUMN decisions.attribute IS 'The standard''s attribute, which is a column of the output.';
COMMENT ON COLUMN decisions.target IS 'What was chosen: an attribute, a value or a unit. Null where it was left out.';
COMMENT ON COLUMN decisions.status IS
    'accepted; unmatched (left out of the output); rejected (it says that the target is wrong).';
COMMENT ON COLUMN decisions.standing IS
    'current (in force); revised (replaced); retracted (withdrawn); aside (no longer applies to its run).';
COMMENT ON COLUMN decisions.decided_by IS 'Who decided: the name of a person, a primitive, a planner or a model.';
COMMENT ON COLUMN decisions.decided_how IS
    'user (a person), precedent (a person''s earlier decision, reused), rule or llm.';
COMMENT ON COLUMN decisions.decided_at IS 'When it was decided.';
COMMENT ON COLUMN decisions.reason IS 'Why, in the words of whoever decided.';
COMMENT ON COLUMN decisions.rows_affected IS 'How many source rows it affects.';
COMMENT ON COLUMN decisions.is_unreviewed IS 'Whether it is a suggestion that was taken without a look.';
COMMENT ON COLUMN decisions.precedent_id IS 'The decision that it reused, if any.';
COMMENT ON COLUMN decisions.ended_at IS 'When it was revised, retracted or set aside.';
COMMENT ON COLUMN decisions.retracted_by IS 'The person who retracted it.';
COMMENT ON COLUMN decisions.retraction_reason IS 'Why it was retracted.';
COMMENT ON COLUMN decisions.is_erased IS 'Whether its text was erased, which leaves values null and the reason empty.';

CREATE VIEW value_mappings AS
SELECT
    project.name AS project,
    decision.id AS decision_id,
    decision.run AS run_id,
    decision.dataset,
    (decision.context ->> 'dataset_version')::integer AS dataset_version,
    decision.context ->> 'standard' AS standard,
    decision."column" AS source_column,
    decision.value AS source_value,
    decision.attribute,
    decision.target AS target_value,
    decision.author AS decided_by,
    decision."by" AS decided_how,
    decision.time AS decided_at,
    decision.rows AS rows_affected,
    decision.unreviewed AS is_unreviewed
FROM decision
JOIN project ON project.id = decision.project_id
WHERE decision.kind = 'value' AND decision.status <> 'open' AND decision.standing = 'current'
    AND decision.run IS NOT NULL AND NOT decision.erased AND NOT decision.context @> '{"rejection": true}';

COMMENT ON VIEW value_mappings IS
    'One row for each distinct value that a run now maps or leaves out. For past ones, see decisions.';
COMMENT ON COLUMN value_mappings.project IS 'The project''s name.';
COMMENT ON COLUMN value_mappings.decision_id IS 'The decision that says so.';
COMMENT ON COLUMN value_mappings.run_id IS 'The run that it belongs to.';
COMMENT ON COLUMN value_mappings.dataset IS 'The name of the dataset that it is about.';
COMMENT ON COLUMN value_mappings.dataset_version IS 'The version of that dataset.';
COMMENT ON COLUMN value_mappings.standard IS 'The standard that the attribute belongs to.';
COMMENT ON COLUMN value_mappings.source_column IS 'The column of the dataset. * stands for every column.';
COMMENT ON COLUMN value_mappings.source_value IS 'The value as it was read.';
COMMENT ON COLUMN value_mappings.attribute IS 'The standard''s attribute, which is a column of the output.';
COMMENT ON COLUMN value_mappings.target_value IS 'The value that it becomes. Null where it is left out.';
COMMENT ON COLUMN value_mappings.decided_by IS 'Who decided: the name of a person, a primitive, a planner or a model.';
COMMENT ON COLUMN value_mappings.decided_how IS
    'user (a person), precedent (a person''s earlier decision, reused), rule or llm.';
COMMENT ON COLUMN value_mappings.decided_at IS 'When it was decided.';
COMMENT ON COLUMN value_mappings.rows_affected IS 'How many source rows it affects.';
COMMENT ON COLUMN value_mappings.is_unreviewed IS 'Whether it is a suggestion that was taken without a look.';

CREATE VIEW questions AS
SELECT
    project.name AS project,
    decision.id AS question_id,
    decision.run AS run_id,
    decision.dataset,
    (decision.context ->> 'dataset_version')::integer AS dataset_version,
    decision.kind,
    decision."column" AS source_column,
    decision.value AS source_value,
    decision.attribute,
    CASE WHEN decision.standing = 'current' THEN 'open' WHEN answer.id IS NULL THEN 'dropped' ELSE 'answered' END AS status,
    decision.reason,
    decision.candidates -> 0 ->> 'target' AS best_candidate,
    (decision.candidates -> 0 ->> 'score')::double precision AS best_score,
    decision.rows AS rows_affected,
    decision.time AS asked_at,
    answer.id AS decision_id,
    answer.target AS answer,
    answer.author AS answered_by,
    answer.time AS answered_at,
    decision.erased AS is_erased
FROM decision
JOIN project ON project.id = decision.project_id
LEFT JOIN LATERAL (
    SELECT later.id, later.target, later.author, later.time
    FROM link JOIN decision later ON later.id = link.subject AND later.status <> 'open'
    WHERE link.object = decision.id AND link.relation = 'wasDerivedFrom' AND link.role = 'question'
    ORDER BY later.seq LIMIT 1
) answer ON true
WHERE decision.status = 'open';

COMMENT ON VIEW questions IS
    'One row for each question that the agent ever asked. Those that await an answer have the status open.';
COMMENT ON COLUMN questions.project IS 'The project''s name.';
COMMENT ON COLUMN questions.question_id IS 'The question''s id.';
COMMENT ON COLUMN questions.run_id IS 'The run that asked it.';
COMMENT ON COLUMN questions.dataset IS 'The name of the dataset that it is about.';
COMMENT ON COLUMN questions.dataset_version IS 'The version of that dataset.';
COMMENT ON COLUMN questions.kind IS
    'One of column, value, unit, categorical, identifier, coalesce, transform, filter, join, unpivot.';
COMMENT ON COLUMN questions.source_column IS 'The column of the dataset. * stands for every column.';
COMMENT ON COLUMN questions.source_value IS
    'The value as it was read; for a step that shapes a table, its expression. Null for a column.';
COMMENT ON COLUMN questions.attribute IS 'The standard''s attribute, which is a column of the output.';
COMMENT ON COLUMN questions.status IS 'open; answered; dropped (asked anew, or no longer needed).';
COMMENT ON COLUMN questions.reason IS 'Why the agent asked.';
COMMENT ON COLUMN questions.best_candidate IS 'The answer that the agent thought likeliest.';
COMMENT ON COLUMN questions.best_score IS 'That candidate''s score, from 0 to 1.';
COMMENT ON COLUMN questions.rows_affected IS 'How many source rows it affects.';
COMMENT ON COLUMN questions.asked_at IS 'When it was asked.';
COMMENT ON COLUMN questions.decision_id IS 'The decision that answered it; the first, if several did.';
COMMENT ON COLUMN questions.answer IS 'That decision''s target. Null where it left the column or value out.';
COMMENT ON COLUMN questions.answered_by IS 'Who answered it.';
COMMENT ON COLUMN questions.answered_at IS 'When it was answered.';
COMMENT ON COLUMN questions.is_erased IS 'Whether its text was erased, which leaves values null and the reason empty.';

CREATE VIEW calls AS
SELECT
    project.name AS project,
    made.id AS call_id,
    made.run_id,
    made.attributes ->> 'name' AS call_name,
    made.attributes ->> 'version' AS call_version,
    coalesce(agent.type, 'primitive') AS agent_kind,
    coalesce(agent.attributes ->> 'name', made.attributes ->> 'name') AS agent,
    made.attributes -> 'parameters' AS call_parameters,
    made.attributes ->> 'status' AS status,
    made.actor AS called_by,
    (made.attributes ->> 'started')::timestamptz AS started_at,
    (made.attributes ->> 'seconds')::double precision AS seconds
FROM (
    SELECT id, project_id, run_id, actor, attributes FROM node WHERE type = 'call'
    UNION ALL
    -- An operation that failed keeps its calls in its payload.
    SELECT 'call-' || substr(node.id, length('operation-') + 1) || '-' || kept.place,
        node.project_id, node.run_id, node.actor, kept.attributes
    FROM node
    JOIN payload ON payload.node_id = node.id
    CROSS JOIN jsonb_array_elements(payload.body -> 'calls') WITH ORDINALITY AS kept (attributes, place)
    WHERE node.type = 'operation' AND node.attributes ->> 'status' <> 'done'
) made
JOIN project ON project.id = made.project_id
LEFT JOIN LATERAL (
    SELECT node.type, node.attributes
    FROM link JOIN node ON node.id = link.object AND node.type <> 'person'
    WHERE link.subject = made.id AND link.relation = 'wasAssociatedWith'
    ORDER BY link.position LIMIT 1
) agent ON true;

COMMENT ON VIEW calls IS 'One row for each use of a primitive or a model. What it was sent and gave back is not here.';
COMMENT ON COLUMN calls.project IS 'The project''s name.';
COMMENT ON COLUMN calls.call_id IS 'The call''s id.';
COMMENT ON COLUMN calls.run_id IS 'The run that it served. Null for reading a file, which comes before the run.';
COMMENT ON COLUMN calls.call_name IS 'What was called, such as match_values.';
COMMENT ON COLUMN calls.call_version IS 'The version of what was called.';
COMMENT ON COLUMN calls.agent_kind IS 'primitive or model.';
COMMENT ON COLUMN calls.agent IS 'The name of the primitive or the model.';
COMMENT ON COLUMN calls.call_parameters IS 'Its parameters, as JSON. They never quote cells.';
COMMENT ON COLUMN calls.status IS 'done or failed.';
COMMENT ON COLUMN calls.called_by IS 'The person on whose behalf it was called.';
COMMENT ON COLUMN calls.started_at IS 'When it started.';
COMMENT ON COLUMN calls.seconds IS 'How long it took.';

CREATE VIEW reuse AS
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
    precedent.time AS precedent_decided_at
FROM decision
JOIN project ON project.id = decision.project_id
JOIN decision precedent ON precedent.id = decision.reused
WHERE decision.run IS NOT NULL;

COMMENT ON VIEW reuse IS 'One row for each time that a past decision, its precedent, answered a question.';
COMMENT ON COLUMN reuse.project IS 'The project''s name.';
COMMENT ON COLUMN reuse.decision_id IS 'The decision that reused the precedent.';
COMMENT ON COLUMN reuse.run_id IS 'The run in which it was reused.';
COMMENT ON COLUMN reuse.dataset IS 'The dataset on which it was reused.';
COMMENT ON COLUMN reuse.kind IS
    'One of column, value, unit, categorical, identifier, coalesce, transform, filter, join, unpivot.';
COMMENT ON COLUMN reuse.source_column IS 'The column of the dataset. * stands for every column.';
COMMENT ON COLUMN reuse.source_value IS
    'The value as it was read; for a step that shapes a table, its expression. Null for a column.';
COMMENT ON COLUMN reuse.attribute IS 'The standard''s attribute, which is a column of the output.';
COMMENT ON COLUMN reuse.target IS 'What was chosen. Null where it was left out.';
COMMENT ON COLUMN reuse.standing IS 'Of the decision that reused: current, revised, retracted or aside.';
COMMENT ON COLUMN reuse.rows_affected IS 'How many source rows it affects.';
COMMENT ON COLUMN reuse.reused_at IS 'When it was reused.';
COMMENT ON COLUMN reuse.precedent_id IS 'The decision that was reused.';
COMMENT ON COLUMN reuse.precedent_run_id IS 'The precedent''s run, if that is in the same project.';
COMMENT ON COLUMN reuse.precedent_dataset IS 'The precedent''s dataset, if that is in the same project.';
COMMENT ON COLUMN reuse.precedent_decided_by IS 'The person who made the precedent.';
COMMENT ON COLUMN reuse.precedent_decided_at IS 'When the precedent was made.';

SET LOCAL search_path = harmolog;
