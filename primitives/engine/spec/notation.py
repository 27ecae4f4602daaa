"""Table steps as rows of an answers file, and as sentences."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, get_args

from harmolog.primitives.engine.spec.expressions import Column, Expression, Number, Text, call
from harmolog.primitives.engine.spec.names import Names, listed_names
from harmolog.primitives.engine.spec.sentences import describe_step
from harmolog.primitives.engine.spec.steps import Cardinality, Derive, Filter, Join, TableStep, Unpivot
from harmolog.primitives.engine.transforms.calendar import is_date
from harmolog.primitives.engine.transforms.code import code_call, is_code, parameters_of
from harmolog.primitives.engine.transforms.evaluation import Cases, evaluate
from harmolog.primitives.engine.transforms.syntax import OPERATORS, parse_expression
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.units.numbers import parse_number

__all__ = ["KINDS", "describe_step", "parse_step"]

KINDS = ("transform", "filter", "join", "unpivot")

_COMPARISON = re.compile(r"(<=|>=|<>|!=|==|[<>=≤≥≠])\s*(.*)", re.DOTALL)
_CHOICE = re.compile(r'\s*(?:"((?:[^"]|"")*)"\s*|([^|]*))\|')
_SIDE = r"(one|many|1|n|m)"
_CARDINALITY = re.compile(rf"\b{_SIDE}[-_ ]*(?:to|:)[-_ ]*{_SIDE}\b")
_ACTIONS: dict[str, Literal["keep", "drop"]] = {"keep": "keep", "include": "keep", "drop": "drop", "exclude": "drop"}
_JOIN_KINDS: dict[str, Literal["left", "inner", "outer"]] = {"": "left", "left": "left", "inner": "inner"}
_JOIN_KINDS |= {"outer": "outer", "full": "outer", "full outer": "outer", "left outer": "left"}


def parse_step(
    kind: str, dataset: str, column: str, value: str, target: str, columns: Mapping[str, Sequence[str]]
) -> TableStep:
    """The step that one row of an answers file gives. `columns` holds each dataset's columns at that row."""
    names = Names(columns, dataset).seen_from(dataset)
    match kind.strip().lower():
        case "transform":
            return _derive(names, column.strip(), value)
        case "filter":
            return _filter(names, column, value.strip(), target.strip().lower())
        case "join":
            return _join(names, column, value.strip(), target.strip().lower())
        case "unpivot":
            return _unpivot(names, column, value, target.strip().lower())
    raise UnknownName("kind of step", kind, KINDS)


def _derive(names: Names, column: str, value: str) -> Derive:
    if not column or not value.strip():
        raise InputError("A transform needs the new column's name in `column` and an expression in `value`.")
    return Derive(dataset=names.dataset, column=names.new(column), expression=_expression(names, value.strip()))


def _expression(names: Names, value: str) -> Expression:
    """A constant that stands alone is kept as typed, and a column that does needs no brackets."""
    if parse_number(value) is not None:
        return Text(text=value)
    if names.has(value):
        return Column(column=names.own(value))
    return _function(names, value) if is_code(value) else parse_expression(value, names.find_column)


def _function(names: Names, code: str) -> Expression:
    """A bare function reads the columns that its parameters are named after."""
    return code_call(code, [names.find_column(None, names.of_parameter(name)) for name in parameters_of(code)])


def _filter(names: Names, column: str, value: str, target: str) -> Filter:
    if target not in _ACTIONS:
        raise InputError(f"A filter's target is `keep` or `drop`, not {target!r}.")
    action = _ACTIONS[target]
    if column.strip() in ("", "*"):
        return Filter(dataset=names.dataset, condition=parse_expression(value, names.find_column), action=action)
    tested = names.find_column(None, column)
    comparison = _COMPARISON.fullmatch(value)
    function, operand = (OPERATORS[comparison[1]][0], comparison[2]) if comparison else ("equal", value)
    if function == "not_equal":
        # Turned round, so that an empty cell counts as different too.
        action = "drop" if action == "keep" else "keep"
    listed = function in ("equal", "not_equal")
    condition = _among(tested, operand) if listed else call(function, tested, _bound(operand))
    return Filter(dataset=names.dataset, condition=condition, action=action)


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


def _join(names: Names, column: str, value: str, target: str) -> Join:
    right, right_text = _right_side(names, value)
    keys = names.several(column)
    right_keys = right.several(right_text) if right_text.strip() else tuple(map(right.own, keys))
    if not keys or len(keys) != len(right_keys):
        raise InputError(
            "A join needs its keys in `column`, and as many on the right: `id + visit`, `labs: pid + day`."
        )
    sides = _CARDINALITY.search(target)
    kind = " ".join(word for word in re.findall(r"\w+", _CARDINALITY.sub("", target)) if word != "join")
    if sides is None or kind not in _JOIN_KINDS:
        raise InputError(
            f"A join's target is one of {', '.join(get_args(Cardinality))}, and then left, inner or outer if you "
            f"wish; not {target!r}."
        )
    words = "-to-".join("one" if side in ("one", "1") else "many" for side in sides.groups())
    cardinality = next(known for known in get_args(Cardinality) if known == words)
    return Join(
        dataset=names.dataset,
        right=right.dataset,
        keys=keys,
        right_keys=right_keys,
        cardinality=cardinality,
        kind=_JOIN_KINDS[kind],
    )


def _right_side(names: Names, value: str) -> tuple[Names, str]:
    """The dataset and the keys of `labs`, `labs: id` or `labs.id`."""
    cuts = [(value[: mark.start()], value[mark.end() :]) for mark in re.finditer("[:.]", value)]
    for dataset, keys in [(value, ""), *reversed(cuts)]:
        found = names.find_dataset(dataset.strip("[] "))
        if found:
            return names.seen_from(found), keys.strip()
    raise UnknownName("dataset", value.partition(":")[0], names.columns)


def _unpivot(names: Names, column: str, value: str, target: str) -> Unpivot:
    columns, made = names.several(column), listed_names(value)
    if not columns or len(made) != 2 or made[0] == made[1]:
        raise InputError(
            "An unpivot needs the wide columns in `column` (`bp_1 | bp_2`, or `bp_*`), and in `value` names for two "
            "new columns: one for each wide column's name and one for its cell (`visit | bp`)."
        )
    option = " ".join(re.findall("[a-z]+", target))
    if option not in ("", "keep empty", "drop empty"):
        raise InputError(f"An unpivot's target is `keep empty`, `drop empty` or nothing, not {target!r}.")
    return Unpivot(
        dataset=names.dataset,
        columns=columns,
        name_column=names.new(made[0]),
        value_column=names.new(made[1]),
        drop_empty=option == "drop empty",
    )
