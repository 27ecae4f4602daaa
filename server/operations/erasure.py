"""Erasing a dataset's contents, for withdrawn consent."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, StringConstraints
from sqlalchemy import Connection
from sqlmodel import col

from harmolog.lineage.database.purge import purge_erased
from harmolog.lineage.decisions.lookup import count_decisions
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.erasure.records import add_erasure
from harmolog.lineage.erasure.scope import Kin, holders, kin_of
from harmolog.lineage.errors import Conflict
from harmolog.lineage.graph.reading import StoredNode, among, find_nodes
from harmolog.lineage.graph.tables import Node
from harmolog.lineage.queries.datasets import Dataset, list_datasets
from harmolog.lineage.queries.runs import list_runs
from harmolog.primitives.errors import InputError
from harmolog.primitives.scratch import sweep_scratch
from harmolog.server.door.access import enter_project, visible_ids
from harmolog.server.door.operation import Effect, Result, Role, operation
from harmolog.server.door.requests import Name, ProjectRequest
from harmolog.server.door.work import Work
from harmolog.server.errors import NotFound
from harmolog.server.operations.chat.erasure import turns_on
from harmolog.server.sources.quoting import refusals_of, standards_from
from harmolog.server.sources.uploads import uploads_of


class ErasureRequest(ProjectRequest):
    dataset: Name
    """A dataset's name."""
    version: int | None = Field(default=None, ge=1)
    """By default, every version."""


class EraseRequest(ErasureRequest):
    why: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    """The reason. It is kept for good, so it must not name a patient."""
    confirm: str
    """The dataset's name once more, since an erasure cannot be undone."""


class Erasure(Result):
    project: str
    dataset: str
    versions: list[int]
    records: dict[str, int]
    """By type, how many records lose their contents."""
    runs: list[str]
    """The runs that lose their outputs, and cannot go on."""
    stranded_runs: list[str]
    """Other runs that cannot go on, because their standard was made from the dataset's file. Their outputs stay."""
    reuses: int
    """Decisions on other datasets that reused one of this dataset's. They stay."""
    exports: int
    """Files that have left Harmolog from these runs, and that no erasure reaches."""
    kin: list[Kin]
    """Datasets that hold the same patients' data, and stay until they are erased too."""
    dry_run: bool


@dataclass(frozen=True)
class _Plan:
    versions: list[Dataset]
    uploads: list[str]
    holders: list[StoredNode]

    @property
    def dataset_ids(self) -> list[str]:
        return [version.id for version in self.versions]


@operation(Effect.READS, "GET /datasets/{dataset}/erasure", role=Role.ADMIN)
def preview_erasure(work: Work, request: ErasureRequest) -> Erasure:
    """List what an erasure would remove, and what it would leave."""
    return _erasure(work, request, _plan(work, request), dry_run=True)


@operation(Effect.WRITES, "POST /datasets/{dataset}/erasure", role=Role.ADMIN)
def erase(work: Work, request: EraseRequest) -> Erasure:
    """Remove for good a dataset's file and cells, and all recorded text that came from them. The chain stays whole."""
    plan = _plan(work, request)
    if request.confirm != request.dataset:
        raise InputError(f"Nothing was erased. To confirm, give the dataset's name again: {request.dataset!r}.")
    if not plan.holders:
        # The first erasure may have been cut short.
        _remove_copies(work)
        raise InputError(f"Dataset {request.dataset!r} was already erased, and nothing of it is left to remove.")
    for record in add_erasure(work.batch, plan.holders, request.why):
        work.associate(record.link("wasInformedBy", work.activity.id))
    work.batch.checks.append(lambda connection: _require_complete(connection, plan))
    work.afterwards.append(lambda: _remove_copies(work))
    return _erasure(work, request, plan, dry_run=False)


def _remove_copies(work: Work) -> None:
    """Those that a killed process left, and those in the embedded database's files. Another Postgres is its owner's."""
    work.release()
    sweep_scratch()
    if not work.door.settings.database_url:
        purge_erased(work.door.engine)


def _plan(work: Work, request: ErasureRequest) -> _Plan:
    project = enter_project(work, request.project)
    stored = list_datasets(work.connection, project.id)
    named = [dataset for dataset in reversed(stored) if dataset.name == request.dataset]
    versions = [dataset for dataset in named if request.version in (None, dataset.version)]
    if named and not versions:
        raise InputError(f"Dataset {request.dataset!r} has no version {request.version}: its newest is {len(named)}.")
    quoting = refusals_of(work.connection, project, request.dataset, versions)
    uploads = uploads_of(work.connection, project.id, request.dataset, versions)
    if not named and not quoting and not uploads:
        raise NotFound("dataset", request.dataset, {d.name for d in stored}, place=f"project {project.name}")
    quoting += standards_from(work.connection, project, versions)
    quoting += turns_on(work.connection, project.id, versions)
    return _Plan(versions, uploads, holders(work.connection, [*(v.id for v in versions), *uploads], quoting))


def _require_complete(connection: Connection, plan: _Plan) -> None:
    ids = {node.id for node in plan.holders}
    if {node.id for node in holders(connection, plan.dataset_ids + plan.uploads, ids)} != ids:
        raise Conflict("The dataset was worked on meanwhile.")


def _erasure(work: Work, request: ErasureRequest, plan: _Plan, *, dry_run: bool) -> Erasure:
    connection, ids = work.connection, {node.id for node in plan.holders}
    project_ids = visible_ids(work)
    every_run = list_runs(connection, project_ids)
    runs = [run.id for run in every_run if not set(run.dataset_ids).isdisjoint(plan.dataset_ids)]
    return Erasure(
        project=request.project,
        dataset=request.dataset,
        versions=[version.version for version in plan.versions],
        records=dict(Counter(node.type for node in plan.holders)),
        runs=runs,
        stranded_runs=[run.id for run in every_run if run.standard_id in ids and run.id not in runs],
        reuses=_reuses(connection, sorted(ids)),
        exports=len(find_nodes(connection, among(Node.run_id, runs), col(Node.type) == "export")),
        kin=kin_of(connection, plan.dataset_ids, project_ids),
        dry_run=dry_run,
    )


def _reuses(connection: Connection, ids: Sequence[str]) -> int:
    elsewhere = ~among(DecisionRow.id, ids), ~col(DecisionRow.erased)
    return count_decisions(connection, among(DecisionRow.reused, ids), *elsewhere)
