"""How to read cells that a file leaves open to several readings. It is asked only where they would be used."""

from collections.abc import Callable, Sequence
from typing import Literal

import pyarrow.compute as pc

from harmolog.lineage.decisions.decision import Candidate, Decision
from harmolog.primitives.engine.builder import SpecPart
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.steps.reread import Reread
from harmolog.primitives.engine.steps.step import RowStep
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.tables.doubts import IN_DOUBT
from harmolog.primitives.tables.table import Doubt
from harmolog.server.runs.answers import Answer, datasets_meant, give
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.delivery import LastDelivery
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.state import RunState
from harmolog.server.runs.verdicts import decide
from harmolog.server.sources.spelling import meant, same_text

_EXAMPLES = 2
_FIRST = -1
"""The position before all other steps."""
# A category's values are each decided anyway, and text is copied whatever number it might be.
_HARMLESS = {"encoding": "category", "decimal": "text"}


class ReadingDecision(RunDecision):
    """`value` is the kind of doubt, and `target` one of its choices."""

    kind: Literal["reading"]

    label = "Reading"
    asks = "How are the cells of {column} to be read?"
    shapes = True

    @property
    def topic(self) -> tuple[str | None, ...]:
        return self.kind, self.column, self.value

    def subject(self) -> str:
        return f"the {self.value or 'reading'} of {self.column}"

    def choice(self) -> str:
        return f"{self.subject()} is read as {self.shown_target}"

    def bears_on(self, attributes: Sequence[str], column: str | None, feeds: Callable[[str, str], bool]) -> bool:
        return self.column == column or feeds(self.dataset, self.column)

    def spec_part(self, state: RunState) -> SpecPart | None:
        if self.status == "open":
            return Reread(dataset=self.dataset, column=self.column, doubt=self.value, open=True)
        return self.table_step()

    def carries_over(self, past: Decision) -> bool:
        """Cells that had to be mended in one file may be sound in the next."""
        return self.continues(past) and past.value == self.value and past.step is None

    def carry_into(self, draft: Draft, last: LastDelivery, offered: list[RowStep]) -> None:
        """A way to write numbers holds for cells that nobody has seen, and comes before their scale is compared."""
        state, place = draft.state, {"dataset": self.dataset, "column": self.column, "value": self.value}
        if self.value != "decimal" or not self.step or self.id not in last.precedents:
            return
        for doubt in state.table(self.dataset).doubts:
            if (doubt.column, doubt.kind) == (self.column, self.value):
                again = _question(draft, self.dataset, doubt).model_copy(update={"step": self.step})
                last.repeat(draft, self, again.with_context(position=_FIRST), state.find(ReadingDecision, **place))

    @classmethod
    def reconcile(cls, draft: Draft) -> None:
        for question in draft.state.find(cls, status="open"):
            if not _matters(draft.state, question.dataset, question.column, question.value or ""):
                draft.set_aside(question)

    @classmethod
    def answer(cls, draft: Draft, answer: Answer) -> Sequence[Answer]:
        state = draft.state
        doubts = [
            (dataset, doubt)
            for dataset in datasets_meant(state, answer)
            for doubt in state.table(dataset).doubts
            if same_text(doubt.column, answer.column) and answer.value.strip().lower() in ("", doubt.kind)
        ]
        if not doubts:
            raise InputError(f"Nothing is in doubt about how to read column {answer.column!r}.")
        for dataset, doubt in doubts:
            if not (chosen := meant(answer.target, _choices(doubt))):
                raise UnknownName("reading", answer.target, _choices(doubt), place=f"column {doubt.column}")
            olds = state.find(cls, dataset=dataset, column=doubt.column, value=doubt.kind)
            old, step = olds[0] if olds else _question(draft, dataset, doubt), _step(state, dataset, doubt, chosen[0])
            changed = old.model_copy(update={"step": step and step.model_dump(mode="json")})
            give(draft, changed.with_context(position=_FIRST if step else old.context.position), chosen[0], answer)
        return []


def ask_about_readings(draft: Draft) -> None:
    state = draft.state
    for dataset, stored in state.datasets.items():
        for doubt in state.table(dataset).doubts:
            asked = state.find(ReadingDecision, dataset=dataset, column=doubt.column, value=doubt.kind)
            if not asked and _matters(state, dataset, doubt.column, doubt.kind):
                place = {"dataset": dataset, "column": doubt.column}
                with draft.work.call("find_doubts", place, used=[stored.id], about=[stored.id]) as call:
                    call.result = {"doubt": doubt.kind, "choices": list(doubt.choices)}
                decide(draft, [_question(draft, dataset, doubt)], call)


def _matters(state: RunState, dataset: str, column: str, doubt: str) -> bool:
    name = ColumnName(dataset=dataset, column=column)
    fed = [m.attribute_in(state.standard) for m in state.mappings() if (m.dataset, m.column) == (dataset, column)]
    return any(a.type != _HARMLESS.get(doubt) for a in fed) or any(name in s.reads() for s in state.table_steps())


def _question(draft: Draft, dataset: str, doubt: Doubt) -> ReadingDecision:
    cells, choices = draft.state.table(dataset).cells[doubt.column], _choices(doubt)
    hint = " It has too many texts to mend one by one: name the encoding with --encoding, or mend the file."
    return draft.question(
        ReadingDecision,
        dataset,
        column=doubt.column,
        value=doubt.kind,
        candidates=tuple(Candidate(target=c, score=1 / len(choices), reason=_examples(doubt, c)) for c in choices),
        rows=pc.sum(pc.match_substring_regex(cells, IN_DOUBT[doubt.kind])).as_py(),
        reason=doubt.cause + hint * (len(choices) < len(doubt.choices)),
    ).with_context(rule_asked=True)


def _readings(doubt: Doubt, choice: str) -> dict[str, str]:
    return {text: readings[doubt.choices.index(choice)] for text, readings in doubt.readings.items()}


def _changes_nothing(doubt: Doubt, choice: str) -> bool:
    return all(text == read for text, read in _readings(doubt, choice).items())


def _choices(doubt: Doubt) -> list[str]:
    listed = not doubt.every_cell or doubt.kind == "decimal"
    return [choice for choice in doubt.choices if listed or _changes_nothing(doubt, choice)]


def _examples(doubt: Doubt, choice: str) -> str:
    shown = list(_readings(doubt, choice).items())[:_EXAMPLES]
    return "; ".join(f"{text[:60]!r} is {read[:60]!r}" for text, read in shown)


def _step(state: RunState, dataset: str, doubt: Doubt, choice: str) -> Reread | None:
    values = pc.unique(state.table(dataset).cells[doubt.column])
    seen = values.filter(pc.match_substring_regex(values, IN_DOUBT[doubt.kind])).to_pylist()
    texts = {} if doubt.kind == "decimal" else dict(zip(seen, seen, strict=True)) | _readings(doubt, choice)
    step = Reread(dataset=dataset, column=doubt.column, doubt=doubt.kind, texts=texts)
    return None if _changes_nothing(doubt, choice) else step
