"""Bringing a database's schema to this program's revision."""

import threading
from pathlib import Path

from sqlalchemy import Connection, text

from harmolog import migrations
from harmolog.lineage.database.address import describe
from harmolog.lineage.errors import DatabaseUnavailable

SCHEMA = "harmolog"
_SCRIPTS = Path(migrations.__file__).parent
_ADVISORY_LOCK = int.from_bytes(b"harmolog")
# Alembic keeps the running migration in module globals.
_ALEMBIC = threading.Lock()


def known_revisions() -> list[str]:
    """Oldest first. Read off the file names, because importing Alembic would slow every command."""
    return sorted(path.name[:4] for path in (_SCRIPTS / "versions").glob("[0-9][0-9][0-9][0-9]_*.py"))


def migrate(connection: Connection) -> None:
    """Upgrade within the caller's transaction, so that an interrupted upgrade leaves nothing behind."""
    if _is_current(connection):
        return
    connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _ADVISORY_LOCK})
    if not _is_current(connection):
        _create_schema(connection)
        upgrade(connection)


def _is_current(connection: Connection) -> bool:
    stored, known = _stored_revision(connection), known_revisions()
    if stored is not None and stored not in known:
        raise DatabaseUnavailable(
            f"Cannot use {describe(connection.engine.url)}: a newer Harmolog has upgraded it to revision {stored}, "
            f"and this one knows revisions up to {known[-1]}. Upgrade Harmolog."
        )
    return [stored] == known[-1:]


def _stored_revision(connection: Connection) -> str | None:
    table = text("SELECT 1 FROM pg_tables WHERE schemaname = :schema AND tablename = 'alembic_version'")
    if not connection.scalar(table, {"schema": SCHEMA}):
        return None
    revision: str | None = connection.scalar(text(f"SELECT version_num FROM {SCHEMA}.alembic_version"))
    return revision


def _create_schema(connection: Connection) -> None:
    # IF NOT EXISTS would demand the CREATE privilege even of a role that was handed the schema.
    if not connection.scalar(text("SELECT 1 FROM pg_namespace WHERE nspname = :schema"), {"schema": SCHEMA}):
        connection.execute(text(f"CREATE SCHEMA {SCHEMA}"))


def upgrade(connection: Connection, revision: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
    with _ALEMBIC:
        command.upgrade(config, revision)
