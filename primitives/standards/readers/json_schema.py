"""A JSON Schema's properties as attributes. A nested object is a node."""

from collections.abc import Iterator

from harmolog.primitives.standards.constraints import require_only
from harmolog.primitives.standards.documents import Schema, as_mapping, as_text, as_texts, inside
from harmolog.primitives.standards.properties import branches, forms, layers, merged, property_attribute
from harmolog.primitives.standards.references import NOTHING, References
from harmolog.primitives.standards.source import Source
from harmolog.primitives.standards.standard import Attribute, Standard, qualified
from harmolog.primitives.standards.stated_units import with_stated_unit
from harmolog.primitives.tables.column_words import names_identifier

_MARKS = {"$schema", "properties", "items", "$ref", "allOf", "anyOf", "oneOf", "$defs", "definitions"}
_ON_ROWS = {"type", "properties", "required", "additionalProperties", "unevaluatedProperties", "allOf", "items"}


def read(source: Source) -> Standard | None:
    document = source.mapping
    if not document.keys() & _MARKS:
        return None
    address = as_text(document.get("$id"), "'$id'").partition("#")[0]
    references = References(lambda name: document if name in ("", address, address.rpartition("/")[2]) else None)
    schema = references.inline(document)
    if not _is_object(schema):
        # A schema that only defines classes, as LinkML writes it, has each of them as a node.
        defined = references.properties(as_mapping(document.get("$defs") or document.get("definitions"), "'$defs'"), "")
        schema = {"properties": {name: part for name, part in defined.items() if _is_object(part)}}
    attributes = qualified(_attributes(schema, ()))
    if attributes and attributes[0].type in ("text", "integer") and names_identifier(attributes[0].name):
        attributes[0] = attributes[0].model_copy(update={"identifier": True})
    closed = any(part.get("additionalProperties") or "unevaluatedProperties" in part for part in _parts(schema))
    version = "" if isinstance(document.get("version"), dict | list) else as_text(document.get("version"), "'version'")
    return Standard(name="", version=version, attributes=tuple(attributes), columns="own" if closed else "any")


def _is_object(schema: Schema) -> bool:
    return any(layer.get("properties") or any(map(_is_object, branches(layer))) for layer in layers(schema))


def _parts(schema: Schema) -> Iterator[Schema]:
    """The schemas that all hold for an object, or for each in a list. A rule across its properties is refused."""
    for layer in layers(schema):
        harmless = {"minItems": (0, 1), "minProperties": (0, 1), "uniqueItems": (False,)}
        honoured = _ON_ROWS | {key for key, values in harmless.items() if layer.get(key) in values}
        if len(branches(layer)) < 2 and len(layer.keys() & {"anyOf", "oneOf", "items"}) < 2:
            honoured |= {"anyOf", "oneOf"}
        require_only(layer, honoured)
        yield layer
        yield from (part for branch in branches(layer) for part in _parts(branch))


def _attributes(schema: Schema, path: tuple[str, ...]) -> Iterator[Attribute]:
    parts = list(_parts(schema))
    required = [name for part in parts for name in as_texts(part.get("required"), "'required'")]
    for name in dict.fromkeys([*(name for part in parts for name in part.get("properties", ())), *required]):
        each = [part.get("properties", {}).get(name, part.get("additionalProperties")) for part in parts]
        whole = {"allOf": list(filter(None, each))}
        if NOTHING in layers(whole) or not forms(whole):
            continue
        with inside(f"Property {name!r}"):
            if _is_object(whole):
                yield from _attributes(whole, (*path, name))
                continue
            place = {"node": ".".join(path) or None, "required": name in required}
            unit = merged(whole).get("unit") or merged(whole).get("units")
            yield with_stated_unit(property_attribute(name, whole).model_copy(update=place), unit)
