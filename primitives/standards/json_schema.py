"""A JSON Schema's properties as attributes. A nested object is a node."""

from collections.abc import Iterator

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.contents import Contents, qualified
from harmolog.primitives.standards.documents import MAX_DEPTH, Schema, as_mapping, as_text
from harmolog.primitives.standards.properties import alternatives, property_attribute
from harmolog.primitives.standards.references import Located, References
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.standards.stated_units import with_stated_unit
from harmolog.primitives.tables.column_words import names_identifier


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


def _classes(schema: Schema, references: References) -> dict[str, list[object]]:
    definitions = as_mapping(schema.get("$defs") or schema.get("definitions"), "'$defs'")
    return {name: [part] for name, part in definitions.items() if _properties(Located(part), references)}


def _properties(piece: Located, references: References) -> dict[str, list[object]]:
    """Each property of an object or a list of objects, with every schema that is given for it."""
    blocks = [schema.get("properties") for schema, _ in references.layers(piece)]
    blocks += [form["properties"].schema for form in alternatives(piece, references) if "properties" in form]
    found: dict[str, list[object]] = {}
    for block in {id(block): block for block in blocks}.values():
        for name, part in as_mapping(block, "'properties'").items():
            if part is not False:
                found.setdefault(name, []).append(part)
    return found


def _attributes(
    properties: dict[str, list[object]], references: References, path: tuple[str, ...], within: frozenset[int]
) -> Iterator[Attribute]:
    if len(path) > MAX_DEPTH:
        raise InputError(f"Its objects are nested more than {MAX_DEPTH} levels deep.")
    for name, parts in properties.items():
        # An object that holds itself, such as a person's relatives, is not entered twice.
        if id(parts[0]) in within:
            continue
        piece = Located({"allOf": parts})
        try:
            inner = _properties(piece, references)
        except InputError as error:
            raise InputError(f"Property {name!r}: {error}") from None
        if inner:
            yield from _attributes(inner, references, (*path, name), within | {id(parts[0])})
        else:
            yield _leaf(name, piece, references, ".".join(path) or None)


def _leaf(name: str, piece: Located, references: References, node: str | None) -> Attribute:
    keywords = {key: found.schema for key, found in references.keywords(piece).items()}
    attribute = property_attribute(name, piece, references).model_copy(update={"node": node})
    return with_stated_unit(attribute, keywords.get("unit") or keywords.get("units"))
