"""Keeping or dropping rows by a condition."""

import re
from collections.abc import Callable, Sequence
from typing import Literal, Self

import numpy as np

from harmolog.primitives.engine.expressions.calendar import is_date
from harmolog.primitives.engine.expressions.evaluation import Cases, evaluate
from harmolog.primitives.engine.expressions.syntax import OPERATORS, expression_text, parse_expression
from harmolog.primitives.engine.expressions.tree import Call, Column, Expression, Number, Text, call, nodes
from harmolog.primitives.engine.findings import BadValues, Doubt, StepReport, Tally
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.likeness import Words, begins_alike, mark, nearly_same, words
from harmolog.primitives.engine.names import ColumnName, Names
from harmolog.primitives.engine.rows import NO_ROW, Indices, Stack
from harmolog.primitives.engine.steps.computing import ComputingStep
from harmolog.primitives.engine.steps.step import Context
from harmolog.primitives.errors import InputError
from harmolog.primitives.units.numbers import parse_number
from harmolog.primitives.wording import counted

_COMPARISON = re.compile(r"(<=|>=|<>|!=|==|[<>=≤≥≠])\s*(.*)", re.DOTALL)
_CHOICE = re.compile(r'\s*(?:"((?:[^"]|"")*)"\s*|([^|]*))\|')
_ACTIONS: dict[str, Literal["keep", "drop"]] = {"keep": "keep", "include": "keep", "drop": "drop", "exclude": "drop"}


class Filter(ComputingStep):
    """Keeps, or drops, the rows where the condition holds. It does not hold where it rests on an empty cell."""

    step: Literal["filter"] = "filter"
    condition: Expression
    action: Literal["keep", "drop"] = "keep"

    answer_kind = "filter"

    @classmethod
    def parse(cls, names: Names, column: str, value: str, target: str) -> Self:
        condition, action = parse_condition(names.find_column, column, value, target)
        return cls(dataset=names.dataset, condition=condition, action=action)

    def sentence(self) -> str:
        where = expression_text(self.condition)
        if isinstance(self.condition, Call) and self.condition.function == "one_of":
            tested, *choices = map(expression_text, self.condition.arguments)
            where = f"{tested} is " + " or ".join("empty" if choice == '""' else choice for choice in choices)
        return f"{self.action.capitalize()} the rows of {self.dataset} where {where}."

    def computes(self) -> Expression:
        return self.condition

    def selects_by(self) -> list[ColumnName]:
        return self.reads()

    def doubts(self, layout: Layout) -> list[Doubt]:
        on, every = ", ".join(name.column for name in self.reads()), tuple(layout.attributes)
        near = f"The filter nearly matches: the text in {on} differs from the filter's only in spelling or its end."
        idle = f"The filter on {on} matches no row. Correct it, or waive this if none is expected to."
        return [Doubt(f"filter on {on} is exact", near, every), Doubt(f"filter on {on} matches", idle, every[:1])]

    def apply(self, stacks: list[Stack], context: Context) -> Stack:
        [stack] = stacks
        # `and` of one argument is that argument as yes, no or empty, and fails on anything else.
        truths, codes = self.compute(call("and", self.condition), stack, context)
        kept = np.array([(truth == "yes") == (self.action == "keep") for truth in truths], np.bool_)[codes]
        near, idle = self.doubts(context.layout)
        if near.name in context.layout.watched:
            marks = self._nearly_matching(stack, truths)[codes]
            met = np.count_nonzero((kept == (self.action == "keep")) | (marks != NO_ROW))
            context.tally.met[idle.name, expression_text(self.condition)] += int(met)
            # Whichever way the filter goes, these rows stay until their check is answered.
            stack, kept = stack.marking(near.name, context.index, marks), kept | (marks != NO_ROW)
        context.tally.add(dropped=stack.rows - kept.sum())
        self._note_unseen(stack, context.tally)
        return stack.take(np.flatnonzero(kept))

    def _nearly_matching(self, stack: Stack, truths: list[str]) -> Indices:
        """A mark for each case that would go the other way, if its cells were spelled as the filter spells them.

        A row that stays is also in doubt where its cell only begins like a text for which it would be dropped.
        """
        cases, _ = self.cases([stack.columns[name] for name in self.reads()], stack.rows)
        marks = np.full(cases.count, NO_ROW, np.int32)
        for alike in (nearly_same, begins_alike):
            texts = {c: _respelled(cells, _listed(self.condition, c), alike) for c, cells in cases.texts.items()}
            results = evaluate(call("and", self.condition), Cases(cases.count, texts)) if texts != cases.texts else ()
            for case, truth in enumerate(results):
                dropped = (truth == "yes") == (self.action == "drop")
                if (truth == "yes") != (truths[case] == "yes") and (dropped or alike is nearly_same):
                    marks[case] = mark(*(cells[case] for cells in cases.texts.values()))
        return marks

    def _note_unseen(self, stack: Stack, tally: Tally) -> None:
        """A listed value that no row has is most often a slip of the pen."""
        match self.condition:
            case Call(function="one_of", arguments=[Column(), *choices]) if tally.unseen != []:
                seen = set(stack.columns[self.reads()[0]].unique().to_pylist())
                listed = tally.unseen or [choice.text for choice in choices if isinstance(choice, Text)]
                tally.unseen = [text for text in listed if text not in seen]

    def failure(self, layout: Layout) -> BadValues:
        condition = expression_text(self.condition)
        advice = (
            "Drop those rows with an earlier filter, or leave the filter's column blank and give the condition "
            f'if_error({condition}, "no").'
        )
        return BadValues(f"The filter {condition} cannot be decided in {self.dataset}", advice, fatal=True)

    def effect(self, report: StepReport) -> str:
        fate = "dropped" if self.action == "keep" else "kept"
        empty = f"; {counted(report.empty, 'row')} with an empty cell {fate}" if report.empty else ""
        return super().effect(report) + empty


def parse_condition(
    find: Callable[[str | None, str], Column], column: str, value: str, target: str
) -> tuple[Expression, Literal["keep", "drop"]]:
    if target not in _ACTIONS:
        raise InputError(f"A filter's target is `keep` or `drop`, not {target!r}.")
    action = _ACTIONS[target]
    if column.strip() in ("", "*"):
        return parse_expression(value, find), action
    tested = find(None, column)
    comparison = _COMPARISON.fullmatch(value)
    function, operand = (OPERATORS[comparison[1]][0], comparison[2]) if comparison else ("equal", value)
    if function == "not_equal":
        # Turned round, so that an empty cell counts as different too.
        action = "drop" if action == "keep" else "keep"
    listed = function in ("equal", "not_equal")
    condition = _among(tested, operand) if listed else call(function, tested, _bound(operand))
    return condition, action


def _listed(condition: Expression, column: Column) -> set[str]:
    """The texts that the condition looks for in a column."""
    tests = [n for n in nodes(condition) if isinstance(n, Call) and n.function in ("one_of", "equal", "not_equal")]
    compared = (part for test in tests if column in test.arguments for part in test.arguments)
    return {part.text for part in compared if isinstance(part, Text)}


def _respelled(cells: Sequence[str], listed: set[str], alike: Callable[[Words, Words], bool]) -> Sequence[str]:
    by_words = {words(text): text for text in sorted(listed) if words(text)}
    wordy = {key: text for key, text in by_words.items() if "".join(key).isalpha()}

    def respelled(cell: str) -> str:
        own = words(cell)
        return by_words.get(own) or next((text for key, text in wordy.items() if alike(key, own)), cell)

    return [cell if cell in listed else respelled(cell) for cell in cells] if listed else cells


def _among(tested: Column, value: str) -> Expression:
    """A range such as `18..65`, or a list of values such as `Tumor | Normal`."""
    if ".." in value and re.fullmatch(r"[-0-9. ]+", value) and value.strip("-. "):
        return _between(tested, *(side.strip() for side in value.split("..", 1)))
    return call("one_of", tested, *(Text(text=_choice(match)) for match in _CHOICE.finditer(value + "|")))


def _choice(match: re.Match[str]) -> str:
    if match[1] is not None:
        return match[1].replace('""', '"')
    return "" if match[2].strip() == "(empty)" else match[2].strip()


def _between(tested: Column, low: str, high: str) -> Expression:
    if not (low and high):
        return call("at_least" if low else "at_most", tested, _bound(low or high))
    if evaluate(call("at_most", _bound(low), _bound(high)), Cases(1, {})) != ["yes"]:
        raise InputError(f"Nothing lies from {low} to {high}. Give two numbers or two dates, the lower one first.")
    return call("and", call("at_least", tested, _bound(low)), call("at_most", tested, _bound(high)))


def _bound(text: str) -> Expression:
    text = text.strip()
    if parse_number(text) is not None:
        return Number(number=text)
    if re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text) and is_date(text):
        return Text(text=text)
    raise InputError(
        f"A filter compares with a plain number or a date such as 2020-03-31, not {text!r}. "
        "A range is written 18..65. To match a cell's very text, put all of it in double quotes."
    )
