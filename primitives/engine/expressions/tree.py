"""An expression as data: a tree of function calls over columns and constants."""

from collections.abc import Iterator, Mapping
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Discriminator, Tag


class _Node(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Column(_Node):
    column: str
    dataset: str | None = None
    """A dataset joined to the step's own. None means the step's own."""


class Text(_Node):
    text: str


class Number(_Node):
    number: str
    """In decimal digits, so that it is exact."""


class Call(_Node):
    function: str
    arguments: "tuple[Expression, ...]"


def _kind(node: object) -> str | None:
    """Told by its one telling field, so that a faulty node is reported once, and not once for each kind."""
    fields = node if isinstance(node, dict) else getattr(node, "__dict__", {})
    return next((name for name in ("function", "column", "text", "number") if name in fields), None)


Expression = Annotated[
    Annotated[Column, Tag("column")]
    | Annotated[Text, Tag("text")]
    | Annotated[Number, Tag("number")]
    | Annotated[Call, Tag("function")],
    Discriminator(
        _kind,
        custom_error_type="expression",
        custom_error_message="An expression needs one of the keys function, column, text and number",
    ),
]


def call(function: str, *arguments: Expression) -> Call:
    return Call(function=function, arguments=arguments)


def nodes(expression: Expression) -> Iterator[Expression]:
    """The expression and all that is inside it, from left to right."""
    yield expression
    if isinstance(expression, Call):
        for argument in expression.arguments:
            yield from nodes(argument)


def columns_in(expression: Expression) -> list[Column]:
    return list(dict.fromkeys(node for node in nodes(expression) if isinstance(node, Column)))


def substituted(expression: Expression, others: Mapping[str, Expression]) -> Expression:
    """With other expressions in the place of the columns of these names."""
    if isinstance(expression, Call):
        return call(expression.function, *(substituted(argument, others) for argument in expression.arguments))
    return others.get(expression.column, expression) if isinstance(expression, Column) else expression
