"""The job queue: procrastinate's tables in a schema of their own, and what Harmolog adds to a job."""

from importlib.resources import files

from alembic import op

revision = "0004"
down_revision = "0003"

_JOB = """
CREATE TABLE job (
    id text PRIMARY KEY,
    queue_id bigint NOT NULL,
    project_id text NOT NULL,
    run text,
    operation text NOT NULL,
    request jsonb NOT NULL,
    actor text NOT NULL,
    actor_known text NOT NULL,
    time timestamptz NOT NULL,
    progress text NOT NULL,
    ending text
);
CREATE INDEX job_by_project ON job (project_id, time);
"""


def upgrade() -> None:
    # pyproject.toml holds procrastinate to the releases that have this schema. A newer one needs a migration here.
    queue = files("procrastinate").joinpath("sql/schema.sql").read_text()
    # IF NOT EXISTS would demand the CREATE privilege even of a role that was handed the schema.
    if op.get_bind().exec_driver_sql("SELECT to_regnamespace('harmolog_jobs')").scalar() is None:
        op.execute("CREATE SCHEMA harmolog_jobs")
    statements = f"{_JOB} SET LOCAL search_path = harmolog_jobs; {queue}"
    op.get_bind().exec_driver_sql(statements.replace("%", "%%"))
    op.get_bind().exec_driver_sql("SET LOCAL search_path = harmolog")
