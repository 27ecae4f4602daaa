"""The checks that bear on an output: its standard's, its steps', and a project's own."""

import re
from collections.abc import Iterator, Sequence

from harmolog.primitives.checks.clinical import clinical_checks
from harmolog.primitives.checks.tables import required, telling_defaults, with_defaults, with_table_checks
from harmolog.primitives.engine.expressions.syntax import parse_expression
from harmolog.primitives.engine.expressions.tree import Column, Expression, Text, call, columns_in
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.sheet import ACROSS_ROWS
from harmolog.primitives.engine.spec import Spec
from harmolog.primitives.engine.steps.check import Check
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.standard import Standard
from harmolog.primitives.tables.column_words import missing_words, word_list
from harmolog.primitives.units.units import is_time

_PERCENT = "x <= 0 or x >= 1 or percentile(x, 50) < 30"


def checks_for(spec: Spec, standard: Standard, own: Sequence[Check] = ()) -> list[Check]:
    """`standard` is the whole one. A check applies where the output has every attribute that it reads."""
    layout, filled = spec.layout(), spec.filled()
    if not filled:
        return []
    doubts = (doubt for step in spec.steps for doubt in step.doubts(layout))
    defaults = telling_defaults(spec, standard)
    given = [standard.by_name[name] for name in dict.fromkeys([*filled, *defaults])]
    clinical = list(with_defaults(clinical_checks(standard, given), defaults, filled))
    general = _of_any_table(standard, filled, bounded={c.attributes[0] for c in clinical if not c.attributes[1:]})
    checks = [
        *(Check(name=doubt.name, says=doubt.says, attributes=doubt.attributes) for doubt in doubts),
        *(
            with_table_checks(spec, filled, [*general, *clinical])
            if spec.tables
            else [*required(_constraints(standard, layout, filled, settled=not spec.open)), *general, *clinical]
        ),
        *with_defaults(own, defaults, filled),
    ]
    return list({check.name: check for check in checks}.values())


def own_check(name: str, attributes: Sequence[str], condition: str, standard: Standard) -> Check:
    """A check as a person writes it. With no attributes named, all that it reads are in doubt."""
    parsed = parse_expression(condition, lambda _, typed: Column(column=standard.attribute(typed).name), ACROSS_ROWS)
    tested = [column.column for column in columns_in(parsed)]
    doubted = [standard.attribute(typed).name for typed in attributes] or tested
    if not tested or not set(doubted) <= set(tested):
        raise InputError(f"The condition must read {', '.join(doubted) or 'an attribute'}, which it puts in doubt.")
    check = _check(name, "The project's condition does not hold.", doubted, parsed)
    check.plan(0, Layout([], standard.by_name))
    return check


def _constraints(standard: Standard, layout: Layout, filled: list[str], *, settled: bool) -> Iterator[Check]:
    """While a column's attribute is open, it may yet be the required one that nothing fills."""
    nodes = {None, *(layout.attribute(name).node for name in filled)}
    for name in (a.name for a in standard.attributes if a.required and not a.system and a.node in nodes):
        if name in filled:
            yield _check(f"{name} is filled", f"The standard requires {name}, and it is empty.", [name], _filled(name))
        elif settled:
            says = f"The standard requires {name}, and no column fills it. Give it a column or a default."
            yield _check(f"{name} is filled", says, [name], Text(text="no"))
    for key in (key for key in standard.unique if set(key) <= set(filled)):
        says = f"The standard allows no two rows with the same {' and '.join(key)}."
        yield _check(f"{' and '.join(key)} is unique", says, key, call("unique", *(Column(column=n) for n in key)))
    if standard.columns == "all" and settled:
        anything = call("or", *map(_filled, filled), Text(text="no"))
        yield _check("no blank row", "The standard allows no row whose cells are all empty.", filled, anything)


def _of_any_table(standard: Standard, filled: list[str], bounded: set[str]) -> Iterator[Check]:
    for attribute in (standard.by_name[name] for name in filled):
        name, cell = attribute.name, Column(column=attribute.name)
        if attribute.identifier and not attribute.required:
            yield _check(f"{name} is filled", f"The identifier {name} is empty.", [name], _filled(name))
        if attribute.identifier:
            says = f"Identifiers in {name} differ only in case, spaces or signs, and may be the same."
            yield _check(f"{name} is spelled one way", says, [name], call("spelled_once", cell))
            says = f"{name} holds a word for a missing value or for a summary, which identifies nobody."
            yield _check(f"{name} names someone", says, [name], call("not", call("matches", cell, _missing_word())))
        if attribute.unit == "percent" and attribute.type == "number":
            says = (
                f"{name} counts percent, and these numbers are so far below the others that they look like fractions."
            )
            yield _check(
                f"{name} is in percent", says, [name], parse_expression(_PERCENT, lambda *_, x=cell: x, ACROSS_ROWS)
            )
        # Spans of time and shares run from next to nothing to their limit, so a far one says nothing of its unit.
        measured = attribute.unit and attribute.unit != "percent" and not is_time(attribute.unit)
        if measured and attribute.type in ("integer", "number") and name not in bounded:
            says = f"Some numbers of {name} are far from all the others, as if they were in another unit."
            yield _check(f"{name} is in one unit", says, [name], call("one_scale", cell))


def _missing_word() -> Text:
    words = {word for meaning in missing_words().values() for listed in meaning.values() for word in listed}
    words |= word_list("totals") | word_list("summaries")
    # Two letters may be a person's initials, but for R's `NA`.
    unmistakable = sorted(word for word in words if len(word) != 2 or not word.isalpha() or word == "na")
    return Text(text=f"(?i)^({'|'.join(map(re.escape, unmistakable))})$".replace("\\ ", " "))


def _filled(name: str) -> Expression:
    return call("not", call("is_empty", Column(column=name)))


def _check(name: str, says: str, attributes: Sequence[str], condition: Expression) -> Check:
    return Check(name=name, says=says, attributes=tuple(attributes), condition=condition)
