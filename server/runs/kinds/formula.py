"""An attribute that is computed from harmonized values. It runs in `primitives/engine/steps/formula.py`."""

from typing import Literal

from harmolog.primitives.engine.expressions.syntax import parse_expression
from harmolog.primitives.engine.expressions.tree import Column, Expression
from harmolog.primitives.engine.steps.formula import Formula
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.standard import Standard
from harmolog.server.runs.answers import Answer
from harmolog.server.runs.kinds.harmonized import HarmonizedStep, in_its_words


class FormulaDecision(HarmonizedStep):
    kind: Literal["formula"]

    label = "Formula"
    reported = "Compute {column} as {value} ({target})"
    form = {
        "column": ("Attribute", "bmi"),
        "value": ("Expression over attributes", "round(weight / (height / 100) ^ 2, 1)"),
        "target": ("Fill or replace", "fill"),
    }

    def subject(self) -> str:
        return f"the formula for {self.column}"

    @classmethod
    def parse(cls, standard: Standard, answer: Answer) -> tuple[Formula, Expression]:
        if answer.word not in ("fill", "replace"):
            raise InputError(
                f"A formula's target is `fill` (the empty cells) or `replace` (all), not {answer.target!r}."
            )
        parsed = parse_expression(answer.value, lambda _, typed: Column(column=standard.attribute(typed).name))
        name = standard.attribute(answer.column.strip()).name
        return Formula(attribute=name, expression=in_its_words(parsed, standard), action=answer.word), parsed
