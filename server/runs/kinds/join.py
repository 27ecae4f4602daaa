"""Joining two datasets that are parts of one table. The agent notices them, and only a person joins them."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import combinations
from typing import Literal

from harmolog.lineage.decisions.decision import Candidate
from harmolog.primitives.engine.join_keys import propose_keys
from harmolog.primitives.engine.steps.step import RowStep, TableStep
from harmolog.primitives.errors import InputError
from harmolog.server.runs.answers import Answer, answered, datasets_meant
from harmolog.server.runs.delivery import LastDelivery
from harmolog.server.runs.draft import RULE_PLANNER, Draft
from harmolog.server.runs.kinds.shaping import REMOVE, ShapingDecision
from harmolog.server.runs.state import RunState


class JoinDecision(ShapingDecision):
    kind: Literal["join"]

    label = "Join"
    asks = "Join {dataset}, by {column}, to {value}?"
    reported = "Join {column} with {value}, {target}"
    form = {
        "column": ("Its keys", "id + visit"),
        "value": ("Other dataset and its keys", "labs: pid + day"),
        "target": ("Cardinality", "many-to-one"),
    }
    removing = (REMOVE, "")
    of_codes = frozenset()

    def declining(self) -> str:
        return "Don't join" if self.status == "open" else super().declining()

    def is_meant_by(self, state: RunState, answer: Answer) -> bool:
        return _right_of(state, self.value or "") == _right_of(state, answer.value)

    def carry_into(self, draft: Draft, last: LastDelivery, offered: list[RowStep]) -> None:
        """A join that was declined is not proposed again."""
        if self.status == "unmatched" and self.id in last.precedents and _right_of(draft.state, self.value or ""):
            asked = [d for d in draft.state.find(type(self), dataset=self.dataset, status="open") if not d.is_step]
            last.repeat(
                draft, self, draft.question(type(self), self.dataset, column=self.column, value=self.value), asked
            )
        super().carry_into(draft, last, offered)

    @classmethod
    def table_of(cls, step: TableStep, stack: Sequence[str], answer: Answer) -> str:
        if len(set(step.datasets())) == 1:
            raise InputError("A join needs two datasets: `dataset` is the left, `value` the right.")
        return ""

    @classmethod
    def remove_unknown(cls, draft: Draft, answer: Answer) -> None:
        """A join can be declined before the agent has proposed it."""
        if not _right_of(draft.state, answer.value):
            super().remove_unknown(draft, answer)
        question = draft.question(cls, datasets_meant(draft.state, answer)[0], column=answer.column, value=answer.value)
        draft.put(answered(question, None, answer), draft.work.caller.person)


def _right_of(state: RunState, value: str) -> str | None:
    named = [name for name in state.datasets if value.strip(" [").casefold().startswith(name.casefold())]
    return max(named, key=len, default=None)


def unconsidered_pairs(state: RunState) -> list[tuple[str, str]]:
    """Pairs of datasets that nobody has looked at. Once a person has spoken on joins, there are none."""
    if any(decision.by or decision.is_step for decision in state.find(JoinDecision)) or _links_by_key(state):
        return []
    return [pair for pair in combinations(state.datasets, 2) if _basis(*pair) not in state.calls]


def _links_by_key(state: RunState) -> bool:
    """The standard's own tables link the rows of stacked files."""
    return len(state.datasets) > 1 and state.standard.only_tables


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
        already_asked = any((d.value or "").startswith(f"{right}: ") for d in state.find(JoinDecision))
        if proposals and not already_asked:
            best = proposals[0]
            question = draft.question(
                JoinDecision,
                left,
                column=best.left,
                value=f"{right}: {best.right}",
                candidates=(Candidate(target=best.cardinality, score=0.5, reason=best.reason),),
                rows=state.datasets[left].rows,
                reason=f"{left} and {right} look like parts of one table. Until a person joins them, they are stacked.",
            )
            draft.put(question, RULE_PLANNER, evidence=[call.result_id])
