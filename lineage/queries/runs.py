"""Runs, their calls and their outputs."""

from collections.abc import Iterable
from datetime import datetime

from pydantic import BaseModel, ConfigDict
from sqlalchemy import ARRAY, ColumnElement, Connection, Text, bindparam, literal, select
from sqlmodel import col

from harmolog.lineage.graph.reading import StoredNode, find_nodes
from harmolog.lineage.graph.tables import Node
from harmolog.lineage.queries.datasets import Dataset

_RECENT_RUNS = 12
_OF_RUN = (
    select(Node)
    .where(col(Node.run_id) == bindparam("run"), col(Node.type) == bindparam("type"))
    .order_by(col(Node.seq))
)


class Run(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    project_id: str
    standard_id: str
    dataset_ids: tuple[str, ...]
    columns: tuple[str, ...] = ()
    """The source columns that the run is limited to. Empty for all."""
    method: str = "mix"
    reuse: bool = True
    submission: bool = False
    """Whether its output is the standard's own tables."""
    author: str
    time: datetime | None = None


class TableFile(BaseModel):
    """One table of a submission. Its hash is that of its file."""

    model_config = ConfigDict(frozen=True)

    name: str
    file: str
    sha256: str
    rows: int
    columns: tuple[str, ...]


class Output(BaseModel):
    """A harmonized table, and any tables that are made of it. Its hash is that of its CSV form."""

    model_config = ConfigDict(frozen=True)

    id: str
    run: str
    spec: str
    sha256: str
    rows: int
    columns: tuple[str, ...]
    open_cells: int
    tables: tuple[TableFile, ...] = ()
    time: datetime | None = None


def run_of(node: StoredNode) -> Run:
    return Run(id=node.id, project_id=node.project_id, author=node.actor, time=node.time, **node.attributes)


def output_of(node: StoredNode) -> Output:
    return Output.model_validate({"id": node.id, "run": node.run_id, "time": node.time, **node.attributes})


def list_runs(
    connection: Connection, project_ids: Iterable[str], *conditions: ColumnElement[bool], limit: int | None = None
) -> list[Run]:
    """Newest first."""
    nodes = []
    for id in project_ids:
        own = (col(Node.project_id) == id, col(Node.type) == "run", *conditions)
        nodes += find_nodes(connection, *own, newest_first=True, limit=limit)
    return [run_of(node) for node in sorted(nodes, key=lambda node: node.time, reverse=True)[:limit]]


def runs_on(connection: Connection, project_id: str, dataset: Dataset, standard: str) -> list[Run]:
    """The latest runs to a standard of that name, on this version of a dataset or an earlier one. Newest first."""
    facts = col(Node.attributes)
    named = col(Node.project_id) == project_id, col(Node.type) == "dataset", facts["name"].astext == dataset.name
    versions = connection.scalars(select(col(Node.id)).where(*named, facts["version"].as_integer() <= dataset.version))
    if not (ids := list(versions)):
        return []
    standards = select(col(Node.id)).where(col(Node.type) == "standard", facts["name"].astext == standard)
    on_it = facts["dataset_ids"].has_any(literal(ids, ARRAY(Text)))
    to_it = facts["standard_id"].astext.in_(connection.scalars(standards).all())
    return list_runs(connection, [project_id], on_it, to_it, limit=_RECENT_RUNS)


def nodes_of_run(connection: Connection, run_id: str, type: str) -> list[StoredNode]:
    return [StoredNode(**row) for row in connection.execute(_OF_RUN, {"run": run_id, "type": type}).mappings()]


def latest_output(connection: Connection, run_id: str, until: datetime | None = None) -> StoredNode | None:
    written = col(Node.run_id) == run_id, col(Node.type) == "output", *([col(Node.time) <= until] if until else [])
    return next(iter(find_nodes(connection, *written, newest_first=True, limit=1)), None)
