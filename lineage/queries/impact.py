"""Forward from decisions: their reuses, the outputs that applied any of them, and the runs that those fed."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict
from sqlalchemy import Connection, select
from sqlmodel import col

from harmolog.lineage.database.sql_files import load_query
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.graph.reading import StoredNode, among, find_nodes
from harmolog.lineage.graph.tables import Node
from harmolog.lineage.queries.datasets import Dataset
from harmolog.lineage.queries.links import datasets_from, links_from, outputs_from, subjects_of

_WITH_REUSES = load_query(__package__, "impact.sql")


class AffectedOutput(BaseModel):
    model_config = ConfigDict(frozen=True)

    run: str
    output: str
    cells: int | None
    """The cells that the decisions govern. None for an output that is affected only through a dataset."""
    latest: bool
    """Whether it is its run's newest output."""
    through: str | None = None
    """The dataset version by which it is affected: the one asked about, or an earlier output that came back."""


class _Place(NamedTuple):
    id: str
    run: str | None
    kind: str
    dataset: str | None
    column: str | None
    attribute: str | None


@dataclass(frozen=True)
class Affected:
    decision_ids: list[str]
    outputs: list[AffectedOutput]


def affected_by(
    connection: Connection, project_ids: Sequence[str], decision_ids: Sequence[str], dataset_ids: Sequence[str] = ()
) -> Affected:
    """All that some decisions and datasets touched within some projects, oldest first."""
    places = [
        _Place(*row) for row in connection.execute(_WITH_REUSES, {"ids": [*decision_ids], "projects": [*project_ids]})
    ]
    by_run = defaultdict(list)
    for place in places:
        by_run[place.run or ""].append(place)
    direct = {}
    for node in find_nodes(connection, col(Node.type) == "output", among(Node.run_id, by_run)):
        if applied := [place for place in by_run[node.run_id or ""] if place.id in node.attributes["cells"]]:
            direct[node.id] = node, _cells(node, applied), None
    found: list[tuple[StoredNode, int | None, str | None]] = [*direct.values()]
    found += [(node, None, dataset) for node, dataset in _onward(connection, direct, dataset_ids)]
    found.sort(key=lambda entry: entry[0].time)
    older = _superseded(connection, [node.id for node, _, _ in found])
    outputs = [
        AffectedOutput(run=node.run_id or "", output=node.id, cells=cells, latest=node.id not in older, through=through)
        for node, cells, through in found
    ]
    return Affected([place.id for place in places], outputs)


def _cells(output: StoredNode, applied: Sequence[_Place]) -> int:
    """A cell counts once, although its column, its unit and its value each have a decision."""
    counts: dict[str, int] = output.attributes["cells"]
    of_values: Counter[tuple[str | None, ...]] = Counter()
    of_columns: Counter[tuple[str | None, ...]] = Counter()
    for place in applied:
        mapping = place.attribute, place.dataset, place.column
        if place.kind == "value":
            of_values[mapping] += counts[place.id]
        elif place.kind in ("column", "unit"):
            of_columns[mapping] = counts[place.id]
    return max((of_values | of_columns).total(), *(counts[place.id] for place in applied))


def _onward(
    connection: Connection, output_ids: Collection[str], dataset_ids: Sequence[str]
) -> Iterator[tuple[StoredNode, str]]:
    """The other outputs that were made from the datasets, or from an export of an output that is affected."""
    seen = set(output_ids)
    waiting = [*dataset_ids, *datasets_from(connection, seen)]
    while waiting:
        dataset = waiting.pop()
        fresh = [node for node in outputs_from(connection, [dataset]) if node.id not in seen]
        seen.update(node.id for node in fresh)
        waiting += datasets_from(connection, [node.id for node in fresh]) if fresh else []
        yield from ((node, dataset) for node in fresh)


def _superseded(connection: Connection, output_ids: Iterable[str]) -> set[str]:
    newer = subjects_of(connection, output_ids, "wasRevisionOf", "output")
    return {old for _, old in links_from(connection, newer, "wasRevisionOf")}


def versions_of(connection: Connection, project_id: str, name: str) -> dict[int, str]:
    """A dataset's ids by version."""
    named = col(Node.project_id) == project_id, col(Node.attributes)["name"].astext == name
    query = select(col(Node.attributes)["version"], col(Node.id)).where(col(Node.type) == "dataset", *named)
    return {int(version): str(id) for version, id in connection.execute(query)}


def decisions_on(connection: Connection, dataset: Dataset) -> list[str]:
    """What was decided or asked about a dataset version, in any run."""
    runs = subjects_of(connection, [dataset.id], "used", "run")
    query = select(col(DecisionRow.id)).where(among(DecisionRow.run, runs), col(DecisionRow.dataset) == dataset.name)
    return list(connection.scalars(query))


def agents(connection: Connection, project_ids: Sequence[str], type: Literal["person", "model"]) -> list[StoredNode]:
    return find_nodes(connection, among(Node.project_id, project_ids), col(Node.type) == type)


def decisions_by(connection: Connection, agent_ids: Iterable[str]) -> list[str]:
    return subjects_of(connection, agent_ids, "wasAttributedTo", "decision")
