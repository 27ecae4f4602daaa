"""Two columns that are parts of one quantity, such as an age in years and months."""

from collections.abc import Sequence
from typing import Literal

from harmolog.lineage.decisions.decision import Candidate
from harmolog.primitives.errors import InputError
from harmolog.primitives.matching.numbers.sums import sum_with
from harmolog.primitives.matching.results import Sum
from harmolog.primitives.tables.profile import value_counts
from harmolog.server.runs.answers import Answer, datasets_meant, give
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import RULE_PLANNER, Draft
from harmolog.server.runs.kinds.column import ColumnDecision
from harmolog.server.runs.kinds.transform import TransformDecision
from harmolog.server.runs.kinds.unit import UnitDecision
from harmolog.server.runs.state import RunState
from harmolog.server.sources.spelling import meant, same_text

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
        state, implied = draft.state, []
        found = {name: parts for name in datasets_meant(state, answer) if (parts := _parts(state, name, answer.column))}
        if not found:
            raise InputError(f"Column {answer.column!r} has no other part to be added to. Write a sum as a transform.")
        for dataset, parts in found.items():
            olds = state.find(cls, dataset=dataset, column=parts.columns[0])
            old = olds[0] if olds else _question(draft, dataset, parts, _attribute(state, answer))
            if give(draft, old, answer.word, answer).target == ADD:
                name, place = " + ".join(parts.columns), {"dataset": dataset, "question": "", "attribute": ""}
                rows = [
                    (TransformDecision.name, name, parts.expression, old.attribute),
                    (UnitDecision.name, name, "", parts.unit),
                    *((ColumnDecision.name, column, "", "") for column in parts.columns),
                ]
                fields = (dict(zip(("kind", "column", "value", "target"), row, strict=True)) for row in rows)
                implied += [answer.model_copy(update=place | each) for each in fields]
        return implied

    def outdates(self, answer: Answer) -> bool:
        on_a_part = any(same_text(name or "", answer.column) for name in (self.column, self.value))
        own = (on_a_part and answer.kind != self.kind) or answer.column.strip() == self.attribute
        return self.target == ADD and own and same_text(self.dataset, answer.dataset or self.dataset)


def ask_about_sums(draft: Draft) -> None:
    state = draft.state
    measures = {attribute.name for attribute in state.standard.attributes if attribute.unit}
    for doubt in _in_doubt(state):
        attribute = doubt.attribute or next((candidate.target for candidate in doubt.candidates), "")
        parts = _parts(state, doubt.dataset, doubt.column) if attribute in measures else None
        if parts and not state.find(SumDecision, dataset=doubt.dataset, column=parts.columns[0]):
            draft.put(_question(draft, doubt.dataset, parts, attribute), RULE_PLANNER, grounds=[doubt.id])


def _question(draft: Draft, dataset: str, parts: Sum, attribute: str) -> SumDecision:
    return draft.question(
        SumDecision,
        dataset,
        column=parts.columns[0],
        value=parts.columns[1],
        attribute=attribute,
        candidates=(
            Candidate(target=ADD, score=0.7, reason=f"Fill {attribute} from {parts.expression}, in {parts.unit}."),
            Candidate(target=APART, score=0.3, reason="Answer for each column by itself."),
        ),
        rows=draft.state.datasets[dataset].rows,
        reason="They seem to be parts of one quantity, so neither gives it alone.",
    )


def _attribute(state: RunState, answer: Answer) -> str:
    if not answer.attribute.strip():
        raise InputError("Say which attribute the sum fills, in a column named `attribute`.")
    return state.standard.attribute(answer.attribute.strip()).name


def _in_doubt(state: RunState) -> list[RunDecision]:
    return [*state.find(UnitDecision, status="open"), *state.find(ColumnDecision, status="open")]


def _parts(state: RunState, dataset: str, column: str) -> Sum | None:
    cells = state.prepared().tables[dataset]
    named = meant(column, cells.column_names)
    return sum_with(named[0], cells.column_names, lambda name: value_counts(cells[name])) if named else None
