"""Writing out a JSON Schema's `$ref` references, within a set of documents. Nothing is ever fetched."""

from collections.abc import Callable, Collection
from urllib.parse import unquote

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.constraints import BOUNDS, HOLD_ONE, HOLD_SEVERAL
from harmolog.primitives.standards.documents import Schema, as_list, as_mapping, as_number, inside

MAX_STEPS = 5_000_000
NOTHING: Schema = {"not": {}}

Trail = tuple[int | None, ...]
"""The ids of what was referred to on the way to a schema, with None for each step into a property."""


class References:
    """`load` gives the document of a name, or None. `also` names a dialect's own keywords that hold a schema."""

    def __init__(self, load: Callable[[str], object], also: Collection[str] = ()) -> None:
        self._load, self._hold_one, self._steps = load, {*HOLD_ONE, "additionalProperties", *also}, 0

    def inline(self, schema: object, document: str = "", trail: Trail = ()) -> Schema:
        """The schema in the terms of the latest draft, with what it refers to under `allOf`."""
        if isinstance(schema, bool):
            return {} if schema else NOTHING
        own = _with_plain_bounds(as_mapping(schema, "A schema"))
        # A few lines of references can stand for billions, so the work is counted as it is done.
        self._steps += 10 + sum(map(_size, own.values()))
        if self._steps > MAX_STEPS:
            raise InputError("It is too large once its references are followed. Load a smaller part of it.")
        for key in own.keys() & self._hold_one:
            own[key] = self.inline(own[key], document, trail)
        for key in own.keys() & HOLD_SEVERAL:
            own[key] = [self.inline(part, document, trail) for part in as_list(own[key], repr(key))]
        if "properties" in own:
            own["properties"] = self.properties(own["properties"], document, (*trail, None))
        if bases := [self._base(*found, trail) for found in self._follow(own.pop("$ref", []), document)]:
            own["allOf"] = bases + own.get("allOf", [])
        return own

    def properties(self, properties: object, document: str, trail: Trail = ()) -> dict[str, Schema]:
        """Each property's schema, written out. In the GDC's dialect, a `$ref` among them takes in several."""
        own = as_mapping(properties, "'properties'")
        found: dict[str, Schema] = {}
        for shared, home in self._follow(own.pop("$ref", []), document):
            found |= self.properties(shared, home, trail)
        for name, schema in own.items():
            with inside(f"Property {name!r}"):
                found[name] = self.inline(schema, document, trail)
        return found

    def _base(self, target: object, document: str, trail: Trail) -> Schema:
        if id(target) not in trail:
            return self.inline(target, document, (*trail, id(target)))
        if None not in trail[trail.index(id(target)) :]:
            raise InputError("Its $ref references go round in a circle. Break the circle.")
        # An object that holds itself, such as a person's relatives, is not entered twice.
        return NOTHING

    def _follow(self, references: object, document: str) -> list[tuple[object, str]]:
        found = []
        for reference in references if isinstance(references, list) else [references]:
            if not isinstance(reference, str):
                raise InputError("A $ref should be text, such as '#/$defs/sex'.")
            name, _, pointer = reference.partition("#")
            if (target := self._load(name or document)) is None:
                raise InputError(
                    f"$ref {reference!r} is outside it and is not fetched. Give the whole dictionary, or inline it."
                )
            for token in filter(None, unquote(pointer).split("/")):
                target = _child(target, token.replace("~1", "/").replace("~0", "~"), reference)
            found.append((target, name or document))
        return found


def _with_plain_bounds(schema: Schema) -> Schema:
    """Draft 4 marks a bound as exclusive with `true`, and YAML leaves `0.10` as text."""
    for side in ("Minimum", "Maximum"):
        if schema.get(f"exclusive{side}") is True:
            schema[f"exclusive{side}"] = schema.pop(side.lower(), None)
    numbers = {key: as_number(schema.pop(key)) for key in sorted(schema.keys() & {*BOUNDS, "multipleOf"})}
    return schema | {key: number for key, number in numbers.items() if number is not None}


def _size(value: object) -> int:
    return 1 + (len(value) // 20 if isinstance(value, str) else len(value) if isinstance(value, list | dict) else 0)


def _child(parent: object, key: str, reference: str) -> object:
    children = {str(index): item for index, item in enumerate(parent)} if isinstance(parent, list) else parent
    if not isinstance(children, dict) or key not in children:
        raise InputError(f"$ref {reference!r} leads nowhere: there is no {key!r}.")
    return children[key]
