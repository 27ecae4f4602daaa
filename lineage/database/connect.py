"""An engine on a migrated database."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import psycopg
from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.exc import DBAPIError

from harmolog.lineage.database.address import describe, parse_address
from harmolog.lineage.database.binaries import OLDEST_MAJOR
from harmolog.lineage.database.cluster import Cluster
from harmolog.lineage.database.revisions import SCHEMA, migrate
from harmolog.lineage.errors import DatabaseUnavailable

# PGHOSTADDR and the like are meant for other servers than the embedded one.
_IGNORED_SETTINGS = {"hostaddr": "", "options": "", "channel_binding": "disable", "target_session_attrs": "any"}


@contextmanager
def open_database(*, url: str | None, home: Path, pool_size: int = 5) -> Iterator[Engine]:
    """Open the database at `url`, or else the embedded one in `home`, and bring its schema up to date."""
    with ExitStack() as stack:
        if url:
            engine = create_database_engine(parse_address(url), pool_size)
        else:
            cluster = Cluster(home)
            address = parse_address(stack.enter_context(cluster.in_use()))
            engine = create_database_engine(address, pool_size, find_host=lambda: str(cluster.ensure_running()))
        stack.callback(engine.dispose)
        _make_ready(engine)
        yield engine


def create_database_engine(address: URL, pool_size: int, find_host: Callable[[], str] | None = None) -> Engine:
    """An engine whose connections work in Harmolog's schema, in UTC. It migrates nothing.

    `find_host` is asked before each new connection, which is how a dead embedded server gets restarted.
    """
    # Parameters hold patient data, so they stay out of exceptions and logs.
    engine = create_engine(address, pool_size=pool_size, pool_pre_ping=True, hide_parameters=True)

    @event.listens_for(engine, "do_connect")
    def connect(_dialect: object, _record: object, _args: object, parameters: dict[str, Any]) -> psycopg.Connection:
        embedded = {"host": find_host(), **_IGNORED_SETTINGS} if find_host else {}
        try:
            return _connect({**parameters, **embedded, "client_encoding": "UTF8"})
        except (psycopg.Error, UnicodeError) as error:
            raise DatabaseUnavailable(
                f"Cannot connect to {describe(address)}: {_cause(error)}. "
                "Check that the server is running and that HARMOLOG_DATABASE_URL is right."
            ) from None

    return engine


def _connect(parameters: dict[str, Any]) -> psycopg.Connection:
    connection = psycopg.connect(**parameters)
    try:
        connection.execute(f"SET search_path = {SCHEMA}; SET TIME ZONE 'UTC'; SET DateStyle = ISO")
        connection.commit()
    except BaseException:
        connection.close()
        raise
    return connection


def _make_ready(engine: Engine) -> None:
    try:
        with engine.connect().execution_options(isolation_level="READ COMMITTED") as connection:
            _check_server(connection)
            migrate(connection)
            connection.commit()
    except DBAPIError as error:
        raise DatabaseUnavailable(
            f"Cannot use {describe(engine.url)}: {_cause(error.orig or error)}. "
            f"Harmolog needs a writable database in which its role owns, or may create, the schemas "
            f"{SCHEMA}, {SCHEMA}_views and {SCHEMA}_jobs."
        ) from None


def _check_server(connection: Connection) -> None:
    encoding, major, read_only = connection.exec_driver_sql(
        "SELECT current_setting('server_encoding'), current_setting('server_version_num')::int / 10000, "
        "current_setting('transaction_read_only')::bool"
    ).one()
    name = describe(connection.engine.url)
    if major < OLDEST_MAJOR:
        raise DatabaseUnavailable(f"Cannot use {name}: it runs Postgres {major}. Use {OLDEST_MAJOR} or newer.")
    if read_only:
        raise DatabaseUnavailable(f"Cannot use {name}: it is read-only. Name the primary, and a role that may write.")
    if encoding != "UTF8":
        raise DatabaseUnavailable(
            f"Cannot use {name}: its encoding is {encoding}, not UTF-8. "
            "Create one with: createdb --encoding=UTF8 --template=template0 NAME"
        )


def _cause(error: BaseException) -> str:
    first_line = str(error).strip().partition("\n")[0]
    return first_line.rpartition("failed: ")[2].removeprefix("FATAL:").strip().rstrip(".")
