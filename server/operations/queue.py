"""Reviewing a run one question at a time: the queue, an answer that returns the next question, and undo."""

from pydantic import Field
from sqlalchemy import ColumnElement, Connection, func, select
from sqlmodel import col

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.lookup import IS_OPEN, MOST_ROWS_FIRST, count_decisions, find_decisions, of_run
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.primitives.errors import InputError
from harmolog.server.agent.actions import Changes, changes
from harmolog.server.agent.loop import advance
from harmolog.server.agent.rules import RulePlanner
from harmolog.server.door.access import enter_run
from harmolog.server.door.operation import Effect, Result, Role, operation
from harmolog.server.door.requests import RunRequest
from harmolog.server.door.work import Work
from harmolog.server.errors import Superseded
from harmolog.server.operations.runs import AnswerRequest, record_answers
from harmolog.server.runs.answers import Answer
from harmolog.server.runs.briefing import Briefing, brief
from harmolog.server.runs.edit import Edit
from harmolog.server.runs.kinds.registry import KindName
from harmolog.server.runs.undo import last_answer, take_back
from harmolog.server.runs.view import RunSummary, summary_of


class DecisionFilter(RunRequest):
    kind: KindName | None = None
    search: str = ""
    """Words to find in the column, the value, the attribute or the target."""
    likely: bool = False
    """Only those whose first candidate has something for it and nothing against, to be confirmed together."""

    def conditions(self) -> list[ColumnElement[bool]]:
        parts = DecisionRow.column, DecisionRow.value, DecisionRow.attribute, DecisionRow.target
        words = [func.concat_ws(" ", *parts).icontains(word, autoescape=True) for word in self.search.split()]
        kind = [col(DecisionRow.kind) == self.kind] if self.kind else []
        return [*words, *kind, *([col(DecisionRow.candidates)[0]["plausible"].as_boolean()] if self.likely else [])]


class QueueRequest(DecisionFilter):
    position: int = Field(default=1, ge=1, le=10**9)
    """Which question to show in full, from 1. Past the end, the last."""
    question: str = ""
    """The id of the question to show instead, if it is still open."""
    limit: int = Field(default=25, ge=1, le=1000)


class Undoable(Result):
    operation: str
    first: Decision
    count: int


class Queue(Result):
    holds_rows = True

    summary: RunSummary
    total: int
    """The open questions that pass the filter."""
    offset: int
    questions: list[Decision]
    """The page that holds `position`, those that affect the most rows first."""
    position: int
    briefing: Briefing | None
    undoable: Undoable | None
    """What the caller's undo would take back."""
    notes: list[str] = []


@operation(Effect.READS, "GET /runs/{run}/queue", role=Role.VIEWER)
def show_queue(work: Work, request: QueueRequest) -> Queue:
    """Show a page of a run's questions, and one of them with its source values, attributes and precedents."""
    run, connection = enter_run(work, request.run), work.connection
    queued = [of_run(run.id), IS_OPEN, *request.conditions()]
    total = count_decisions(connection, *queued)
    position = min(_position(connection, request.question, queued) or request.position, total)
    offset = max(position - 1, 0) // request.limit * request.limit
    page = find_decisions(connection, *queued, order=MOST_ROWS_FIRST, limit=request.limit, offset=offset)
    last = last_answer(connection, run.id, work.caller.actor.name)
    return Queue(
        summary=summary_of(connection, run),
        total=total,
        offset=offset,
        questions=page,
        position=position,
        briefing=brief(connection, run, page[position - offset - 1]) if page else None,
        undoable=Undoable(operation=last.operation, first=last.answers[0], count=len(last.answers)) if last else None,
    )


def _position(connection: Connection, question: str, queued: list[ColumnElement[bool]]) -> int | None:
    if not question:
        return None
    ranked = select(col(DecisionRow.id), func.row_number().over(order_by=MOST_ROWS_FIRST).label("position"))
    places = ranked.where(*queued).subquery()
    position: int | None = connection.scalar(select(places.c.position).where(places.c.id == question))
    return position


class QueueAnswerRequest(QueueRequest):
    answers: list[Answer] = Field(min_length=1)


@operation(Effect.LEADS, "POST /runs/{run}/queue", role=Role.CURATOR)
def answer_in_queue(work: Work, request: QueueAnswerRequest) -> Queue:
    """Answer, let the agent go on without writing the output, and show the queue as it then is."""
    recorded = work.perform(record_answers, AnswerRequest(run=request.run, answers=request.answers, write_output=False))
    return _next(work, request, recorded)


class UndoRequest(QueueRequest):
    operation: str = ""
    """The queue's `undoable.operation`. It makes the undo fail if that is no longer your last answer."""


@operation(Effect.LEADS, "POST /runs/{run}/undo", role=Role.CURATOR)
def undo(work: Work, request: UndoRequest) -> Queue:
    """Take back your last answer on a run, and show the queue. What stood before is put again, as a revision."""
    recorded = work.perform(record_undo, request)
    reopened = max((d for d in recorded.decisions if d.status == "open"), key=lambda d: d.rows, default=None)
    return _next(work, request.model_copy(update={"question": reopened.id if reopened else ""}), recorded)


@operation(Effect.WRITES, role=Role.CURATOR)
def record_undo(work: Work, request: UndoRequest) -> Changes:
    """Put back what stood before the caller's last answer."""
    run = enter_run(work, request.run)
    work.queue_for(run.id)
    with Edit(work, replacing="undo") as edit:
        draft, last = edit.draft(run.id), last_answer(work.connection, run.id, work.caller.actor.name)
        if request.operation and (last is None or last.operation != request.operation):
            raise Superseded("That answer was changed or undone meanwhile, so nothing was undone.")
        if last is None:
            raise InputError(
                f"There is nothing to undo in run {run.id}: no answer of yours stands, or a retraction came after it. "
                "To change an earlier answer, correct it."
            )
        take_back(edit, draft, last)
    return changes(draft)


def _next(work: Work, request: QueueRequest, recorded: Changes) -> Queue:
    advance(work, recorded.run, RulePlanner(write_output=False))
    return show_queue.function(work, request).model_copy(update={"notes": recorded.notes})
