"""Two columns that are parts of one quantity, such as an age in years and months."""

from collections.abc import Sequence
from typing import Literal

from harmolog.lineage.decisions.decision import Candidate
from harmolog.primitives.errors import InputError
from harmolog.primitives.matching.numbers.sums import sum_with
from harmolog.primitives.matching.results import Sum
from harmolog.server.runs.answers import Answer, datasets_meant, give
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import RULE_PLANNER, Draft
from harmolog.server.runs.kinds.column import ColumnDecision
from harmolog.server.runs.kinds.transform import TransformDecision
from harmolog.server.runs.kinds.unit import UnitDecision
from harmolog.server.runs.state import RunState
from harmolog.server.sources.spelling import same_text

ADD, APART = "add", "keep apart"


class SumDecision(RunDecision):
    """`column` holds the wholes, and `value` names the column with what is left over."""

    kind: Literal["sum"]

    label = "Sum"
    asks = "Add up {column} and {value}, for {attribute}?"
    reported = "Sum of {column} and {value}: {target}"
    shapes = True

    def subject(self) -> str:
        return f"the sum of {self.column} and {self.value}"

    def choice(self) -> str:
        return f"{self.column} and {self.value} are {'added up' if self.target == ADD else 'kept apart'}"

    @classmethod
    def reconcile(cls, draft: Draft) -> None:
        for question in draft.state.find(cls, status="open"):
            if not any(d.column in (question.column, question.value) for d in _in_doubt(draft.state)):
                draft.set_aside(question)

    @classmethod
    def answer(cls, draft: Draft, answer: Answer) -> Sequence[Answer]:
        """Adding them up amounts to a transform with its unit, in the place of the two columns."""
        if answer.word not in (ADD, APART):
            raise InputError(f"A sum takes `{ADD}` or `{APART}`, not {answer.target!r}.")
        asked = [d for name in datasets_meant(draft.state, answer) for d in draft.state.find(cls, dataset=name)]
        if not (meant := [question for question in asked if same_text(question.column, answer.column)]):
            raise InputError(f"No sum with {answer.column!r} was proposed. Write it as a transform.")
        implied = []
        for question in meant:
            give(draft, question, answer.word, answer)
            if answer.word == ADD and (parts := _parts(draft.state, question)):
                name, place = " + ".join(parts.columns), {"dataset": question.dataset, "question": "", "attribute": ""}
                rows = [
                    (TransformDecision.name, name, parts.expression, question.attribute),
                    (UnitDecision.name, name, "", parts.unit),
                    *((ColumnDecision.name, column, "", "") for column in parts.columns),
                ]
                fields = (dict(zip(("kind", "column", "value", "target"), row, strict=True)) for row in rows)
                implied += [answer.model_copy(update=place | each) for each in fields]
        return implied


def ask_about_sums(draft: Draft) -> None:
    state = draft.state
    measures = {attribute.name for attribute in state.standard.attributes if attribute.unit}
    for doubt in _in_doubt(state):
        attribute = doubt.attribute or next((candidate.target for candidate in doubt.candidates), None)
        if attribute not in measures or not (parts := _parts(state, doubt)):
            continue
        whole, rest = parts.columns
        if not state.find(SumDecision, dataset=doubt.dataset, column=whole):
            candidates = (
                Candidate(target=ADD, score=0.7, reason=f"Fill {attribute} from {parts.expression}, in {parts.unit}."),
                Candidate(target=APART, score=0.3, reason="Answer for each column by itself."),
            )
            place = {"column": whole, "value": rest, "attribute": attribute, "rows": doubt.rows}
            reason = "They seem to be parts of one quantity, so neither gives it alone."
            question = draft.question(SumDecision, doubt.dataset, candidates=candidates, reason=reason, **place)
            draft.put(question, RULE_PLANNER, grounds=[doubt.id])


def _in_doubt(state: RunState) -> list[RunDecision]:
    return [*state.find(UnitDecision, status="open"), *state.find(ColumnDecision, status="open")]


def _parts(state: RunState, decision: RunDecision) -> Sum | None:
    dataset = decision.dataset
    return sum_with(decision.column, state.columns(dataset), lambda column: state.profile(dataset, column).counts)
