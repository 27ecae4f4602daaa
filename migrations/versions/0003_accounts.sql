CREATE TABLE account (
    name text PRIMARY KEY,
    password_hash text NOT NULL,
    admin boolean NOT NULL,
    disabled boolean NOT NULL
);
-- With no accounts there is no login, so removing the last one would open the server to all.
CREATE TRIGGER only_grows BEFORE DELETE OR TRUNCATE ON account EXECUTE FUNCTION refuse_change();

CREATE TABLE membership (
    account text NOT NULL REFERENCES account,
    project_id text NOT NULL REFERENCES project,
    role text NOT NULL CHECK (role IN ('viewer', 'curator', 'admin')),
    PRIMARY KEY (account, project_id)
);

CREATE TABLE credential (
    id text PRIMARY KEY,
    account text NOT NULL REFERENCES account,
    kind text NOT NULL CHECK (kind IN ('login', 'token')),
    label text NOT NULL,
    digest text NOT NULL UNIQUE,
    created timestamptz NOT NULL,
    expires timestamptz
);

CREATE TABLE login_attempt (
    id bigserial PRIMARY KEY,
    name_digest text NOT NULL,
    address text NOT NULL,
    time timestamptz NOT NULL
);

-- A request with an idempotency key takes effect once.
CREATE UNIQUE INDEX node_by_idempotency ON node ((attributes ->> 'idempotency'))
    WHERE type = 'operation' AND attributes ->> 'idempotency' IS NOT NULL;
