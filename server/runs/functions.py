"""Python functions in a run: trying one on the record, and whether one that was approved elsewhere fits here."""

from collections.abc import Sequence

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.memory.sameness import fold_header
from harmolog.lineage.queries.datasets import get_datasets
from harmolog.primitives.engine.expressions.code import code_of, find_code
from harmolog.primitives.engine.expressions.tree import Call, Column, Expression, columns_in
from harmolog.primitives.engine.local.trial import Trial, try_step
from harmolog.primitives.engine.steps.derive import Derive
from harmolog.primitives.tables.profile import profile_table
from harmolog.primitives.tables.table import Table
from harmolog.server.runs.assumptions import assumptions_of, failure
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.state import RunState


def code_in(step: Derive) -> str:
    node = find_code(step.expression)
    return code_of(node) if node else ""


def record_trial(draft: Draft, step: Derive) -> tuple[Trial, str]:
    """The trial, and the id of its record."""
    state = draft.state
    parameters = {"dataset": step.dataset, "columns": [name.column for name in step.reads()]}
    used, about = [state.datasets[step.dataset].id], state.sources_of(step.dataset)
    with draft.work.call("try_function", parameters, used=used, about=about) as made:
        trial = try_step(step, state.prepared().tables)
        made.result = {"code": code_in(step), **trial.model_dump(mode="json")}
    return trial, made.result_id


def fitted(state: RunState, dataset: str, step: Derive, given: Sequence[tuple[str, Derive | None]]) -> Derive | None:
    """A past step on this dataset's headers. None if it lacks one, or `given` has that column or code already."""
    headers = state.prepared().tables[dataset].column_names
    if step.column in headers or any(column == step.column or _same_code(other, step) for column, other in given):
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


def _same_code(other: Derive | None, step: Derive) -> bool:
    return other is not None and code_in(other) == code_in(step) and len(other.reads()) == len(step.reads())


def _on(expression: Expression, columns: dict[Column, Column]) -> Expression:
    if isinstance(expression, Call):
        return expression.model_copy(update={"arguments": tuple(_on(node, columns) for node in expression.arguments)})
    return columns[expression] if isinstance(expression, Column) else expression


def why_not_reused(state: RunState, past: RunDecision, step: Derive, trial: Trial, *, disputed: bool) -> str:
    if trial.emptied and not any(sample.result for sample in trial.samples):
        return "Here it gives no result at all."
    for each in assumptions_of(past):
        if why := failure(state, past, each.model_copy(update={"dataset": step.dataset, "filled": None})):
            return why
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
