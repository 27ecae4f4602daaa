"""The library of functions, and the check that an expression uses them rightly."""

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from harmolog.primitives.engine.expressions import arithmetic, calendar, code, conditions, strings
from harmolog.primitives.engine.expressions.tree import Call, Expression, Number, Text, nodes
from harmolog.primitives.engine.expressions.values import Result, as_number, as_text, as_truth, yes_no
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.units.dates import canonical_order
from harmolog.primitives.units.numbers import parse_number
from harmolog.primitives.units.units import convert_unit
from harmolog.primitives.wording import counted


@dataclass(frozen=True)
class Function:
    parameters: str
    """As shown to a person, and as checked: `?` marks an optional one, `...` any more, and quotes a constant."""
    apply: Callable[..., Result] | None
    """None for the functions of patterns and for code, which take a whole column at once."""
    sees: Literal["values", "empties", "failures"] = "values"
    """Unless it sees them, an empty argument makes the result empty and a failed argument makes it fail."""


def _numeric(parameters: str, apply: Callable[..., Fraction | int]) -> Function:
    return Function(parameters, lambda *values: Fraction(apply(*map(as_number, values))))


FUNCTIONS: dict[str, Function] = {
    "add": _numeric("a, b", operator.add),
    "subtract": _numeric("a, b", operator.sub),
    "multiply": _numeric("a, b", operator.mul),
    "divide": Function("a, b", arithmetic.divide),
    "power": Function("a, b", arithmetic.power),
    "negate": _numeric("a", operator.neg),
    "number": _numeric("x", operator.pos),
    "abs": _numeric("x", abs),
    "floor": _numeric("x", math.floor),
    "ceil": _numeric("x", math.ceil),
    "sqrt": Function("x", lambda x: arithmetic.power(x, "0.5")),
    "ln": Function("x", lambda x: arithmetic.logarithm(x, natural=True)),
    "log10": Function("x", lambda x: arithmetic.logarithm(x, natural=False)),
    "mod": Function("a, b", arithmetic.remainder),
    "round": Function("x, places?", arithmetic.round_half_up),
    "min": Function("a, b, ...", conditions.extreme(min)),
    "max": Function("a, b, ...", conditions.extreme(max)),
    "sum": _numeric("a, b, ...", lambda *numbers: sum(numbers)),
    "mean": _numeric("a, b, ...", lambda *numbers: sum(numbers, Fraction()) / len(numbers)),
    "convert": Function('x, "from", "to"', arithmetic.in_unit),
    "bins": Function(
        "x, label, cut, label, ...", lambda x, *rest: x if x == "" else arithmetic.bins(x, *rest), "empties"
    ),
    "date": Function('x, "order"?', lambda *x: calendar.read_date(*x).iso),
    "year": Function('x, "order"?', calendar.year),
    "month": Function('x, "order"?', calendar.month),
    "day": Function('x, "order"?', lambda *x: Fraction(calendar.whole_date(*x).day)),
    "make_date": Function("year, month, day", calendar.make_date),
    "days_between": Function('start, end, "order"?', calendar.days_between),
    "months_between": Function('start, end, "order"?', calendar.months_between),
    "years_between": Function('start, end, "order"?', calendar.years_between),
    "add_days": Function('start, days, "order"?', calendar.add_days),
    "concat": Function("a, b, ...", strings.concat),
    "join": Function("separator, a, b, ...", strings.join, "empties"),
    "split": Function("x, separator, position", strings.split),
    "left": Function("x, count", strings.left),
    "right": Function("x, count", strings.right),
    "length": Function("x", lambda x: Fraction(len(as_text(x)))),
    "replace": Function("x, old, new", strings.replace, "empties"),
    "trim": Function("x", lambda x: " ".join(as_text(x).split())),
    "upper": Function("x", lambda x: as_text(x).upper()),
    "lower": Function("x", lambda x: as_text(x).lower()),
    "extract": Function('x, "pattern"', None),
    "matches": Function('x, "pattern"', None),
    "contains": Function("x, part", lambda x, part: yes_no(as_text(part) in as_text(x))),
    "equal": Function("a, b", lambda a, b: yes_no(conditions.equal(a, b))),
    "not_equal": Function("a, b", lambda a, b: yes_no(not conditions.equal(a, b))),
    "less": Function("a, b", conditions.ordered(operator.lt)),
    "at_most": Function("a, b", conditions.ordered(operator.le)),
    "greater": Function("a, b", conditions.ordered(operator.gt)),
    "at_least": Function("a, b", conditions.ordered(operator.ge)),
    "one_of": Function("x, choice, ...", conditions.one_of, "empties"),
    "is_empty": Function("x", lambda x: yes_no(x == ""), "empties"),
    "not": Function("condition", lambda condition: yes_no(not as_truth(condition))),
    "and": Function("a, b, ...", conditions.settled_by(False), "failures"),
    "or": Function("a, b, ...", conditions.settled_by(True), "failures"),
    "if": Function("condition, then, otherwise", conditions.choose, "failures"),
    "coalesce": Function("a, b, ...", conditions.coalesce, "failures"),
    "blank": Function("x, code, ...", conditions.blank, "empties"),
    "if_error": Function("x, fallback", conditions.if_error, "failures"),
    code.PYTHON: Function('"code", x, ...', None),
}


def check_expression(expression: Expression, more: Mapping[str, str] | None = None) -> None:
    """Refuses what would be wrong for every row: an unknown function, unit or pattern, or the wrong arguments.

    `more` gives the parameters of further functions, which the caller computes.
    """
    known = {name: function.parameters for name, function in FUNCTIONS.items()} | dict(more or {})
    for node in nodes(expression):
        if isinstance(node, Number) and parse_number(node.number) is None:
            raise InputError(f"{node.number!r} is not a plain number.")
        if isinstance(node, Call):
            _check_constants(node, _constants(node, known))


def _constants(node: Call, known: Mapping[str, str]) -> dict[str, str]:
    """The call's constant arguments by name, once their count is found right."""
    if node.function not in known:
        raise UnknownName("function", node.function, known)
    usage = f"{node.function}({known[node.function]})"
    names, count = known[node.function].split(", "), len(node.arguments)
    if count < sum(name[-1] not in "?." for name in names) or (count > len(names) and names[-1] != "..."):
        raise InputError(f"{node.function} cannot take {counted(count, 'argument')}. Write {usage}.")
    constants = {}
    for name, argument in zip(names, node.arguments, strict=False):
        if name.startswith('"'):
            if not isinstance(argument, Text):
                raise InputError(f"In {usage}, {name.rstrip('?')} must be text in quotes.")
            constants[name.strip('"?')] = argument.text
    return constants


def _check_constants(node: Call, constants: dict[str, str]) -> None:
    if "order" in constants:
        canonical_order(constants["order"])
    if "pattern" in constants:
        strings.extract([], constants["pattern"])
    if "code" in constants:
        code.check_code(node)
    if "from" in constants:
        convert_unit(Fraction(0), constants["from"], constants["to"])
    if node.function == "split" and node.arguments[1] == Text(text=""):
        raise InputError("split needs a separator. For the first or last characters, use left or right.")
    if node.function == "bins":
        cuts = [parse_number(cut.number) if isinstance(cut, Number) else None for cut in node.arguments[2::2]]
        if len(node.arguments) % 2 or cuts != sorted({cut for cut in cuts if cut is not None}):
            raise InputError('bins takes labels with rising numbers between them: bins(age, "child", 18, "adult").')
