"""Proposing a Python function for what the transforms cannot do, and looking at one before approving it."""

from typing import Annotated

import pyarrow as pa
from pydantic import Field

from harmolog.lineage.decisions.decision import Decision
from harmolog.primitives.engine.expressions.code import check_code, code_call
from harmolog.primitives.engine.expressions.syntax import expression_text
from harmolog.primitives.engine.expressions.tree import Column
from harmolog.primitives.engine.local.trial import Sample, Trial, try_step
from harmolog.primitives.engine.names import spelled
from harmolog.primitives.engine.steps.derive import Derive
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.server.door.access import enter_decision, enter_run
from harmolog.server.door.operation import Effect, Request, Result, Role, operation
from harmolog.server.door.requests import Name, RunRequest
from harmolog.server.door.work import Work
from harmolog.server.privacy.refusals import OpenRefusal
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.edit import edit_run
from harmolog.server.runs.functions import code_in, record_trial
from harmolog.server.runs.kinds.categorical import disclosure
from harmolog.server.runs.kinds.registry import typed
from harmolog.server.runs.kinds.transform import TransformDecision, function_question
from harmolog.server.runs.loading import load_run
from harmolog.server.runs.profiling import profile_datasets
from harmolog.server.runs.state import RunState


class ProposalRequest(RunRequest):
    columns: list[str] = Field(min_length=1, max_length=20)
    """The source columns that the function reads, in the order of its parameters."""
    name: Name
    """The new column."""
    code: str
    """Python that defines a pure function. It gets each cell as text, and returns text, a number or None."""
    attribute: str | None = None
    """The attribute that the new column feeds. By default, the column is matched like any other."""
    dataset: str | None = None
    """Needed only where several datasets have the columns."""
    reason: str = Field(default="", max_length=1000)
    """What the function is for, shown to the curator."""
    examples: list[Annotated[list[str], Field(max_length=20)]] = Field(default=[], max_length=12)
    """Made-up cells to try it on, one list for each call."""


class Proposal(Result):
    run: str
    question: str
    """The question by which a person approves the function."""
    examples: list[Sample]
    trial: Trial | None
    """Its effect on the run's rows. A model is told it only for a function of one categorical column."""


@operation(Effect.WRITES, "POST /runs/{run}/functions", role=Role.CURATOR)
def propose_function(work: Work, request: ProposalRequest) -> Proposal:
    """Propose a Python function that computes a new column. It takes effect only when a person approves it.

    It runs in a sandbox with no files, network, clock or randomness, and may import re, math, datetime and json.
    Proposing the same name again replaces the question.
    """
    with edit_run(work, request.run) as draft:
        profile_datasets(draft)
        step = _step(draft.state, request)
        examples = _try_examples(step, request.examples)
        trial, evidence = record_trial(draft, step)
        # Even whether it failed is kept from a model, since code can be written to fail on one patient's name.
        is_told = _may_be_told(work, draft.state, step)
        if is_told:
            _require_useful(trial)
        question = _ask(draft, request, step, trial, evidence)
    return Proposal(run=draft.state.run.id, question=question.id, examples=examples, trial=trial if is_told else None)


def _step(state: RunState, request: ProposalRequest) -> Derive:
    dataset = _dataset(state, request)
    if request.name in state.prepared().tables[dataset].column_names:
        raise OpenRefusal(f"Dataset {dataset} already has a column {request.name!r}. Give the new one another name.")
    columns = [Column(column=spelled(name, state.columns(dataset)) or name) for name in request.columns]
    if len(set(columns)) < len(columns):
        raise OpenRefusal("A column is listed twice. List each once.")
    expression = code_call(request.code.strip(), columns)
    try:
        check_code(expression)
    except InputError as error:
        raise OpenRefusal(str(error)) from None
    return Derive(dataset=dataset, column=request.name, expression=expression)


def _dataset(state: RunState, request: ProposalRequest) -> str:
    if request.dataset and request.dataset not in state.datasets:
        raise UnknownName("dataset", request.dataset, state.datasets, place="this run")
    datasets = [request.dataset] if request.dataset else list(state.datasets)
    for name in request.columns:
        known = [column for dataset in datasets for column in state.columns(dataset)]
        place, datasets = " or ".join(datasets), [d for d in datasets if spelled(name, state.columns(d))]
        if not datasets:
            raise UnknownName("column", name, known, place=place)
    if len(datasets) > 1:
        raise OpenRefusal(f"The datasets {', '.join(datasets)} all have these columns. Name one in `dataset`.")
    return datasets[0]


def _try_examples(step: Derive, examples: list[list[str]]) -> list[Sample]:
    """With no examples it still runs once, so that a fault that needs no patient's cell is told to any caller."""
    names = [name.column for name in step.reads()]
    if any(len(example) != len(names) for example in examples):
        raise OpenRefusal(f"Each example needs one text for each of the columns: {', '.join(names)}.")
    cells = {name: [example[index] for example in examples] or ["1"] for index, name in enumerate(names)}
    trial = try_step(step, {step.dataset: pa.table(cells)})
    if trial.fault:
        raise OpenRefusal(trial.fault)
    return list(trial.samples) if examples else []


def _may_be_told(work: Work, state: RunState, step: Derive) -> bool:
    """The cells of several columns together are part of a patient's row, even where each is categorical."""
    first, *others = step.reads()
    return not work.caller.is_model or (not others and disclosure(state, first.dataset, first.column).shows_all)


def _require_useful(trial: Trial) -> None:
    if trial.fault:
        raise OpenRefusal(trial.fault)
    if trial.failed and all(sample.failure for sample in trial.samples):
        raise OpenRefusal(f"The function fails on every value: {trial.samples[0].failure}.")


def _ask(draft: Draft, request: ProposalRequest, step: Derive, trial: Trial, evidence: str) -> Decision:
    state, author = draft.state, draft.work.caller.software or draft.work.caller.person
    attribute = state.standard.attribute(request.attribute).name if request.attribute else None
    purpose = " ".join(request.reason.split()).rstrip(".")
    why = f"{'The model ' * (author.type == 'model')}{author.name} proposes a function{': ' * bool(purpose)}{purpose}."
    earlier = state.find(TransformDecision, dataset=step.dataset, column=step.column, status="open")
    question = function_question(draft, step, trial, why, attribute)
    return draft.put(question, author, evidence=[evidence], replaces=earlier)


class FunctionRequest(Request):
    decision: str
    """The id of a transform, or of a question about one."""


class FunctionView(Result):
    holds_rows = True

    column: str
    """The new column."""
    columns: list[str]
    """Those that it is computed from."""
    code: str
    """Empty for a transform that uses only the library."""
    expression: str
    attribute: str | None
    trial: Trial


@operation(Effect.READS, "GET /decisions/{decision}/function", role=Role.VIEWER)
def show_function(work: Work, request: FunctionRequest) -> FunctionView:
    """Show a transform's code and its effect on the run's values as they are now."""
    decision = enter_decision(work, request.decision)
    step = typed(decision).table_step()
    if not isinstance(step, Derive) or decision.run is None:
        raise InputError(f"{decision.id} holds no transform.")
    prepared = load_run(work.connection, enter_run(work, decision.run)).prepared_before(decision)
    tables = {name: prepared.tables[name] for stack in prepared.stacks if step.dataset in stack for name in stack}
    gone = [n.column for n in step.reads() if n.dataset not in tables or n.column not in tables[n.dataset].column_names]
    fault = f"The run no longer has the column {', '.join(gone)}."
    return FunctionView(
        column=step.column,
        columns=[name.column for name in step.reads()],
        code=code_in(step),
        expression=expression_text(step.expression),
        attribute=decision.attribute,
        trial=Trial(rows=decision.rows, fault=fault) if gone else try_step(step, tables),
    )
