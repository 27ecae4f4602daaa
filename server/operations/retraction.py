"""Taking a decision back, everywhere that it was reused."""

from typing import Annotated

from pydantic import StringConstraints

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.lookup import get_decisions
from harmolog.lineage.graph.reading import among, find_nodes
from harmolog.lineage.graph.tables import Node
from harmolog.lineage.memory.identity import other_ids
from harmolog.lineage.memory.impact import TouchedOutput, require_outputs, reuses_of, touched_outputs
from harmolog.lineage.queries.links import subjects_of
from harmolog.lineage.queries.runs import list_runs
from harmolog.primitives.errors import InputError
from harmolog.server.agent.loop import advance
from harmolog.server.agent.rules import RulePlanner
from harmolog.server.door.access import enter_decision, enter_import, may_see, visible_ids
from harmolog.server.door.operation import Effect, Result, Role, operation
from harmolog.server.door.requests import DecisionRequest, ProjectFilter
from harmolog.server.door.work import Work
from harmolog.server.errors import REFUSALS
from harmolog.server.runs.edit import Cause, Edit
from harmolog.server.runs.view import RunSummary, summary_of


class RetractRequest(DecisionRequest):
    why: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Retraction(Result):
    decisions: list[str]
    """The decision itself, and every one that reused it, through any number of steps."""
    outputs: list[TouchedOutput]
    stale_runs: list[str]
    """The runs in which a question reopens."""
    details: list[Decision]
    """Those of `decisions` that are in a library, or in a project that the caller may see."""
    dry_run: bool


@operation(Effect.READS, "GET /decisions/{decision}/retraction", role=Role.VIEWER)
def preview_retraction(work: Work, request: DecisionRequest) -> Retraction:
    """List what a retraction would withdraw, and the cells that it would touch."""
    roots, _ = _retractable(work, request.decision)
    reuses = get_decisions(work.connection, reuses_of(work.connection, [root.id for root in roots]))
    return _retraction(work, [*roots, *reuses], dry_run=True)


@operation(Effect.WRITES, "POST /decisions/{decision}/retraction", role=Role.CURATOR)
def retract(work: Work, request: RetractRequest) -> Retraction:
    """Withdraw a decision or a whole import, and all that reused it. Their runs ask again, and are then stale."""
    roots, cause = _retractable(work, request.decision)
    with Edit(work) as edit:
        withdrawn = edit.withdraw(roots, request.why, with_roots=True, cause=cause)
    done = _retraction(work, withdrawn, dry_run=False)
    work.batch.checks.append(lambda connection: require_outputs(connection, withdrawn, done.outputs))
    return done


def _retractable(work: Work, id: str) -> tuple[list[Decision], Cause]:
    if id.startswith("import-"):
        enter_import(work, id)
        imported = get_decisions(work.connection, subjects_of(work.connection, [id], "wasDerivedFrom", "decision"))
        if standing := [decision for decision in imported if decision.standing != "retracted"]:
            return standing, "import"
        raise InputError(f"All that {id} added was already taken back, or it added nothing.")
    decision = enter_decision(work, id)
    if decision.status == "open":
        raise InputError(f"{id} is a question, so there is nothing to retract. Answer it instead.")
    if decision.standing == "retracted":
        raise InputError(f"{id} was already retracted, on {decision.ended:%Y-%m-%d}.")
    others = get_decisions(work.connection, other_ids(work.connection, [id]).get(id, ()))
    return [decision, *others], "library" if decision.reused and not decision.run else "retraction"


def _retraction(work: Work, withdrawn: list[Decision], *, dry_run: bool) -> Retraction:
    nodes = find_nodes(work.connection, among(Node.id, [decision.id for decision in withdrawn]))
    hidden = {node.id for node in nodes if node.run_id and not may_see(work, node.project_id)}
    return Retraction(
        decisions=[decision.id for decision in withdrawn],
        outputs=touched_outputs(work.connection, withdrawn),
        stale_runs=list(dict.fromkeys(d.run for d in withdrawn if d.run and d.standing == "current")),
        details=[decision for decision in withdrawn if decision.id not in hidden],
        dry_run=dry_run,
    )


class Refreshed(Result):
    runs: list[RunSummary]
    faults: list[str]
    """Why some runs could not be refreshed."""


@operation(Effect.LEADS, "POST /refresh", role=Role.CURATOR)
def refresh(work: Work, request: ProjectFilter) -> Refreshed:
    """Give every stale run a new output. The old outputs stay, and can still be explained."""
    runs = list_runs(work.connection, visible_ids(work, request.project))
    refreshed, faults = [], []
    for run in [run for run in reversed(runs) if summary_of(work.connection, run).status == "stale"]:
        try:
            advance(work, run.id, RulePlanner())
            refreshed.append(summary_of(work.connection, run))
        except REFUSALS as error:
            faults.append(f"{run.id}: {error}")
    return Refreshed(runs=refreshed, faults=faults)
