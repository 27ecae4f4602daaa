"""Noticing that two datasets are parts of one table. Only a person joins them."""

from dataclasses import asdict
from itertools import combinations

from harmolog.lineage.decisions.decision import Candidate
from harmolog.primitives.engine.join_keys import propose_keys
from harmolog.server.runs.draft import RULE_PLANNER, Draft
from harmolog.server.runs.state import RunState


def unconsidered_pairs(state: RunState) -> list[tuple[str, str]]:
    """Pairs of datasets that nobody has looked at. Once a person has spoken on joins, there are none."""
    if any(decision.by == "user" for decision in state.find("join")):
        return []
    return [pair for pair in combinations(state.datasets, 2) if _basis(*pair) not in state.calls]


def _basis(left: str, right: str) -> str:
    return f"keys of {left!r} and {right!r}"


def ask_about_joins(draft: Draft) -> None:
    state = draft.state
    for left, right in unconsidered_pairs(state):
        used = [state.datasets[left].id, state.datasets[right].id]
        with draft.work.call("propose_keys", {"left": left, "right": right}, used=used, about=used) as call:
            proposals = propose_keys(state.table(left).cells, state.table(right).cells)
            call.result = {"proposals": [asdict(proposal) for proposal in proposals]}
            draft.done(call, _basis(left, right))
        already_asked = any((d.value or "").startswith(f"{right}: ") for d in state.find("join"))
        if proposals and not already_asked:
            best = proposals[0]
            question = draft.question(
                "join",
                left,
                column=best.left,
                value=f"{right}: {best.right}",
                candidates=(Candidate(target=best.cardinality, score=0.5, reason=best.reason),),
                rows=state.datasets[left].rows,
                reason=f"{left} and {right} look like parts of one table. Until a person joins them, they are stacked.",
            )
            draft.put(question, RULE_PLANNER, evidence=[call.result_id])
