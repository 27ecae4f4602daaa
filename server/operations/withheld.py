"""The values that are held back from models, libraries, reports and mapping files, for a curator to look at."""

from pydantic import Field

from harmolog.server.door.access import enter_run
from harmolog.server.door.operation import Effect, Result, Role, operation
from harmolog.server.door.requests import PageRequest, RunRequest
from harmolog.server.door.work import Work
from harmolog.server.operations.runs import AnswerRequest, answer
from harmolog.server.runs.answers import Answer
from harmolog.server.runs.kinds.categorical import CategoricalDecision, discretion
from harmolog.server.runs.kinds.value import ValueDecision
from harmolog.server.runs.loading import load_run
from harmolog.server.runs.view import RunView


class WithheldRequest(RunRequest, PageRequest):
    pass


class WithheldValue(Result):
    dataset: str
    column: str
    value: str
    rows: int
    why: str


class Withheld(Result):
    holds_rows = True

    run: str
    total: int
    values: list[WithheldValue]


@operation(Effect.READS, "GET /runs/{run}/withheld", role=Role.VIEWER)
def list_withheld(work: Work, request: WithheldRequest) -> Withheld:
    """List the values that stay in the project, of the categorical columns and of the decisions on values."""
    state = load_run(work.connection, enter_run(work, request.run))
    allowed, found = discretion(state), {}
    for dataset, name in state.all_columns():
        column = allowed.column(dataset, name)
        for value, rows in column.profile.counts.items() if column.profile and column.is_open else ():
            found[dataset, name, value] = rows, column.objection(value)
    for d in state.find(ValueDecision):
        if not d.erased and d.attribute:
            found[d.dataset, d.column, d.source] = d.rows, allowed.objection(d)
    values = [
        WithheldValue(dataset=dataset, column=name, value=value, rows=rows, why=why)
        for (dataset, name, value), (rows, why) in found.items()
        if why
    ]
    return Withheld(run=state.run.id, total=len(values), values=request.page(values))


class ClearRequest(RunRequest):
    column: str
    value: str = Field(min_length=1)
    dataset: str = ""
    reason: str = ""


@operation(Effect.LEADS, "POST /runs/{run}/withheld", role=Role.CURATOR)
def clear_value(work: Work, request: ClearRequest) -> RunView:
    """Let one value leave the project, as the answer `categorical,COLUMN,VALUE,yes` does."""
    given = Answer(kind=CategoricalDecision.name, target="yes", **request.model_dump(exclude={"run"}))
    return work.perform(answer, AnswerRequest(run=request.run, answers=[given]))
