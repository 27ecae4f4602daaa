"""A query from its text to its rows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches

import psycopg

from harmolog.lineage.sql.errors import QueryRefused
from harmolog.lineage.sql.guard import Limits, Rows, Stream, run_guarded, stream_guarded
from harmolog.lineage.sql.statement import Statement
from harmolog.lineage.sql.tables import Table

_UNDEFINED_COLUMN = "42703"


def run_statement(reader: psycopg.Connection, statement: Statement, offered: Sequence[Table], limits: Limits) -> Rows:
    with _naming_columns(statement, offered):
        return run_guarded(reader, statement.text, statement.reads(offered), limits)


@contextmanager
def stream_statement(
    reader: psycopg.Connection, statement: Statement, offered: Sequence[Table], seconds: float
) -> Iterator[Stream]:
    with (
        _naming_columns(statement, offered),
        stream_guarded(reader, statement.text, statement.reads(offered), seconds) as stream,
    ):
        yield stream


@contextmanager
def _naming_columns(statement: Statement, offered: Sequence[Table]) -> Iterator[None]:
    try:
        yield
    except QueryRefused as error:
        if error.code != _UNDEFINED_COLUMN:
            raise
        # Postgres was handed only the columns that the query names, and so cannot suggest another.
        listed = [_columns(table, str(error)) for table in offered if table.name in statement.tables]
        raise QueryRefused(" ".join([str(error), *listed]), error.code, error.position) from None


def _columns(table: Table, complaint: str, most: int = 30) -> str:
    names = table.column_names
    if len(names) > most:
        return f"Among the columns of {table.name}: {', '.join(get_close_matches(complaint, names, most, 0))}."
    return f"The columns of {table.name}: {', '.join(names)}."
