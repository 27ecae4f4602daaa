"""A JSON Schema's properties as attributes. A nested object is a node."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.contents import Contents, qualified
from harmolog.primitives.standards.documents import MAX_DEPTH, Schema, as_mapping, as_text
from harmolog.primitives.standards.properties import branches, property_attribute
from harmolog.primitives.standards.references import MAX_CHAIN, Located, References
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.standards.stated_units import with_stated_unit
from harmolog.primitives.tables.column_words import names_identifier


@dataclass(frozen=True)
class _Property:
    piece: Located
    written: int
    """Tells the place in the document where it is written, however it was reached."""


def json_schema_contents(schema: Schema) -> Contents:
    address = as_text(schema.get("$id"), "'$id'").partition("#")[0]
    own_names = ("", address, address.rpartition("/")[2])
    references = References(lambda name: schema if name in own_names else None)
    # A schema that only defines classes, as LinkML writes it, has each of them as a node.
    properties = _properties(Located(schema), references) or _classes(schema, references)
    attributes = qualified(_attributes(properties, references, (), frozenset()))
    if attributes and attributes[0].type in ("text", "integer") and names_identifier(attributes[0].name):
        attributes[0] = attributes[0].model_copy(update={"identifier": True})
    version = schema.get("version")
    return Contents(attributes, "" if isinstance(version, dict | list) else as_text(version, "'version'"))


def _classes(schema: Schema, references: References) -> dict[str, _Property]:
    definitions = as_mapping(schema.get("$defs") or schema.get("definitions"), "'$defs'")
    found = {name: _Property(Located(part), id(part)) for name, part in definitions.items()}
    return {name: definition for name, definition in found.items() if _properties(definition.piece, references)}


def _properties(piece: Located, references: References, depth: int = 0) -> dict[str, _Property]:
    """The properties of an object or a list of objects: its own, then those that only its alternatives have."""
    if depth > MAX_CHAIN:
        raise InputError("Its alternatives go round in a circle. Break the circle.")
    own, optional = defaultdict(list), defaultdict(list)
    for schema, _ in references.layers(piece):
        for name, part in as_mapping(schema.get("properties"), "'properties'").items():
            if part is not False:
                own[name].append(_Property(Located(part), id(part)))
    for branch in branches(references.keywords(piece)):
        for name, found in _properties(branch, references, depth + 1).items():
            if name not in own:
                optional[name].append(found)
    return _joined("allOf", own) | _joined("anyOf", optional)


def _joined(keyword: str, properties: dict[str, list[_Property]]) -> dict[str, _Property]:
    return {
        name: _Property(Located({keyword: [p.piece.schema for p in parts]}), parts[0].written)
        if parts[1:]
        else parts[0]
        for name, parts in properties.items()
    }


def _attributes(
    properties: dict[str, _Property], references: References, path: tuple[str, ...], within: frozenset[int]
) -> Iterator[Attribute]:
    if len(path) > MAX_DEPTH:
        raise InputError(f"Its objects are nested more than {MAX_DEPTH} levels deep.")
    # An object that holds itself, such as a person's relatives, is not entered twice.
    for name, found in ((name, found) for name, found in properties.items() if found.written not in within):
        try:
            inner = _properties(found.piece, references)
        except InputError as error:
            raise InputError(f"Property {name!r}: {error}") from None
        if inner:
            yield from _attributes(inner, references, (*path, name), within | {found.written})
        else:
            yield _leaf(name, found.piece, references, ".".join(path) or None)


def _leaf(name: str, piece: Located, references: References, node: str | None) -> Attribute:
    keywords = {key: found.schema for key, found in references.keywords(piece).items()}
    attribute = property_attribute(name, piece, references).model_copy(update={"node": node})
    return with_stated_unit(attribute, keywords.get("unit") or keywords.get("units"))
