"""Restoring a backup. It comes before the door: there is no record yet to write to, and no account to check."""

from pathlib import Path
from zipfile import ZipFile

from sqlalchemy import Connection, Engine, text

from harmolog.lineage.database.revisions import SCHEMA, known_revisions, migrate, upgrade
from harmolog.lineage.graph.projects import list_projects
from harmolog.primitives.errors import InputError
from harmolog.server.admin.backups.archive import DAMAGE, Manifest, load_tables, read_manifest


def restore_backup(engine: Engine, path: Path) -> Manifest:
    """Into a database with no records, whole or not at all. It adds no record, so the heads are the backup's."""
    try:
        with ZipFile(path) as archive, engine.begin() as connection:
            manifest = read_manifest(archive)
            connection.execute(text("LOCK TABLE project"))
            if list_projects(connection):
                raise InputError("This database already has records. Restore into an empty HARMOLOG_HOME or database.")
            if manifest.revision != known_revisions()[-1]:
                _lay_out_as(connection, manifest.revision)
            load_tables(connection, archive, manifest)
            migrate(connection)
            return manifest
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except DAMAGE as error:
        raise InputError(f"{path} is not a Harmolog backup, or is damaged ({type(error).__name__}).") from None


def _lay_out_as(connection: Connection, revision: str) -> None:
    """An older backup is loaded into the tables of its day, and then goes through the same migrations as a database."""
    schemas = text("SELECT quote_ident(nspname) FROM pg_namespace WHERE nspname ~ '^harmolog(_|$)'")
    connection.execute(text(f"DROP SCHEMA {', '.join(connection.scalars(schemas))} CASCADE"))
    connection.execute(text(f"CREATE SCHEMA {SCHEMA}"))
    upgrade(connection, revision)
