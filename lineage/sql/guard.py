"""Running a query that nobody has vouched for.

The reader's login can read nothing of the record. The rows that the asker may see are copied into temporary tables of
its session, in a transaction that is never committed. So there is no filter to get round, no other session sees even
the tables' names, and nothing is left afterwards.
"""

import math
import re
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any, cast

import psycopg
from psycopg.sql import SQL, Identifier
from psycopg.types.string import TextLoader

from harmolog.lineage.database.sql_files import read_sql
from harmolog.lineage.sql.errors import QueryRefused
from harmolog.lineage.sql.tables import Table

ALLOWED_FUNCTIONS = frozenset(re.sub("#.*", "", read_sql(__package__, "functions.txt")).split())
_FORBIDDEN = read_sql(__package__, "forbidden.sql").encode()
_SETTINGS = """
    SET LOCAL search_path = pg_temp; SET LOCAL TIME ZONE 'UTC'; SET LOCAL DateStyle = ISO; SET LOCAL jit = off;
    SET LOCAL standard_conforming_strings = on; SET LOCAL cursor_tuple_fraction = 1
"""
_SHOWN_TEXT = "SELECT setting::integer FROM pg_settings WHERE name = 'track_activity_query_size'"


@dataclass(frozen=True)
class Limits:
    seconds: float = 10
    rows: int = 10_000
    characters: int = 50_000_000


@dataclass(frozen=True)
class Rows:
    columns: list[str]
    rows: list[list[Any]]
    """As JSON holds them."""
    cut: bool
    """Whether there were more."""


@dataclass(frozen=True)
class Stream:
    columns: list[str]
    types: list[str]
    """By Postgres's short names, such as `int8`."""
    rows: Iterator[tuple[str | None, ...]]
    """Every row, as Postgres writes its values."""


def run_guarded(reader: psycopg.Connection, query: str, tables: Sequence[Table], limits: Limits) -> Rows:
    """Runs one SELECT on copies of the tables. It relies on no check made before."""
    with _declared(reader, query, tables, limits):
        return _fetch(reader, limits)


@contextmanager
def stream_guarded(reader: psycopg.Connection, query: str, tables: Sequence[Table], seconds: float) -> Iterator[Stream]:
    """As `run_guarded`, with no limit on the rows. The time that their taker spends counts too."""
    with _declared(reader, query, tables, Limits(seconds)), reader.cursor() as cursor:
        columns = _columns(reader)
        for _, oid in columns:
            cursor.adapters.register_loader(oid, TextLoader)
        types = [
            found.name if (found := reader.adapters.types.get(oid)) and found.oid == oid else "" for _, oid in columns
        ]
        with closing(cast(Generator[tuple[Any, ...]], cursor.stream("FETCH ALL FROM answer"))) as rows:
            yield Stream([name for name, _ in columns], types, rows)


@contextmanager
def _declared(reader: psycopg.Connection, query: str, tables: Sequence[Table], limits: Limits) -> Iterator[None]:
    with reader.transaction(force_rollback=True), _explained(limits):
        reader.execute(_SETTINGS)
        for table in tables:
            _hand_over(reader, table)
        deadline = time.monotonic() + limits.seconds
        _allow_until(reader, deadline)
        _require_allowed(reader, query)
        reader.execute("SET TRANSACTION READ ONLY")
        _execute_unseen(reader, "DECLARE answer NO SCROLL CURSOR FOR", query)
        # The query runs within a single FETCH, whose timer is by then beyond its reach.
        _allow_until(reader, deadline)
        yield


def _hand_over(reader: psycopg.Connection, table: Table) -> None:
    """It is not analyzed, since that would write samples of its cells into the catalog."""
    name = Identifier(table.name)
    columns = SQL(", ").join(SQL("{} {}").format(Identifier(c.name), SQL(c.type)) for c in table.columns)
    reader.execute(SQL("CREATE TEMPORARY TABLE {} ({})").format(name, columns))
    with reader.cursor() as cursor, cursor.copy(SQL("COPY {} FROM STDIN (FORMAT csv)").format(name)) as copy:
        for chunk in table.csv(table.column_names):
            copy.write(chunk)


def _allow_until(reader: psycopg.Connection, deadline: float) -> None:
    milliseconds = max(1, round((deadline - time.monotonic()) * 1000))
    reader.execute(SQL("SET LOCAL statement_timeout = {}").format(milliseconds))


def _require_allowed(reader: psycopg.Connection, query: str) -> None:
    """Only a SELECT that writes nothing can stand inside a view, and defining the view runs none of it."""
    _execute_unseen(reader, "CREATE TEMPORARY VIEW checked AS SELECT FROM (", query, ") AS query", quotable=True)
    if forbidden := reader.execute(_FORBIDDEN, {"allowed": sorted(ALLOWED_FUNCTIONS)}).fetchall():
        raise QueryRefused(f"A query may not {' or '.join(what for (what,) in forbidden)}. See docs/how-to/ask.md.")


def _execute_unseen(reader: psycopg.Connection, head: str, query: str, tail: str = "", quotable: bool = False) -> None:
    """Sessions of one role see the beginning of each other's statements, so the query starts beyond that."""
    head += " " * reader.execute(_SHOWN_TEXT).fetchall()[0][0]
    try:
        # Asking for binary results takes the extended protocol, in which Postgres refuses a second statement.
        reader.execute(f"{head}{query}\n{tail}".encode(), binary=True)
    except psycopg.Error as error:
        if not quotable or not error.sqlstate or isinstance(error, psycopg.OperationalError):
            raise
        at = error.diag.statement_position
        position = max(1, min(int(at) - len(head), len(query))) if at else None
        place = f", at character {position}" if position else ""
        message = f"Postgres refused the query: {error.diag.message_primary}{place}. {error.diag.message_hint or ''}"
        raise QueryRefused(message.strip(), error.sqlstate, position) from None


def _columns(reader: psycopg.Connection) -> list[tuple[str, int]]:
    described = reader.pgconn.describe_portal(b"answer")
    return [((described.fname(index) or b"").decode(), described.ftype(index)) for index in range(described.nfields)]


def _fetch(reader: psycopg.Connection, limits: Limits) -> Rows:
    columns = [name for name, _ in _columns(reader)]
    rows: list[list[Any]] = []
    size = 0
    fetch = SQL("FETCH {} FROM answer").format(limits.rows + 1)
    # Closing the stream cancels the query, and frees the connection for its rollback.
    with reader.cursor() as cursor, closing(cast(Generator[tuple[Any, ...]], cursor.stream(fetch))) as found:
        for row in found:
            size += sum(len(str(value)) for value in row)
            if size > limits.characters:
                return Rows(columns, rows, cut=True)
            rows.append([_plain(value) for value in row])
    return Rows(columns, rows[: limits.rows], cut=len(rows) > limits.rows)


def _plain(value: object) -> object:
    match value:
        case Decimal() | float() if not math.isfinite(value):
            return str(value)
        case Decimal():
            return int(value) if value == value.to_integral_value() else float(value)
        case date():
            return value.isoformat()
        case list() | tuple():
            return [_plain(item) for item in value]
        case None | int() | float() | str() | dict():
            return value
    return str(value)


@contextmanager
def _explained(limits: Limits) -> Iterator[None]:
    """Once rows are read, Postgres's own text can quote them, and a refusal is recorded. So only its code is told."""
    try:
        yield
    except psycopg.errors.QueryCanceled as error:
        message = f"The query was stopped after {limits.seconds:g} seconds. Ask for less."
        raise QueryRefused(message, error.sqlstate or "") from None
    except psycopg.Error as error:
        condition = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(error).__name__).lower()
        code = error.sqlstate or "58000"
        raise QueryRefused(f"The query failed while it ran: {condition} ({code}).", code) from None
