"""A run's steps: listing them, seeing what a change would do, and recording it."""

import pyarrow as pa

from harmolog.lineage.decisions.decision import Decision
from harmolog.primitives.engine.local.output import materialize
from harmolog.primitives.errors import InputError
from harmolog.server.agent.actions import Changes, changes
from harmolog.server.agent.loop import advance
from harmolog.server.agent.rules import RulePlanner
from harmolog.server.door.access import enter_run
from harmolog.server.door.operation import Effect, Result, Role, operation
from harmolog.server.door.requests import RunRequest
from harmolog.server.door.work import Work
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.edit import edit_run
from harmolog.server.runs.loading import load_frame, load_run
from harmolog.server.runs.spec import plan_of
from harmolog.server.runs.state import RunState
from harmolog.server.runs.steps import StepChange, change, steps_in

_ROWS = 8


class Steps(Result):
    steps: list[Decision]
    """In the order in which they run: those that shape the tables, and then those on harmonized values."""
    targets: dict[str, str]
    """By id, the target with which each would be given again."""


@operation(Effect.READS, "GET /runs/{run}/steps", role=Role.VIEWER)
def list_steps(work: Work, request: RunRequest) -> Steps:
    """List a run's transforms, filters, joins, reshapings and formulas."""
    state = load_frame(work.connection, enter_run(work, request.run))
    steps = steps_in(state)
    return Steps(steps=list(steps), targets={step.id: step.said_target(state) for step in steps})


class StepRequest(RunRequest, StepChange):
    pass


class TableEffect(Result):
    name: str
    rows_before: int
    rows_after: int
    columns_added: list[str]
    columns_removed: list[str]
    columns: list[str]
    """The new ones first."""
    rows: list[list[str]]
    """The first few, as they would be."""


class StepEffect(Result):
    holds_rows = True

    tables: list[TableEffect]
    """The run's tables or, for a step on harmonized values, its output."""
    notes: list[str]


@operation(Effect.READS, "POST /runs/{run}/steps/preview", role=Role.CURATOR)
def preview_step(work: Work, request: StepRequest) -> StepEffect:
    """Show what adding, editing, moving or removing a step would do to the tables. Nothing is recorded."""
    run = enter_run(work, request.run)
    state, draft = load_run(work.connection, run), Draft(work, load_run(work.connection, run))
    shapes = change(draft, request)
    before, after = (each.prepared().tables if shapes else _output(each) for each in (state, draft.state))
    tables = [_effect(name, before[name], cells) for name, cells in after.items()]
    return StepEffect(tables=tables, notes=draft.notes)


def _output(state: RunState) -> dict[str, pa.Table]:
    if not state.is_profiled():
        raise InputError("The run has not read its tables yet. Go on with it first.")
    return {"output": materialize(plan_of(state).spec, {n: state.table(n).cells for n in state.datasets}).coded}


def _effect(name: str, before: pa.Table, after: pa.Table) -> TableEffect:
    added = [column for column in after.column_names if column not in before.column_names]
    columns = list(dict.fromkeys([*added, *after.column_names]))
    return TableEffect(
        name=name,
        rows_before=before.num_rows,
        rows_after=after.num_rows,
        columns_added=added,
        columns_removed=[column for column in before.column_names if column not in columns],
        columns=columns,
        rows=[[row[c] or "" for c in columns] for row in after.slice(0, min(_ROWS, after.num_rows)).to_pylist()],
    )


@operation(Effect.LEADS, "POST /runs/{run}/steps", role=Role.CURATOR)
def change_step(work: Work, request: StepRequest) -> Changes:
    """Add, edit, move or remove a step, and let the agent go on without writing the output."""
    recorded = work.perform(record_step, request)
    advance(work, recorded.run, RulePlanner(write_output=False))
    return recorded


@operation(Effect.WRITES, role=Role.CURATOR)
def record_step(work: Work, request: StepRequest) -> Changes:
    """Record a change to a step, as a person's decision."""
    with edit_run(work, request.run) as draft:
        change(draft, request)
    return changes(draft)
