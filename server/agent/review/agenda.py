"""What a model has yet to review, by the graph alone."""

from typing import Any

from harmolog.server.agent.opinions import is_literal, why_closed
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.kinds.column import ColumnDecision
from harmolog.server.runs.kinds.value import ValueDecision
from harmolog.server.runs.state import RunState


def reviews(state: RunState) -> list[dict[str, Any]]:
    """The attributes of each batch's record, oldest first."""
    return [call for call in state.calls.values() if "reviewed" in call]


def last_fault(state: RunState, model: str) -> str | None:
    """What stopped this model's review of the run, unless it has gone on since."""
    own = [call for call in reviews(state) if call["reviewer"] == model]
    return own[-1].get("fault") if own else None


def next_stage(state: RunState) -> list[RunDecision]:
    """Decisions of one kind. Columns that fit nothing come last, since a budget is least missed there."""
    seen = {id for call in reviews(state) for id in call["reviewed"]}
    unseen = [d for d in state.decisions.values() if d.id not in seen and _is_reviewable(state, d)]
    unseen.sort(key=lambda decision: (decision.status != "open", -decision.rows))
    columns = [d for d in unseen if isinstance(d, ColumnDecision)]
    left_out = [d for d in columns if d.status == "unmatched"]
    return (
        [d for d in columns if d.status != "unmatched"]
        or [d for d in unseen if isinstance(d, ValueDecision)]
        or sorted(left_out, key=lambda decision: -decision.candidates[0].score)
    )


def _is_reviewable(state: RunState, decision: RunDecision) -> bool:
    if decision.by == "llm" or why_closed(state, decision):
        return False
    if isinstance(decision, ValueDecision):
        return not is_literal(decision)
    return bool(decision.candidates) and state.profile(decision.dataset, decision.column).kind != "empty"
