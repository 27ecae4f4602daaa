"""Datasets and their versions."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict
from sqlalchemy import ColumnElement, Connection, Row, exists, select
from sqlmodel import col

from harmolog.lineage.graph.reading import IDS, find_nodes
from harmolog.lineage.graph.tables import Node, Payload

_ERASED = (~exists().where(col(Payload.node_id) == col(Node.id))).label("erased")
_NEWEST_FIRST = (
    select(col(Node.id), col(Node.actor), col(Node.time), col(Node.attributes), _ERASED)
    .where(col(Node.type) == "dataset")
    .order_by(col(Node.seq).desc())
)
_BY_ID = _NEWEST_FIRST.where(col(Node.id) == IDS)


class Dataset(BaseModel):
    """One version of a dataset: a file, and the table that was read from it."""

    model_config = ConfigDict(frozen=True)

    id: str
    name: str
    version: int
    file: str
    sha256: str
    size: int
    rows: int
    columns: tuple[str, ...]
    author: str
    time: datetime | None = None
    erased: bool = False


def get_datasets(connection: Connection, ids: Sequence[str]) -> list[Dataset]:
    """Those of `ids` that are datasets, in that order."""
    found = {dataset.id: dataset for dataset in map(_dataset, connection.execute(_BY_ID, {"ids": list(ids)}))}
    return [found[id] for id in ids if id in found]


def list_datasets(connection: Connection, project_id: str) -> list[Dataset]:
    """Every version, newest first."""
    return _datasets(connection, col(Node.project_id) == project_id)


def latest_version(connection: Connection, project_id: str, name: str) -> Dataset | None:
    named = col(Node.attributes)["name"].astext == name
    return next(iter(_datasets(connection, col(Node.project_id) == project_id, named, limit=1)), None)


def _datasets(connection: Connection, *conditions: ColumnElement[bool], limit: int | None = None) -> list[Dataset]:
    return list(map(_dataset, connection.execute(_NEWEST_FIRST.where(*conditions).limit(limit))))


def _dataset(row: Row[*tuple[Any, ...]]) -> Dataset:
    return Dataset(id=row.id, author=row.actor, time=row.time, erased=row.erased, **row.attributes)


def export_with_hash(connection: Connection, project_id: str, sha256: str) -> str | None:
    """The newest export of a project that had these very bytes, which is how an output is known when it comes back."""
    same = col(Node.attributes)["sha256"].astext == sha256
    conditions = (col(Node.type) == "export", same, col(Node.project_id) == project_id)
    return next((node.id for node in find_nodes(connection, *conditions, newest_first=True, limit=1)), None)
