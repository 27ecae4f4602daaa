"""The record's views, limited to some projects."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import cast

import psycopg
from psycopg.sql import SQL, Identifier
from sqlalchemy import Connection

from harmolog.lineage.database.sql_files import load_query
from harmolog.lineage.sql.tables import Column, Table

_COLUMNS = load_query(__package__, "views.sql")
_COPY = SQL("COPY (SELECT {} FROM {} WHERE project = ANY ({}::text[])) TO STDOUT (FORMAT csv)")


def views_of(connection: Connection, projects: Sequence[str]) -> list[Table]:
    """Their rows are read through `connection`, when they are asked for."""
    rows = connection.execute(_COLUMNS).all()
    return [
        Table(
            name=view,
            columns=tuple(Column(row.name, row.type, row.comment) for row in columns),
            csv=partial(_csv, driver_of(connection), Identifier(schema, view), projects),
            comment=comment,
        )
        for (schema, view, comment), columns in groupby(rows, lambda row: (row.schema, row.view, row.view_comment))
    ]


def driver_of(connection: Connection) -> psycopg.Connection:
    return cast(psycopg.Connection, connection.connection.driver_connection)


def _csv(owner: psycopg.Connection, view: Identifier, projects: Sequence[str], names: Sequence[str]) -> Iterator[bytes]:
    statement = _COPY.format(SQL(", ").join(map(Identifier, names)), view, list(projects))
    with owner.cursor() as cursor, cursor.copy(statement) as rows:
        yield from map(bytes, rows)
