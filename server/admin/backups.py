"""A backup: a zip of a manifest and each table in Postgres's COPY text format.

Unlike a pg_dump it holds no SQL to run, names no role, and needs no client program of the server's version.
"""

import zlib
from collections.abc import Callable
from datetime import datetime
from functools import partial
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any, BinaryIO, Literal
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import psycopg
from psycopg import sql
from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection, Engine, func, select, text
from sqlalchemy import table as named_table

from harmolog.lineage.database.revisions import SCHEMA, known_revisions, migrate, upgrade
from harmolog.lineage.database.sql_files import load_query
from harmolog.lineage.graph.projects import list_projects
from harmolog.primitives.errors import InputError
from harmolog.primitives.progress import reported

_MANIFEST = "manifest.json"
_TABLES = load_query(__package__, "backup_tables.sql")
# Work in progress. An unfinished run is in the graph, and can be resumed.
_NOT_KEPT = ("alembic_version", "job", "login_attempt")
_DAMAGE = (BadZipFile, KeyError, EOFError, zlib.error, NotImplementedError, RuntimeError, ValidationError)


class Manifest(BaseModel):
    format: Literal["harmolog-backup"] = "harmolog-backup"
    version: int = 1
    revision: str
    """The migration that the tables are laid out by."""
    time: datetime
    heads: dict[str, str]
    """Each project's chain head, by name."""
    tables: dict[str, list[str]]
    """The columns of each table."""


def write_backup(connection: Connection, sink: BinaryIO, progress: Callable[[str], None]) -> Manifest:
    """`connection` must see one snapshot throughout."""
    manifest = Manifest(
        revision=known_revisions()[-1],
        time=connection.execute(select(func.now())).scalar_one(),
        heads={project.name: project.hash for project in list_projects(connection)},
        tables=_kept_tables(connection),
    )
    with ZipFile(sink, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_MANIFEST, manifest.model_dump_json(indent=2))
        for table, columns in manifest.tables.items():
            progress(f"Copying table {table}")
            count = connection.execute(select(func.count()).select_from(named_table(table))).scalar_one()
            member = archive.open(f"{table}.copy", "w", force_zip64=True)
            with member, _copy(connection, table, columns, "TO STDOUT") as rows:
                member.writelines(reported(rows, lambda row: 1, count))
    return manifest


def _kept_tables(connection: Connection) -> dict[str, list[str]]:
    """The columns of each table, with every table after those that it refers to."""
    found = {row.name: row for row in connection.execute(_TABLES) if row.name not in _NOT_KEPT}
    order = TopologicalSorter({name: set(row.referred) - {name} for name, row in found.items()}).static_order()
    return {name: found[name].columns for name in order}


def _read_manifest(archive: ZipFile) -> Manifest:
    with archive.open(_MANIFEST) as member:
        manifest = Manifest.model_validate_json(member.read(16 << 20))
    if manifest.version != 1 or manifest.revision not in known_revisions():
        raise InputError("A newer Harmolog made this backup. Upgrade Harmolog to restore it.")
    return manifest


def _load_tables(connection: Connection, archive: ZipFile, manifest: Manifest, progress: Callable[[str], None]) -> None:
    """Into empty tables of the manifest's revision."""
    for table in _kept_tables(connection):
        progress(f"Loading table {table}")
        try:
            entry = archive.getinfo(f"{table}.copy")
            with archive.open(entry) as member, _copy(connection, table, manifest.tables[table], "FROM STDIN") as rows:
                for data in reported(iter(partial(member.read, 1 << 20), b""), len, entry.file_size):
                    rows.write(data)
        except (psycopg.DataError, psycopg.IntegrityError, psycopg.ProgrammingError) as error:
            # Postgres's own text would quote the row.
            raise InputError(f"The backup is damaged: table {table} does not load ({type(error).__name__}).") from None
    connection.execute(text("ANALYZE node, link, decision"))


def _copy(connection: Connection, table: str, columns: list[str], direction: Literal["TO STDOUT", "FROM STDIN"]) -> Any:
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    statement = sql.SQL("COPY {} ({}) {}").format(sql.Identifier(table), names, sql.SQL(direction))
    return connection.connection.cursor().copy(statement)


def restore_backup(engine: Engine, path: Path, progress: Callable[[str], None] = lambda doing: None) -> Manifest:
    """Into a database with no records, whole or not at all. It adds no record, so the heads are the backup's.

    It comes before the door: there is no record yet to write to, and no account to check.
    """
    try:
        with ZipFile(path) as archive, engine.begin() as connection:
            manifest = _read_manifest(archive)
            connection.execute(text("LOCK TABLE project"))
            if list_projects(connection):
                raise InputError("This database already has records. Restore into an empty HARMOLOG_HOME or database.")
            if manifest.revision != known_revisions()[-1]:
                _lay_out_as(connection, manifest.revision)
            _load_tables(connection, archive, manifest, progress)
            migrate(connection)
            return manifest
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except _DAMAGE as error:
        raise InputError(f"{path} is not a Harmolog backup, or is damaged ({type(error).__name__}).") from None


def _lay_out_as(connection: Connection, revision: str) -> None:
    """An older backup is loaded into the tables of its day, and then goes through the same migrations as a database."""
    schemas = text("SELECT quote_ident(nspname) FROM pg_namespace WHERE nspname ~ '^harmolog(_|$)'")
    connection.execute(text(f"DROP SCHEMA {', '.join(connection.scalars(schemas))} CASCADE"))
    connection.execute(text(f"CREATE SCHEMA {SCHEMA}"))
    upgrade(connection, revision)
