"""Forward: all that a decision, a dataset version, a person, a model or a source cell touched."""

from typing import Literal

from harmolog.lineage.contents.blocks import read_rows
from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.lookup import get_decisions
from harmolog.lineage.graph.projects import get_project
from harmolog.lineage.queries.datasets import Dataset, get_datasets
from harmolog.lineage.queries.impact import AffectedOutput, affected_by, agents, decisions_by, decisions_on, versions_of
from harmolog.lineage.queries.links import get_nodes
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.server.audit.impact import Cell, DerivedCells, OutputCell
from harmolog.server.door.access import DEFAULT_PROJECT, enter_decision, enter_project, may_see, visible_ids
from harmolog.server.door.operation import Effect, Result, Role, operation
from harmolog.server.door.requests import PageRequest, ProjectFilter
from harmolog.server.door.work import Work
from harmolog.server.errors import NotFound
from harmolog.server.sources.datasets import find_dataset
from harmolog.server.sources.spelling import meant


class ImpactRequest(ProjectFilter, PageRequest):
    decision: str | None = None
    dataset: str | None = None
    """A version's id, NAME@VERSION, or a name for its newest. A name is sought in `project`, or the default one."""
    person: str | None = None
    model: str | None = None


class Impact(Result):
    runs: int
    cells: int
    """In the newest outputs of those runs."""
    total_decisions: int
    total_outputs: int
    decisions: list[Decision]
    """A page of those that were asked about and all that reused them, oldest first."""
    outputs: list[AffectedOutput]
    """A page of those that applied the decisions, or were made from such an output; oldest first."""


@operation(Effect.READS, "GET /impact", role=Role.VIEWER)
def impact(work: Work, request: ImpactRequest) -> Impact:
    """List the decisions and outputs that a decision, a dataset version, a person or a model touched."""
    if sum(name is not None for name in (request.decision, request.dataset, request.person, request.model)) != 1:
        raise InputError("Name one thing to follow: a decision, a dataset, a person or a model.")
    projects = visible_ids(work, request.project)
    if request.dataset is not None:
        dataset = _dataset(work, request.dataset, request.project)
        found = affected_by(work.connection, projects, decisions_on(work.connection, dataset), [dataset.id])
    elif request.decision is not None:
        found = affected_by(work.connection, projects, [enter_decision(work, request.decision).id])
    else:
        kind: Literal["person", "model"] = "model" if request.person is None else "person"
        found = affected_by(
            work.connection, projects, _decided_by(work, projects, kind, request.person or request.model)
        )
    return Impact(
        runs=len({output.run for output in found.outputs}),
        cells=sum(output.cells or 0 for output in found.outputs if output.latest),
        total_decisions=len(found.decision_ids),
        total_outputs=len(found.outputs),
        decisions=get_decisions(work.connection, request.page(found.decision_ids)),
        outputs=request.page(found.outputs),
    )


def _decided_by(work: Work, projects: list[str], kind: Literal["person", "model"], name: str | None) -> list[str]:
    known = agents(work.connection, projects, kind)
    named = [agent.id for agent in known if agent.attributes["name"] == name]
    if not named:
        raise NotFound(kind, name or "", {agent.attributes["name"] for agent in known})
    return decisions_by(work.connection, named)


def _dataset(work: Work, name: str, project: str | None) -> Dataset:
    for node in get_nodes(work.connection, [name]):
        if node.type == "dataset" and may_see(work, node.project_id):
            enter_project(work, get_project(work.connection, node.project_id).name)
            return get_datasets(work.connection, [name])[0]
    project_id = enter_project(work, project or DEFAULT_PROJECT).id
    # Through the index on names. `find_dataset` reads every dataset of the project, and is left to offer near matches.
    stem, _, number = name.rpartition("@")
    if versions := versions_of(work.connection, project_id, name):
        return get_datasets(work.connection, [versions[max(versions)]])[0]
    numbered = [id for version, id in versions_of(work.connection, project_id, stem).items() if str(version) == number]
    return get_datasets(work.connection, numbered)[0] if numbered else find_dataset(work, name)


class CellImpactRequest(PageRequest):
    dataset: str
    """A version's id, NAME@VERSION, or a name for its newest."""
    row: int
    """Counts the dataset's data rows from 1."""
    column: str
    project: str | None = None
    """Where a dataset's name is sought. By default, the default project."""


class CellImpact(Result):
    holds_rows = True

    dataset: Dataset
    row: int
    column: str
    value: str
    total: int
    cells: list[OutputCell]
    notes: list[str]


@operation(Effect.READS, "GET /impact/cell", role=Role.VIEWER)
def cell_impact(work: Work, request: CellImpactRequest) -> CellImpact:
    """List the output cells that were made from a source cell, in every run and in the runs that those fed."""
    dataset = _dataset(work, request.dataset, request.project)
    column = next(iter(meant(request.column, dataset.columns)), None)
    if column is None:
        raise UnknownName("column", request.column, dataset.columns, place=f"dataset {dataset.name}")
    if not 1 <= request.row <= dataset.rows:
        raise InputError(f"There is no row {request.row}: the rows of {dataset.name} are 1 to {dataset.rows}.")
    value = read_rows(work.connection, dataset.id, "cells", request.row - 1, 1)[column][0].as_py()
    derived = DerivedCells(work)
    derived.follow(Cell(dataset, request.row - 1, column))
    return CellImpact(
        dataset=dataset,
        row=request.row,
        column=column,
        value=value,
        total=len(derived.cells),
        cells=request.page(list(derived.cells.values())),
        notes=list(dict.fromkeys(derived.notes)),
    )
