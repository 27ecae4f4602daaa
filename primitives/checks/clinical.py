"""The checks of gdc.toml and omop.toml, put in the names that a release of the standard gives its attributes."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from itertools import product

from pydantic import BaseModel

from harmolog.primitives.engine.expressions.syntax import parse_expression
from harmolog.primitives.engine.expressions.tree import Column, Expression, Text, columns_in, substituted
from harmolog.primitives.engine.sheet import ACROSS_ROWS
from harmolog.primitives.engine.steps.check import Check
from harmolog.primitives.standards.built_in import NAMES
from harmolog.primitives.standards.standard import Attribute, Standard


class _Rule(BaseModel, extra="forbid"):
    name: str
    says: str
    holds: str
    doubts: list[str]
    optional: list[str] = []
    required: bool = False


class _Set(BaseModel, extra="forbid"):
    known_by: set[str]
    other_nodes: set[str] = set()
    lists: dict[str, list[str]]
    check: list[_Rule]


@cache
def _sets() -> list[_Set]:
    return [_Set(**tomllib.loads(files(__package__).joinpath(f"{name}.toml").read_text("utf-8"))) for name in NAMES]


@cache
def _parsed(holds: str) -> Expression:
    return parse_expression(holds, lambda _, name: Column(column=name), ACROSS_ROWS)


@cache
def _names_in(holds: str) -> list[str]:
    return [column.column for column in columns_in(_parsed(holds))]


def clinical_checks(standard: Standard, filled: Sequence[Attribute]) -> Iterator[Check]:
    """A rule gives one check for each way in which the filled attributes can stand for its names."""
    known = {attribute.bare_name for attribute in standard.attributes}
    for own, rule in ((each, rule) for each in _sets() if each.known_by <= known for rule in each.check):
        names = _names_in(rule.holds)
        meant = {name: _meant(own, name, filled) for name in names}
        choices = [[*found, ""][:1] if name in rule.optional else found for name, found in meant.items()]
        for chosen in product(*choices):
            yield _bound(rule, dict(zip(names, chosen, strict=True)))


def _meant(own: _Set, name: str, filled: Sequence[Attribute]) -> list[str]:
    wanted = set(own.lists.get(name, [name]))
    return [
        attribute.name
        for attribute in filled
        if f"{attribute.node or 'case'}.{attribute.bare_name}" in wanted
        or (attribute.bare_name in wanted and attribute.node not in own.other_nodes)
    ]


def _bound(rule: _Rule, names: Mapping[str, str]) -> Check:
    name, says = (re.sub(r"\{(\w+)\}", lambda found: names[found[1]], text) for text in (rule.name, rule.says))
    doubted = tuple(names[each] for each in rule.doubts)
    columns: dict[str, Expression] = {old: Column(column=new) if new else Text(text="") for old, new in names.items()}
    condition = substituted(_parsed(rule.holds), columns)
    return Check(name=name, says=says, attributes=doubted, condition=condition, required=rule.required)
