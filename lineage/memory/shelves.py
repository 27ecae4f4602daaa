"""Where a project's memory lies: on its own shelf, and on that of each library that it subscribes to."""

from collections.abc import Sequence

from sqlalchemy import ARRAY, Boolean, ColumnElement, Connection, Text, any_, bindparam, literal, literal_column, select
from sqlmodel import col

from harmolog.lineage.decisions.tables import REMEMBERED, SHELF
from harmolog.lineage.graph.tables import Node

_SUBSCRIPTIONS = (
    select(col(Node.attributes))
    .where(col(Node.project_id) == bindparam("project"), col(Node.type) == "subscription")
    .order_by(col(Node.seq))
)


def library_shelf(name: str) -> str:
    """It is also the `source` of the library's copies."""
    return f"library {name}"


def subscriptions(connection: Connection, project_id: str) -> list[str]:
    """The names of the libraries that a project subscribes to now."""
    records = connection.scalars(_SUBSCRIPTIONS, {"project": project_id})
    latest = {record["library"]: record["active"] for record in records}
    return [name for name, active in latest.items() if active]


def shelves_of(connection: Connection, project_id: str) -> list[str]:
    return [project_id, *map(library_shelf, subscriptions(connection, project_id))]


def on_shelves(shelves: Sequence[str]) -> ColumnElement[bool]:
    return (literal_column(SHELF, Text) == any_(literal(list(shelves), ARRAY(Text)))) & literal_column(
        f"({REMEMBERED})", Boolean
    )
