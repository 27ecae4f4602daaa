"""Computing an expression once for each distinct combination of the cells that it reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from harmolog.primitives.engine.expressions import code, strings
from harmolog.primitives.engine.expressions.functions import FUNCTIONS, Function
from harmolog.primitives.engine.expressions.tree import Call, Column, Expression, Number, Text, nodes
from harmolog.primitives.engine.expressions.values import Result, Uncomputable, as_number, as_text, yes_no

_LARGEST_BITS = 1000


@dataclass(frozen=True)
class Cases:
    """The texts that each column has in each of `count` cases."""

    count: int
    texts: Mapping[Column, Sequence[str]]


def evaluate(expression: Expression, cases: Cases) -> list[str | Uncomputable]:
    """For each case, the result's text or why there is none. The expression has passed `check_expression`."""
    return [result if isinstance(result, Uncomputable) else as_text(result) for result in _results(expression, cases)]


def fell_back(expression: Expression, cases: Cases) -> list[bool]:
    """For each case, whether it has a result only thanks to `if_error`."""
    if not any(isinstance(node, Call) and node.function == "if_error" for node in nodes(expression)):
        return [False] * cases.count
    return [isinstance(result, Uncomputable) for result in _results(_unguarded(expression), cases)]


def _unguarded(expression: Expression) -> Expression:
    if not isinstance(expression, Call):
        return expression
    arguments = tuple(map(_unguarded, expression.arguments))
    return arguments[0] if expression.function == "if_error" else expression.model_copy(update={"arguments": arguments})


def _results(expression: Expression, cases: Cases) -> Sequence[Result]:
    if isinstance(expression, Column):
        return cases.texts[expression]
    if isinstance(expression, Text):
        return [expression.text] * cases.count
    if isinstance(expression, Number):
        return [as_number(expression.number)] * cases.count
    arguments = [_results(argument, cases) for argument in expression.arguments]
    function = FUNCTIONS[expression.function]
    if expression.function == code.PYTHON:
        from harmolog.primitives.engine.expressions.sandbox import run_code  # Only code needs the interpreter.

        return run_code(code.read_definition(code.code_of(expression)), arguments[1:])
    if function.apply is None:
        return _by_pattern(expression.function, arguments[0], str(arguments[1][0])) if cases.count else []
    return [_apply(function, values) for values in zip(*arguments, strict=True)]


def _apply(function: Function, values: tuple[Result, ...]) -> Result:
    assert function.apply
    if function.sees != "failures":
        for value in values:
            if type(value) is Uncomputable:
                return value
        if function.sees == "values" and "" in [value for value in values if type(value) is str]:
            return ""
    try:
        result = function.apply(*values)
    except Uncomputable as failure:
        return Uncomputable(*failure.args)  # A copy, since the raised one holds on to its frames.
    if type(result) is Fraction and max(abs(result.numerator), result.denominator).bit_length() > _LARGEST_BITS:
        return Uncomputable("the result has too many digits")
    return result


def _by_pattern(function: str, values: Sequence[Result], pattern: str) -> list[Result]:
    texts = ["" if isinstance(value, Uncomputable) else as_text(value) for value in values]
    found = strings.extract(texts, pattern) if function == "extract" else map(yes_no, strings.matches(texts, pattern))
    return [result if text else value for value, text, result in zip(values, texts, found, strict=True)]
