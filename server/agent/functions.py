"""Remembered functions: what a person approved for some headers is used again where those headers come back."""

from collections import defaultdict
from collections.abc import Sequence

from sqlmodel import col

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.lookup import STANDS, find_decisions
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.memory.sameness import fold_header
from harmolog.lineage.memory.shelves import on_shelves
from harmolog.lineage.queries.datasets import get_datasets
from harmolog.primitives.engine.expressions.tree import Call, Column, Expression, columns_in
from harmolog.primitives.engine.local.trial import Trial
from harmolog.primitives.engine.steps.derive import Derive
from harmolog.primitives.tables.profile import profile_table
from harmolog.primitives.tables.table import Table
from harmolog.server.runs.draft import RULE_PLANNER, Draft, settled
from harmolog.server.runs.functions import code_in, function_of, function_question, next_position, record_trial
from harmolog.server.runs.state import RunState


def recall_functions(draft: Draft) -> None:
    """Applies, or asks about, each remembered function that the run has the columns for. Once, at its start."""
    state = draft.state
    if not state.run.reuse or any("stack" in call for call in state.calls.values()):
        return
    for history in _histories(state):
        for dataset in state.datasets:
            _recall(draft, dataset, history)


def _histories(state: RunState) -> list[list[Decision]]:
    """For each column that a function made, all that people have said about it, oldest first."""
    said = find_decisions(
        state.connection,
        on_shelves([state.run.project_id]) & col(DecisionRow.key).is_(None),
        (col(DecisionRow.kind) == "transform") & (col(DecisionRow.by) == "user") & STANDS & ~col(DecisionRow.erased),
    )
    histories = defaultdict(list)
    for decision in said:
        if decision.context.standard == state.target.name:
            histories[decision.column].append(decision)
    return [history for history in histories.values() if any(map(function_of, history))]


def _recall(draft: Draft, dataset: str, history: Sequence[Decision]) -> None:
    state = draft.state
    approvals = [(past, step) for past in _unrejected(history) if (step := _fitted(state, dataset, past))]
    if not approvals:
        return
    past, step = max(reversed(approvals), key=lambda approval: approval[0].dataset == dataset)
    trial, evidence = record_trial(draft, step)
    credit = f"{past.author} approved it in dataset {past.dataset}."
    doubt = _doubt(state, past, step, trial, disputed=any(other != step for _, other in approvals))
    question = function_question(draft, step, trial, f"{credit} {doubt}".strip(), past.attribute)
    if doubt or trial.fault or trial.failed:
        draft.put(question, RULE_PLANNER, evidence=[evidence], grounds=[past.id])
        return
    context = question.context.model_copy(update={"position": next_position(state), "rule_asked": True})
    reuse = settled(question, step.column, by="precedent", reused=past.id, context=context)
    draft.put(reuse, RULE_PLANNER, evidence=[evidence])


def _unrejected(history: Sequence[Decision]) -> list[Decision]:
    """The approvals whose code nobody has turned down since."""
    return [
        past
        for index, past in enumerate(history)
        if past.status == "accepted" and function_of(past)
        if not any(later.status == "unmatched" and later.value == past.value for later in history[index:])
    ]


def _fitted(state: RunState, dataset: str, past: Decision) -> Derive | None:
    """The past step on this dataset's headers. None if it lacks one, or the run has that column or code already."""
    step, headers = function_of(past), state.prepared().tables[dataset].column_names
    given = state.find("transform", dataset=dataset)
    if step is None or step.column in headers or any(d.column == step.column or _same_code(d, step) for d in given):
        return None
    outside = set(state.datasets[dataset].columns) - set(state.run.columns) if state.run.columns else set()
    found = {}
    for node in columns_in(step.expression):
        alike = [header for header in headers if fold_header(header) == fold_header(node.column)]
        alike = [node.column] if node.column in alike else alike
        if node.dataset or len(alike) != 1 or alike[0] in outside:
            return None
        found[node] = Column(column=alike[0])
    return Derive(dataset=dataset, column=step.column, expression=_on(step.expression, found)) if found else None


def _same_code(decision: Decision, step: Derive) -> bool:
    other = function_of(decision)
    return other is not None and code_in(other) == code_in(step) and len(other.reads()) == len(step.reads())


def _on(expression: Expression, columns: dict[Column, Column]) -> Expression:
    if isinstance(expression, Call):
        return expression.model_copy(update={"arguments": tuple(_on(node, columns) for node in expression.arguments)})
    return columns[expression] if isinstance(expression, Column) else expression


def _doubt(state: RunState, past: Decision, step: Derive, trial: Trial, *, disputed: bool) -> str:
    if trial.emptied and not any(sample.result for sample in trial.samples):
        return "Here it gives no result at all."
    if past.dataset == step.dataset:
        return ""
    if disputed:
        return "Other code has been approved for this column, too."
    if _reads_numbers(state, step) and not _has_same_headers(state, step.dataset, past):
        return "It reads numbers, whose unit or coding may be another in this dataset."
    return ""


def _reads_numbers(state: RunState, step: Derive) -> bool:
    cells = state.prepared().tables[step.dataset].select([name.column for name in step.reads()])
    return any(profile.kind == "number" for profile in profile_table(Table(cells)))


def _has_same_headers(state: RunState, dataset: str, past: Decision) -> bool:
    [earlier] = get_datasets(state.connection, [past.context.dataset_id or ""])
    return set(map(fold_header, earlier.columns)) == set(map(fold_header, state.datasets[dataset].columns))
