"""Answers that shape the tables: transforms, filters, joins and wide to long."""

from harmolog.lineage.decisions.decision import Decision, DecisionKind
from harmolog.primitives.engine.steps.join import Join
from harmolog.primitives.engine.steps.registry import parse_step
from harmolog.primitives.engine.steps.step import TableStep
from harmolog.primitives.errors import InputError
from harmolog.server.answers.functions import answer_proposal, note_correction, transform_meant
from harmolog.server.answers.places import datasets_meant
from harmolog.server.runs.answers import Answer, answered, kind_of
from harmolog.server.runs.draft import Draft, restated
from harmolog.server.runs.functions import next_position, prepared_before
from harmolog.server.runs.spelling import same_text
from harmolog.server.runs.state import TABLE_STEP, RunState

REMOVE = "remove"


def answer_table(draft: Draft, answer: Answer) -> list[Answer]:
    """Adds, changes or removes a step. Returns the column answers that a transform's target amounts to."""
    kind, target = kind_of(answer), answer.target.strip()
    if kind == "transform" and (proposal := transform_meant(draft.state, answer)):
        return answer_proposal(draft, proposal, answer)
    if target.lower() == REMOVE or (not target and kind in ("filter", "join")):
        _remove(draft, kind, answer)
        return []
    steps = _steps(draft.state, kind, answer)
    for step in steps:
        _put(draft, kind, step, answer)
    # Running the steps now is what makes a join that fails its check an error of this answer.
    prepared = draft.state.prepared()
    tables, reached = prepared.tables, {step.dataset for step in steps}
    if not answer.dataset.strip() and (
        rest := [s[0] for s in prepared.stacks if kind != "join" and reached.isdisjoint(s)]
    ):
        draft.notes.append(
            f"The {kind} on {answer.column} was not applied to {', '.join(rest)}, for want of its columns."
        )
    if kind == "filter" and not any(table.num_rows for table in tables.values()):
        raise InputError(
            "The filter leaves no row. Values are compared exactly as they were read; put | between several, and "
            "write a range as 18..65."
        )
    if kind != "transform":
        return []
    made = [step.makes()[0] for step in steps]
    return [answer.model_copy(update={"kind": "column", "dataset": m.dataset, "column": m.column}) for m in made]


def _steps(state: RunState, kind: DecisionKind, answer: Answer) -> list[TableStep]:
    """With no dataset named, the step goes to each that has its columns; a join or a joined table takes it once."""
    steps: dict[str, TableStep] = {}
    errors = []
    for dataset in datasets_meant(state, answer):
        columns, stack = _shape_before(state, _earlier(state, kind, dataset, answer), dataset)
        try:
            step = parse_step(kind, dataset, answer.column, answer.value, answer.target, columns)
        except InputError as error:
            errors.append(error)
            continue
        if isinstance(step, Join):
            if step.right != dataset or len(state.datasets) == 1:
                steps.setdefault("", step)
        elif answer.dataset.strip() or all(name.dataset in stack for name in step.reads()):
            steps.setdefault(stack[0], step)
        else:
            errors.append(InputError(f"The {kind} reads columns of several datasets. Join them first."))
    if not steps:
        raise next(iter(errors), InputError("A join needs two datasets: `dataset` is the left, `value` the right."))
    return list(steps.values())


def _shape_before(state: RunState, old: Decision | None, dataset: str) -> tuple[dict[str, list[str]], list[str]]:
    """The columns that a step finds in the place of `old`, or at the end, and its dataset's stack."""
    prepared = prepared_before(state, old)
    stack = next(stack for stack in prepared.stacks if dataset in stack)
    return {name: cells.column_names for name, cells in prepared.tables.items()}, stack


def _earlier(state: RunState, kind: DecisionKind, dataset: str, answer: Answer) -> Decision | None:
    """The decision that this answer is another word on."""
    for old in state.find(kind, dataset=dataset):
        same_column, same_value = same_text(old.column or "", answer.column), same_text(old.value or "", answer.value)
        if kind == "join":
            same_column = same_value = _right_of(state, old.value or "") == _right_of(state, answer.value)
        if same_column and (same_value or kind != "filter"):
            return old
    return None


def _right_of(state: RunState, value: str) -> str | None:
    named = [name for name in state.datasets if value.strip(" [").casefold().startswith(name.casefold())]
    return max(named, key=len, default=None)


def _put(draft: Draft, kind: DecisionKind, step: TableStep, answer: Answer) -> None:
    state, old = draft.state, _earlier(draft.state, kind, step.dataset, answer)
    if old and old.status == "accepted" and TABLE_STEP.validate_python(old.step) == step:
        return
    note_correction(draft, old)
    position = old.context.position if old and old.context.position is not None else next_position(state)
    question = old or draft.question(kind, step.dataset, rows=state.datasets[step.dataset].rows)
    question = restated(
        question,
        column=answer.column.strip(),
        value=answer.value.strip(),
        step=step.model_dump(mode="json"),
        context=question.context.model_copy(update={"position": position}),
    )
    target = answer.column.strip() if kind == "transform" else answer.target.strip() or "keep empty"
    used = [state.datasets[step.dataset].id, *([state.datasets[step.right].id] if isinstance(step, Join) else [])]
    draft.put(answered(question, target, answer), draft.work.caller.person, grounds=used, replaces=[old] if old else [])


def _remove(draft: Draft, kind: DecisionKind, answer: Answer) -> None:
    state = draft.state
    olds = [old for dataset in datasets_meant(state, answer) if (old := _earlier(state, kind, dataset, answer))]
    if not olds and kind == "join" and _right_of(state, answer.value):
        question = draft.question(kind, datasets_meant(state, answer)[0], column=answer.column, value=answer.value)
        draft.put(answered(question, None, answer), draft.work.caller.person)
    elif not olds:
        hint = " A new filter's target is `keep` or `drop`." if kind == "filter" else ""
        raise InputError(f"The run has no such {kind} on {answer.column!r} to remove.{hint}")
    for old in olds:
        if old.status != "unmatched":
            note_correction(draft, old)
            draft.put(answered(restated(old, step=None), None, answer), draft.work.caller.person, replaces=[old])
