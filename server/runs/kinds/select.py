"""A filter on harmonized values. It runs in `primitives/engine/steps/select.py`."""

from typing import Literal

from harmolog.primitives.engine.expressions.tree import Column, Expression
from harmolog.primitives.engine.steps.filter import parse_condition
from harmolog.primitives.engine.steps.select import Select
from harmolog.primitives.standards.standard import Standard
from harmolog.server.runs.answers import Answer
from harmolog.server.runs.kinds.harmonized import HarmonizedStep, in_its_words
from harmolog.server.runs.state import RunState
from harmolog.server.sources.spelling import same_text


class SelectDecision(HarmonizedStep):
    kind: Literal["select"]

    label = "Select"
    reported = "Select by {column}: {target} {value}"
    form = {"column": ("Attribute", "gender"), "value": ("Condition", "female"), "target": ("Keep or drop", "keep")}

    def subject(self) -> str:
        return f"the selection by {self.column or 'a condition'}"

    def is_meant_by(self, answer: Answer) -> bool:
        return super().is_meant_by(answer) and same_text(self.value or "", answer.value)

    @property
    def changes_rows(self) -> bool:
        return True

    def withholds(self, state: RunState) -> list[str]:
        return list(state.datasets)

    @classmethod
    def parse(cls, standard: Standard, answer: Answer) -> tuple[Select, Expression]:
        condition, action = parse_condition(
            lambda _, typed: Column(column=standard.attribute(typed.strip()).name),
            answer.column,
            answer.value.strip(),
            answer.word,
        )
        return Select(condition=in_its_words(condition, standard), action=action), condition
