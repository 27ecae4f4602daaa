CREATE TABLE project (
    id text PRIMARY KEY,
    name text NOT NULL UNIQUE,
    seq bigint NOT NULL,
    hash text NOT NULL
);
COMMENT ON TABLE project IS 'The head of each project''s hash chain.';

CREATE TABLE node (
    id text PRIMARY KEY CHECK (id ~ '^[a-z][a-z0-9-]*$'),
    project_id text NOT NULL REFERENCES project,
    seq bigint NOT NULL CHECK (seq > 0),
    kind text NOT NULL CHECK (kind IN ('entity', 'activity', 'agent')),
    type text NOT NULL,
    run_id text,
    time timestamptz NOT NULL,
    actor text NOT NULL,
    actor_known text NOT NULL,
    attributes jsonb NOT NULL,
    payload_digest text,
    canonical smallint NOT NULL,
    previous text NOT NULL,
    hash text NOT NULL,
    UNIQUE (project_id, seq)
);
COMMENT ON TABLE node IS 'PROV entities, activities and agents. Each is one step of its project''s hash chain.';
CREATE INDEX node_by_type ON node (project_id, type, seq);
CREATE INDEX node_by_run ON node (run_id, type, seq);
CREATE INDEX node_by_sha256 ON node ((attributes ->> 'sha256')) WHERE type = 'export';
CREATE INDEX node_by_name ON node (project_id, type, (attributes ->> 'name')) WHERE type IN ('dataset', 'standard');

CREATE TABLE link (
    record_id text NOT NULL REFERENCES node,
    position integer NOT NULL,
    subject text NOT NULL REFERENCES node,
    relation text NOT NULL,
    object text NOT NULL REFERENCES node,
    role text,
    PRIMARY KEY (record_id, position)
);
COMMENT ON TABLE link IS 'PROV relations. The hash of the node record_id covers each.';
CREATE INDEX link_by_subject ON link (subject, relation);
CREATE INDEX link_by_object ON link (object, relation);
CREATE UNIQUE INDEX link_generated_once ON link (subject) WHERE relation = 'wasGeneratedBy';

CREATE TABLE payload (
    node_id text PRIMARY KEY REFERENCES node,
    salt bytea NOT NULL,
    body jsonb NOT NULL,
    about text[] NOT NULL
);
COMMENT ON TABLE payload IS 'Text that came from patient data. The chain covers its salted digest, so it can be erased.';

CREATE TABLE block (
    -- Blocks go in before their node, so that the chain's head is not locked while they do.
    node_id text NOT NULL REFERENCES node DEFERRABLE,
    part text NOT NULL,
    start bigint NOT NULL,
    length integer NOT NULL,
    data bytea NOT NULL,
    PRIMARY KEY (node_id, part, start)
);
COMMENT ON TABLE block IS 'Pieces of files (zstd) and of tables (Arrow IPC).';
-- The blocks are compressed already.
ALTER TABLE block ALTER COLUMN data SET STORAGE EXTERNAL;

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'The record only grows: % on % is refused', TG_OP, TG_TABLE_NAME
        USING ERRCODE = 'insufficient_privilege', HINT = 'A change of mind is a new record.';
END $$;

CREATE TRIGGER only_grows BEFORE UPDATE OR DELETE OR TRUNCATE ON node EXECUTE FUNCTION refuse_change();
CREATE TRIGGER only_grows BEFORE UPDATE OR DELETE OR TRUNCATE ON link EXECUTE FUNCTION refuse_change();
CREATE TRIGGER only_grows BEFORE DELETE OR TRUNCATE ON project EXECUTE FUNCTION refuse_change();
CREATE TRIGGER only_grows BEFORE UPDATE OR TRUNCATE ON payload EXECUTE FUNCTION refuse_change();
CREATE TRIGGER only_grows BEFORE UPDATE OR TRUNCATE ON block EXECUTE FUNCTION refuse_change();

-- A payload or block may go only once an erasure in the graph names its node.
CREATE FUNCTION require_erasure() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF EXISTS (
        SELECT node_id FROM gone
        EXCEPT
        SELECT jsonb_array_elements_text(node.attributes -> 'erased')
        FROM project JOIN node ON node.project_id = project.id AND node.type = 'erasure'
    ) THEN
        RAISE EXCEPTION 'The record only grows: DELETE on % is refused', TG_TABLE_NAME
            USING ERRCODE = 'insufficient_privilege', HINT = 'Only a recorded erasure removes contents.';
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER only_erased AFTER DELETE ON payload REFERENCING OLD TABLE AS gone EXECUTE FUNCTION require_erasure();
CREATE TRIGGER only_erased AFTER DELETE ON block REFERENCING OLD TABLE AS gone EXECUTE FUNCTION require_erasure();

CREATE TABLE decision (
    id text PRIMARY KEY REFERENCES node,
    project_id text NOT NULL,
    seq bigint NOT NULL,
    key text,
    run text,
    kind text NOT NULL,
    dataset text,
    "column" text,
    value text,
    attribute text,
    target text,
    status text NOT NULL CHECK (status IN ('accepted', 'open', 'unmatched')),
    "by" text CHECK ((status = 'open') = ("by" IS NULL)),
    candidates jsonb NOT NULL,
    reason text NOT NULL,
    rows bigint NOT NULL,
    author text,
    time timestamptz NOT NULL,
    unreviewed boolean NOT NULL,
    reused text,
    standing text NOT NULL CHECK (standing IN ('current', 'revised', 'retracted', 'aside')),
    ended timestamptz,
    erased boolean NOT NULL,
    step jsonb,
    context jsonb NOT NULL
);
COMMENT ON TABLE decision IS 'Decisions and questions, projected from the graph.';
CREATE INDEX decision_by_run ON decision (run, seq);
CREATE INDEX decision_queue ON decision (run, rows DESC, seq) WHERE status = 'open' AND standing = 'current';
CREATE INDEX decision_by_reuse ON decision (reused) WHERE reused IS NOT NULL;

-- Memory's indexes. lineage/decisions/tables.py names and explains each expression.
CREATE INDEX decision_by_key ON decision (
    (CASE WHEN run IS NULL AND reused IS NOT NULL THEN context ->> 'source' ELSE project_id END),
    key,
    md5(
        COALESCE(target, '') || '|' || COALESCE("column", '') || '|' || COALESCE("by", '') || '|'
        || COALESCE(standing, '') || '|' || COALESCE(context ->> 'rejection', '') || '|'
        || COALESCE(context ->> 'unit', '') || '|' || COALESCE(context ->> 'description', '') || '|'
        || COALESCE(context ->> 'standard', '') || '|' || COALESCE(context ->> 'standard_version', '')
    ),
    (CASE WHEN standing = 'retracted' THEN ended ELSE time END),
    seq
) WHERE standing <> 'revised' AND ("by" = 'user' OR standing = 'retracted' OR run IS NULL);
CREATE INDEX decision_by_dataset ON decision (
    (project_id || '/' || dataset),
    key,
    md5(
        COALESCE(target, '') || '|' || COALESCE("column", '') || '|' || COALESCE("by", '') || '|'
        || COALESCE(standing, '') || '|' || COALESCE(context ->> 'rejection', '') || '|'
        || COALESCE(context ->> 'unit', '') || '|' || COALESCE(context ->> 'description', '') || '|'
        || COALESCE(context ->> 'standard', '') || '|' || COALESCE(context ->> 'standard_version', '')
    ),
    (CASE WHEN standing = 'retracted' THEN ended ELSE time END),
    seq
) WHERE standing <> 'revised' AND ("by" = 'user' OR standing = 'retracted' OR run IS NULL);
CREATE INDEX decision_by_topic ON decision (
    (CASE WHEN run IS NULL AND reused IS NOT NULL THEN context ->> 'source' ELSE project_id END),
    (CASE WHEN kind = 'column' THEN '' ELSE attribute END),
    seq
) WHERE standing IN ('current', 'aside') AND "by" = 'user' AND kind IN ('column', 'value') AND target IS NOT NULL
    AND context ->> 'rejection' = 'false';
CREATE INDEX decision_by_beginning ON decision (
    (CASE WHEN run IS NULL AND reused IS NOT NULL THEN context ->> 'source' ELSE project_id END),
    (CASE WHEN kind = 'column' THEN '' ELSE attribute END),
    "left"(translate(lower(COALESCE(value, "column")), ' _-.', ''), 40)
) WHERE standing IN ('current', 'aside') AND "by" = 'user' AND kind IN ('column', 'value') AND target IS NOT NULL
    AND context ->> 'rejection' = 'false';
CREATE INDEX decision_by_ending ON decision (
    (CASE WHEN run IS NULL AND reused IS NOT NULL THEN context ->> 'source' ELSE project_id END),
    (CASE WHEN kind = 'column' THEN '' ELSE attribute END),
    "left"(reverse(translate(lower(COALESCE(value, "column")), ' _-.', '')), 40)
) WHERE standing IN ('current', 'aside') AND "by" = 'user' AND kind IN ('column', 'value') AND target IS NOT NULL
    AND context ->> 'rejection' = 'false';
