"""What flat rows must meet so that tables can be made of them, with nothing lost on the way."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import cast

from harmolog.primitives.engine.expressions.tree import Call, Column, Expression, Number, Text, call, substituted
from harmolog.primitives.engine.spec import Spec
from harmolog.primitives.engine.steps.check import Check
from harmolog.primitives.standards.standard import Standard
from harmolog.primitives.standards.tables import OutputTable, key_of
from harmolog.primitives.tables.column_words import is_missing
from harmolog.primitives.units.numbers import parse_number


def with_table_checks(spec: Spec, filled: Sequence[str], others: Sequence[Check]) -> list[Check]:
    """The tables' checks, and those of `others` that they do not make needless or wrong."""
    own = list(_table_checks(spec, filled))
    agreeing = {check.attributes for check in own if _is_agreement(check)}
    # A table's key is empty in the rows of other tables, where files are stacked.
    keys = {f"{name} is filled" for table in spec.tables for name in table.reads}
    return [*own, *(c for c in others if c.name not in keys and not (_is_agreement(c) and c.attributes in agreeing))]


def required(checks: Iterable[Check]) -> list[Check]:
    return [check.model_copy(update={"required": True}) for check in checks]


def telling_defaults(spec: Spec, standard: Standard) -> dict[str, Expression]:
    """The defaults that only the tables will hold, and that say more than that nothing is known."""
    steps = (step for step in spec.defaults.values() if step.in_tables and step.attribute in standard.by_name)
    texts = {step.attribute: step.text for step in steps if not is_missing(step.text)}
    return {
        name: Text(text=text) if parse_number(text) is None else Number(number=text) for name, text in texts.items()
    }


def with_defaults(
    checks: Iterable[Check], defaults: Mapping[str, Expression], filled: Sequence[str]
) -> Iterator[Check]:
    """Those that the attributes and defaults suffice for. A row must pass as the defaults will leave it, too."""
    for check in checks:
        condition = check.condition
        for name in (name for name in check.tested if name in defaults and not check.compares_rows):
            defaulted = substituted(cast(Expression, condition), {name: defaults[name]})
            either = call("and", cast(Expression, condition), call("or", call("not", _empty(name)), defaulted))
            condition = either if name in filled else defaulted
        tested = (changed := check.model_copy(update={"condition": condition})).tested
        if tested and set(tested) <= set(filled):
            doubted = tuple(name for name in check.attributes if name in filled)
            yield changed.model_copy(update={"attributes": doubted or tuple(tested)})


def _is_agreement(check: Check) -> bool:
    return isinstance(check.condition, Call) and check.condition.function == "same"


def _table_checks(spec: Spec, filled: Sequence[str]) -> Iterator[Check]:
    for table in spec.tables:
        key = key_of(table, spec.tables)
        if table.merges == "key" and set(key) <= set(filled):
            yield from _keyed(table, filled)
            yield from _agreeing(table, key, spec.tables, filled)
        yield from required([*_linked(table, spec.tables, filled), *_unique(table, spec.standard, filled)])
    read = {name for table in spec.tables for name in table.reads}
    for attribute in (a for a in spec.standard.attributes if a.name in filled and a.name not in read):
        # One with no node serves the steps, and was never meant for a table.
        if attribute.node:
            name = attribute.name
            says = f"{name} belongs to {attribute.node}, of which no table is made. Leave its column out."
            yield Check(name=f"{name} has a table", says=says, attributes=(name,), condition=_empty(name))


def _keyed(table: OutputTable, filled: Sequence[str]) -> Iterator[Check]:
    own = [name for name in table.own if name in filled]
    for name in table.key:
        others = [other for other in own if other != name]
        condition = call("not", _empty(name))
        if not table.every_row:
            condition = call("or", condition, call("and", Text(text="yes"), *map(_empty, others)))
        says = f"{name} is empty, and a row cannot be in {table.file} without it."
        if table.every_row or others:
            doubted = (name,) if table.every_row else tuple(others)
            title = f"{name} is filled" + ("" if table.every_row else f" in {table.name}")
            within = _within(table, condition, filled)
            yield Check(name=title, says=says, attributes=doubted, condition=within, required=True)


def _agreeing(
    table: OutputTable, key: tuple[str, ...], tables: Sequence[OutputTable], filled: Sequence[str]
) -> Iterator[Check]:
    single = [name for column in table.columns if column.pick == "first" for name in column.attributes]
    parent = [name for other in tables if other.name == table.parent for name in key_of(other, tables)]
    for name in (name for name in dict.fromkeys([*single, *parent]) if name in filled and name not in key):
        says = f"Rows with the same {' and '.join(key)} disagree on {name}, and {table.file} has one row for them."
        condition = _within(table, call("same", *_columns([name, *key])), filled)
        yield Check(name=f"one {name} in {table.name}", says=says, attributes=(name,), condition=condition)


def _linked(table: OutputTable, tables: Sequence[OutputTable], filled: Sequence[str]) -> Iterator[Check]:
    keys = {other.name: other.key for other in tables}
    links = [(c.by, c.id_of, keys[c.id_of]) for c in table.columns if c.by and c.id_of]
    for own, other, theirs in [*links, *((each.attributes, each.table, each.to) for each in table.references)]:
        if own != theirs and {*own, *theirs} <= set(filled):
            named = " and ".join(own)
            condition, says = call("among", *_columns([*own, *theirs])), f"No row of {other} has this {named}."
            yield Check(name=f"{named} is in {other}", says=says, attributes=own, condition=condition)


def _unique(table: OutputTable, standard: Standard, filled: Sequence[str]) -> Iterator[Check]:
    """Flat rows that become one row may share what must be unique."""
    own = {name for name in filled if standard.by_name[name].node == table.name}
    for names in (names for names in standard.unique if names != table.key and own.issuperset(names)):
        merged = table.key if table.merges == "key" and set(table.key) <= set(filled) else ()
        condition = call("and", *(call("same", *_columns([name, *names])) for name in merged)) if merged else None
        says = f"The standard allows no two rows with the same {' and '.join(names)}."
        title = f"{' and '.join(names)} is unique"
        yield Check(name=title, says=says, attributes=names, condition=condition or call("unique", *_columns(names)))


def _within(table: OutputTable, condition: Expression, filled: Sequence[str]) -> Expression:
    """It holds for any row that the table does not take."""
    elsewhere = [
        call("and", *(call("not_equal", Column(column=name), Text(text=text)) for text in texts))
        for name, texts in table.where.items()
        if name in filled
    ]
    return call("or", *elsewhere, condition) if elsewhere else condition


def _columns(names: Sequence[str]) -> list[Column]:
    return [Column(column=name) for name in names]


def _empty(name: str) -> Expression:
    return call("is_empty", Column(column=name))
