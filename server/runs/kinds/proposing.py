"""What the kinds of step share that the agent proposes, where it notices the shape that they undo."""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from harmolog.lineage.decisions.decision import Candidate
from harmolog.primitives.engine.steps.step import RowStep
from harmolog.server.runs.answers import Answer, answered, datasets_meant
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.delivery import LastDelivery
from harmolog.server.runs.draft import RULE_PLANNER, Draft
from harmolog.server.runs.kinds.column import ColumnDecision
from harmolog.server.runs.kinds.shaping import REMOVE, ShapingDecision
from harmolog.server.runs.state import RunState

_DECLINE = Candidate(target=REMOVE, score=0.3, reason="Leave the columns as they are.")


class Proposal(NamedTuple):
    """A row of an answers file, and why. The reason quotes no cell."""

    column: str
    value: str
    target: str
    reason: str


class ProposedStep(ShapingDecision):
    does: ClassVar[str]
    """What accepting a proposal does."""

    @classmethod
    def proposals(cls, state: RunState, dataset: str) -> Iterator[Proposal]:
        """Only on columns that people have not settled in another way."""
        raise NotImplementedError

    def carry_into(self, draft: Draft, last: LastDelivery, offered: list[RowStep]) -> None:
        """One that was declined is not proposed again."""
        words = Answer(column=self.column, value=self.value or "")
        if (
            self.status == "unmatched"
            and self.id in last.precedents
            and not self.earlier(draft.state, self.dataset, words)
        ):
            last.repeat(draft, self, draft.question(type(self), self.dataset, column=self.column, value=self.value))
        super().carry_into(draft, last, offered)

    @classmethod
    def remove_unknown(cls, draft: Draft, answer: Answer) -> None:
        """It can be declined before it is proposed."""
        for dataset in datasets_meant(draft.state, answer):
            question = draft.question(cls, dataset, column=answer.column.strip(), value=answer.value.strip())
            draft.put(answered(question, None, answer), draft.work.caller.person)


def is_settled(decision: RunDecision) -> bool:
    return decision.by in ("user", "precedent")


def propose_steps(draft: Draft) -> bool:
    """Leaves one question for each proposal that nobody has answered. Returns whether that changed the run."""
    state, before = draft.state, set(draft.state.decisions)
    asked = {d.id: d for d in state.find(ProposedStep, status="open") if not d.is_step}
    for kind, dataset in ((kind, dataset) for kind in ProposedStep.__subclasses__() for dataset in state.datasets):
        for column, value, target, reason in kind.proposals(state, dataset):
            if old := kind.earlier(state, dataset, Answer(column=column, value=value)):
                asked.pop(old.id, None)
                continue
            offers = Candidate(target=target, score=0.6, reason=kind.does), _DECLINE
            fields = {"column": column, "value": value, "candidates": offers, "reason": reason}
            question = draft.question(kind, dataset, rows=state.datasets[dataset].rows, **fields)
            draft.put(question, RULE_PLANNER, evidence=[(state.profiling(dataset) or {})["result"]])
    for question in asked.values():
        draft.set_aside(question)
    return set(state.decisions) != before


def columns_in_use(state: RunState, dataset: str) -> set[str]:
    """Those that no step is proposed on, as they have an attribute or are settled."""
    return {d.column for d in state.find(ColumnDecision, dataset=dataset) if d.target or is_settled(d)}
