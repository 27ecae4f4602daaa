"""Functions in a run: trying one on the record, and asking a person to approve it."""

from harmolog.lineage.decisions.decision import Candidate, Decision
from harmolog.primitives.engine.expressions.code import code_of, find_code
from harmolog.primitives.engine.expressions.tree import Text, call
from harmolog.primitives.engine.local.execution import Prepared, prepare
from harmolog.primitives.engine.local.trial import Trial, try_step
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.steps.derive import Derive
from harmolog.primitives.errors import InputError
from harmolog.primitives.wording import counted
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.state import TABLE_STEP, RunState

APPROVE, APPROVE_PARTLY = "approve", "approve partly"


def derive_of(decision: Decision) -> Derive | None:
    step = TABLE_STEP.validate_python(decision.step) if decision.kind == "transform" and decision.step else None
    return step if isinstance(step, Derive) else None


def function_of(decision: Decision) -> Derive | None:
    """The decision's step, if that holds code."""
    step = derive_of(decision)
    return step if step and find_code(step.expression) else None


def code_in(step: Derive) -> str:
    node = find_code(step.expression)
    return code_of(node) if node else ""


def partly(step: Derive) -> Derive:
    """The same step, leaving empty the cells that it fails on."""
    return step.model_copy(update={"expression": call("if_error", step.expression, Text(text=""))})


def next_position(state: RunState) -> int:
    return 1 + max((d.context.position for d in state.decisions.values() if d.context.position is not None), default=-1)


def prepared_before(state: RunState, decision: Decision | None) -> Prepared:
    """The tables as the steps before this one leave them. A new step or a proposal comes after them all."""
    position = decision.context.position if decision else None
    if position is None:
        return state.prepared()
    steps = zip(state.table_decisions(), state.table_steps(), strict=True)
    earlier = [step for other, step in steps if (other.context.position or 0) < position]
    return prepare(earlier, {name: state.table(name).cells for name in state.datasets})


def require_inputs(state: RunState) -> None:
    """Refuses to go on while a step reads the column of a transform that was withdrawn."""
    for question in state.find("transform", status="open"):
        made = ColumnName(dataset=question.dataset or "", column=question.column or "")
        if readers := [step for step in state.table_steps() if made in step.reads()]:
            raise InputError(
                f"The transform {made.column} was withdrawn, and a later step reads it: {readers[0].sentence()} "
                f"Give the transform anew, approve it again ({question.id}), or remove that step."
            )


def record_trial(draft: Draft, step: Derive) -> tuple[Trial, str]:
    """The trial, and the id of its record."""
    state = draft.state
    parameters = {"dataset": step.dataset, "columns": [name.column for name in step.reads()]}
    used, about = [state.datasets[step.dataset].id], state.sources_of(step.dataset)
    with draft.work.call("try_function", parameters, used=used, about=about) as made:
        trial = try_step(step, state.prepared().tables)
        made.result = {"code": code_in(step), **trial.model_dump(mode="json")}
    return trial, made.result_id


def function_question(draft: Draft, step: Derive, trial: Trial, why: str, attribute: str | None = None) -> Decision:
    if trial.fault:
        effect, candidates = trial.fault, []
    elif trial.failed:
        effect = f"It fails on {trial.failed:,} of {counted(trial.rows, 'row')}."
        candidates = [Candidate(target=APPROVE_PARTLY, score=0.5, reason="Use it, and leave empty what it fails on.")]
    else:
        effect = f"It leaves {counted(trial.emptied, 'filled row')} empty." if trial.emptied else ""
        candidates = [Candidate(target=APPROVE, score=0.5, reason="Use the function.")]
    return draft.question(
        "transform",
        step.dataset,
        column=step.column,
        value=code_in(step),
        attribute=attribute,
        step=step.model_dump(mode="json"),
        candidates=tuple(candidates),
        rows=trial.rows,
        reason=f"{why} {effect}".strip(),
    )
