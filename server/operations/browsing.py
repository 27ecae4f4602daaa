"""A run's decisions and cells, a page at a time."""

from pydantic import Field
from sqlalchemy import Connection, func, select
from sqlmodel import col

from harmolog.lineage.contents.blocks import read_rows
from harmolog.lineage.decisions.decision import By, Decision, Status
from harmolog.lineage.decisions.lookup import IS_CURRENT, MOST_ROWS_FIRST, count_decisions, find_decisions, of_run
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.graph.projects import get_project
from harmolog.lineage.queries.runs import Output, nodes_of_run
from harmolog.server.door.access import enter_decision, enter_run
from harmolog.server.door.operation import Effect, Result, Role, operation
from harmolog.server.door.requests import DecisionRequest, PageRequest, RunRequest, TableRequest
from harmolog.server.door.work import Work
from harmolog.server.operations.queue import DecisionFilter
from harmolog.server.runs.briefing import Briefing, brief
from harmolog.server.runs.distributions import updates_of
from harmolog.server.runs.loading import load_frame
from harmolog.server.runs.page import Cell, read_page, read_table_page
from harmolog.server.runs.stored import StoredOutput
from harmolog.server.runs.story import Step, steps_of
from harmolog.server.runs.tables import tables_of
from harmolog.server.runs.updating import Update
from harmolog.server.runs.view import RunSummary, is_stale, notes_of, summary_of

_FEW = 6
_BY_COLUMN = (
    col(DecisionRow.status) != "accepted",
    col(DecisionRow.dataset),
    func.lower(DecisionRow.column),
    col(DecisionRow.kind),
    col(DecisionRow.rows).desc(),
    col(DecisionRow.seq),
)


@operation(Effect.READS, role=Role.VIEWER)
def summarize_run(work: Work, request: RunRequest) -> RunSummary:
    """Show a run without its decisions."""
    return summary_of(work.connection, enter_run(work, request.run))


class RunDigest(RunSummary):
    decided_by: dict[str, int]
    accepted: int
    left_out: int
    most_left_out: list[Decision]
    """The few that affect the most rows."""
    saved_by_memory: int
    unreviewed: int
    updates: list[Update]
    sign_offs: list[Step]
    """Of the newest output."""
    notes: list[str]


@operation(Effect.READS, role=Role.VIEWER)
def digest_run(work: Work, request: RunRequest) -> RunDigest:
    """Show a run with counts in the place of its decisions."""
    run, connection = enter_run(work, request.run), work.connection
    summary, frame = summary_of(connection, run), load_frame(connection, run)
    own, by, status = (of_run(run.id), IS_CURRENT), col(DecisionRow.by), col(DecisionRow.status)
    saved = (by == "precedent") & col(DecisionRow.context)["rule_asked"].as_boolean()
    counted = {"accepted": status == "accepted", "left_out": status == "unmatched", "saved_by_memory": saved}
    counted["unreviewed"] = col(DecisionRow.unreviewed).is_(True)
    counts = select(*(func.count().filter(each).label(name) for name, each in counted.items())).where(*own)
    newest = summary.output.id if summary.output else None
    signed = [node.id for node in nodes_of_run(connection, run.id, "signoff") if node.attributes["output"] == newest]
    return RunDigest(
        **dict(summary),
        **connection.execute(counts).one()._asdict(),
        decided_by=_decided_by(connection, run.id),
        most_left_out=find_decisions(connection, *own, counted["left_out"], order=MOST_ROWS_FIRST, limit=_FEW),
        updates=[] if summary.status == "erased" else updates_of(frame, newest),
        sign_offs=steps_of(connection, signed) if signed else [],
        notes=list(dict.fromkeys(notes_of(frame, summary))),
    )


def _decided_by(connection: Connection, run_id: str) -> dict[str, int]:
    by = col(DecisionRow.by)
    counts = select(by, func.count()).where(of_run(run_id), IS_CURRENT, by.is_not(None)).group_by(by)
    return {str(who): count for who, count in connection.execute(counts)}


class DecisionsRequest(DecisionFilter, PageRequest):
    by: By | None = None
    author: str | None = None
    status: Status | None = None
    """By default, all but the open ones."""


class Decisions(Result):
    total: int
    decisions: list[Decision]
    decided_by: dict[str, int]
    """Of the whole run, whatever the filter."""
    people: list[str]
    """Those whose answers stand in the run."""


@operation(Effect.READS, "GET /runs/{run}/decisions", role=Role.VIEWER)
def list_decisions(work: Work, request: DecisionsRequest) -> Decisions:
    """List the decisions that stand in a run, column by column, with those that leave something out last."""
    run, connection = enter_run(work, request.run), work.connection
    own = of_run(run.id), IS_CURRENT
    asked = [getattr(DecisionRow, n) == v for n in ("by", "author", "status") if (v := getattr(request, n))]
    wanted = [*own, *request.conditions(), *asked, *([] if request.status else [col(DecisionRow.status) != "open"])]
    people = select(col(DecisionRow.author)).where(*own, col(DecisionRow.by) == "user").distinct()
    return Decisions(
        total=count_decisions(connection, *wanted),
        decisions=find_decisions(connection, *wanted, order=_BY_COLUMN, limit=request.limit, offset=request.offset),
        decided_by=_decided_by(connection, run.id),
        people=sorted(filter(None, connection.scalars(people))),
    )


class DecisionView(Briefing):
    project: str


@operation(Effect.READS, "GET /decisions/{decision}", role=Role.VIEWER)
def show_decision(work: Work, request: DecisionRequest) -> DecisionView:
    """Show a decision or a question, with its source values, attributes and precedents."""
    decision = enter_decision(work, request.decision)
    run = enter_run(work, decision.run) if decision.run else None
    briefing = brief(work.connection, run, decision) if run else Briefing(decision=decision)
    return DecisionView(**dict(briefing), project=get_project(work.connection, work.project_id).name)


class CellsRequest(TableRequest, PageRequest):
    limit: int = Field(default=50, ge=1, le=1000)
    sources: bool = False
    """Give the source text of every cell, and not only of the empty ones."""


class Cells(Result):
    holds_rows = True

    output: Output
    stale: bool
    rows: list[list[Cell]]


@operation(Effect.READS, "GET /runs/{run}/cells", role=Role.VIEWER)
def list_cells(work: Work, request: CellsRequest) -> Cells:
    """Read a page of a run's output, with each cell's state: filled, empty in the source, open or left out."""
    stored = StoredOutput.find(work, request.run, request.output)
    if request.table:
        rows = read_table_page(
            tables_of(stored, request.table)[0], request.offset, request.limit, with_sources=request.sources
        )
    else:
        rows = read_page(stored, request.offset, request.limit, with_sources=request.sources)
    return Cells(output=stored.output, stale=is_stale(work.connection, stored.node), rows=rows)


class RowsRequest(TableRequest, PageRequest):
    pass


class Rows(Result):
    holds_rows = True

    output: Output
    stale: bool
    rows: list[list[str]]


@operation(Effect.READS, "GET /runs/{run}/rows", role=Role.VIEWER)
def list_rows(work: Work, request: RowsRequest) -> Rows:
    """Read a page of a run's output."""
    stored = StoredOutput.find(work, request.run, request.output)
    if request.table:
        page = tables_of(stored, request.table)[0].page(request.offset, request.limit)
    else:
        page = read_rows(work.connection, stored.node.id, "cells", request.offset, request.limit)
    rows = [list(row.values()) for row in page.to_pylist()]
    return Rows(output=stored.output, stale=is_stale(work.connection, stored.node), rows=rows)
