"""What a question can name: in the record, and in the harmonized rows."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

import pyarrow.compute as pc

from harmolog.lineage.sql.names import names_in
from harmolog.primitives.standards.standard import Attribute
from harmolog.server.ask.catalogue.terms import Names, Sense
from harmolog.server.ask.catalogue.words import mentions, phrase_of, vocabulary
from harmolog.server.ask.quoting import identifier, literal
from harmolog.server.ask.scope import Scope

_MOST_VALUES = 5000


def names_in_record(scope: Scope, question: str) -> Names:
    names: dict[str, list[Sense]] = defaultdict(list)
    for kind, name in names_in(scope.work.connection, [project.id for project in scope.projects], question):
        names[phrase_of(name)].append(name_of(kind, name))
    return dict(names)


def with_output(scope: Scope, in_record: Names) -> Names:
    """Adds the attributes and values of the harmonized rows, also in the plural."""
    names = dict(in_record)
    for phrase, sense in _in_output(scope) if scope.has_rows else ():
        for form in (phrase, f"{phrase}s"):
            names[form] = [*names.get(form, ()), sense]
    return names


def name_of(kind: str, name: str) -> Sense:
    return Sense(f"{{{kind}}}", literal(name), name)


def _in_output(scope: Scope) -> Iterator[tuple[str, Sense]]:
    numbers = {column.name for column in scope.output_table().columns if column.type in ("bigint", "numeric")}
    values = {name: [] if name in numbers else _values(scope, found) for name, found in scope.attributes.items()}
    for phrase, name in _fields(scope, set(values)).items():
        unit = scope.attributes[name].unit
        kinds = {
            "{field}": True,
            "{measure}": name in numbers,
            "{age}": name in numbers and unit == "days" and mentions(name, "age"),
            # Where No is a value, "no diabetes" does not mean an empty cell.
            "{optional}": not any(mentions(value, "no") or mentions(value, "none") for value in values[name]),
        }
        for kind in filter(kinds.get, kinds):
            yield phrase, Sense(kind, identifier(name), f"{name} ({unit})" if unit and kind != "{age}" else name, name)
    for name, held in values.items():
        yield from _cells(name, held)


def _cells(attribute: str, values: list[str]) -> Iterator[tuple[str, Sense]]:
    """GDC has both `Unknown` and `unknown`, and a question means both."""
    for phrase, group in groupby(sorted(values, key=phrase_of), phrase_of):
        spellings = list(group)
        test = f"IN ({', '.join(map(literal, spellings))})" if spellings[1:] else f"= {literal(spellings[0])}"
        sense = Sense("{cell}", f"{identifier(attribute)} {test}", spellings[0], attribute)
        yield phrase, sense
        # "FIGO stage IA" spends the first word of `Stage IA` on the attribute.
        first, _, rest = phrase.partition(" ")
        if rest.isalpha() and mentions(attribute, first):
            yield rest, sense


def _values(scope: Scope, attribute: Attribute) -> list[str]:
    held = pc.unique(scope.cells[attribute.name])
    return sorted(filter(None, {*attribute.values, *(held.to_pylist() if len(held) <= _MOST_VALUES else ())}))


def _fields(scope: Scope, attributes: set[str]) -> dict[str, str]:
    """An attribute goes by its name; or, where no other does, by its source column or by one end of its name."""
    meant: dict[str, set[str]] = defaultdict(set)
    for name in attributes:
        words = phrase_of(name).split()
        for part in (" ".join(part) for cut in range(1, len(words)) for part in (words[:cut], words[cut:])):
            if not {part.split()[0], part.split()[-1]} & vocabulary().terms.keys():
                meant[part].add(name)
    for decision in (decision for part in scope.parts for decision in part.stored.decisions):
        if decision.column and decision.attribute in attributes:
            meant[phrase_of(decision.column)].add(decision.attribute)
    return {phrase: min(names) for phrase, names in meant.items() if len(names) == 1} | {
        phrase_of(n): n for n in attributes
    }
