"""Steps in plain words."""

from collections.abc import Iterable

from harmolog.primitives.engine.spec.expressions import Call, Expression, columns_in
from harmolog.primitives.engine.spec.steps import Coalesce, Derive, Filter, Join, KeepFirst, MapColumn, Step, Unpivot
from harmolog.primitives.engine.transforms.code import find_code
from harmolog.primitives.engine.transforms.syntax import expression_text

_UNMATCHED = {
    "left": "keeping unmatched rows of the first",
    "inner": "keeping matched rows",
    "outer": "keeping all rows",
}


def describe_step(step: Step) -> str:
    match step:
        case Derive() if find_code(step.expression):
            columns = quoted(node.column for node in columns_in(step.expression))
            return f"Compute {step.column!r} in {step.dataset} from {columns} by a Python function."
        case Derive():
            return f"Compute {step.column!r} in {step.dataset} as {expression_text(step.expression)}."
        case Filter():
            return f"{step.action.capitalize()} the rows of {step.dataset} where {_condition(step.condition)}."
        case Join():
            keys = (repr(a) if a == b else f"{a!r} = {b!r}" for a, b in zip(step.keys, step.right_keys, strict=False))
            on = " and ".join(keys)
            return f"Join {step.dataset} with {step.right} on {on}, {step.cardinality}, {_UNMATCHED[step.kind]}."
        case Unpivot():
            return (
                f"Turn {quoted(step.columns)} of {step.dataset} into a row for each {'filled ' * step.drop_empty}cell, "
                f"with the column's name in {step.name_column!r} and the cell in {step.value_column!r}."
            )
        case MapColumn():
            unit = f", read as {step.unit}" if step.unit else ""
            return f"Fill {step.attribute} from {step.column!r} of {step.dataset}{unit}."
        case Coalesce():
            columns = quoted(name.column for name in step.columns)
            if step.open:
                return f"Leave {step.attribute} empty until it is settled which of {columns} fills it."
            return f"Fill {step.attribute} from the first of {columns} that gives a value."
        case KeepFirst():
            return f"Of the rows of {step.dataset} with the same {step.attribute}, keep the first."


def quoted(texts: Iterable[str], most: int = 12) -> str:
    """The texts as a list in a sentence, cut short where it is long."""
    every = list(texts)
    rest = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(repr(text[:80]) for text in every[:most]) + rest


def _condition(condition: Expression) -> str:
    if not (isinstance(condition, Call) and condition.function == "one_of"):
        return expression_text(condition)
    tested, *choices = map(expression_text, condition.arguments)
    return f"{tested} is " + " or ".join("empty" if choice == '""' else choice for choice in choices)
