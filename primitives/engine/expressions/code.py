"""`python("def ...", x, ...)`: a function of cells' text, for what the library lacks.

The sandbox is imported only when an expression holds code.
"""

import re
from collections.abc import Sequence

from harmolog.primitives.engine.expressions.conditions import Result
from harmolog.primitives.engine.expressions.tree import Call, Expression, Text, call, nodes
from harmolog.primitives.engine.expressions.values import Uncomputable, as_text

PYTHON = "python"
_DEFINITION = re.compile(r"^def\s+\w+\s*\(", re.MULTILINE)


def is_code(text: str) -> bool:
    """Whether a transform was typed as a bare function, and not as an expression."""
    return bool(_DEFINITION.search(text.strip())) and not re.match(r"\s*=?\s*\w+\(", text)


def code_call(code: str, arguments: Sequence[Expression]) -> Call:
    return call(PYTHON, Text(text=code), *arguments)


def find_code(expression: Expression) -> Call | None:
    """The first call of a function in an expression."""
    return next((node for node in nodes(expression) if isinstance(node, Call) and node.function == PYTHON), None)


def code_of(node: Call) -> str:
    assert isinstance(node.arguments[0], Text)
    return node.arguments[0].text


def parameters_of(code: str) -> tuple[str, ...]:
    from harmolog.primitives.engine.expressions.sandbox.definition import read_definition

    return read_definition(code).parameters


def check_code(node: Call) -> None:
    from harmolog.primitives.engine.expressions.sandbox.definition import read_definition

    read_definition(code_of(node)).require_arguments(len(node.arguments) - 1)


def run_code(code: str, arguments: Sequence[Sequence[Result]]) -> list[Result]:
    """The function is not called where all its arguments are empty, nor where one of them failed."""
    from harmolog.primitives.engine.expressions.sandbox.definition import read_definition
    from harmolog.primitives.engine.expressions.sandbox.execution import call_function

    cases = [_case(values) for values in zip(*arguments, strict=True)]
    distinct = list(dict.fromkeys(case for case in cases if isinstance(case, tuple) and any(case)))
    definition = read_definition(code)
    results: dict[tuple[str, ...], Result] = {}
    for case, result in zip(distinct, call_function(definition, distinct), strict=True):
        results[case] = result if isinstance(result, str) else _failed(definition.name, case, result.why)
    return [results.get(case, "") if isinstance(case, tuple) else case for case in cases]


def _case(values: Sequence[Result]) -> tuple[str, ...] | Uncomputable:
    failures = (value for value in values if isinstance(value, Uncomputable))
    return next(failures, None) or tuple(as_text(value) for value in values if not isinstance(value, Uncomputable))


def _failed(name: str, case: tuple[str, ...], why: str) -> Uncomputable:
    return Uncomputable(f"{name}({', '.join(repr(text[:80]) for text in case)}) {why}")
