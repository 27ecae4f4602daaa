"""Telling which kind of dictionary a document or a folder is."""

from collections.abc import Callable, Iterable
from functools import cache

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.contents import Contents
from harmolog.primitives.standards.documents import Schema, as_mapping, as_text, decode, parse_json, parse_yaml
from harmolog.primitives.standards.files import PACKAGE_FILES, Folder
from harmolog.primitives.standards.frictionless import frictionless_contents
from harmolog.primitives.standards.gdc import gdc
from harmolog.primitives.standards.gdc_nodes import CREDIT, dictionary_attributes, is_node
from harmolog.primitives.standards.json_schema import json_schema_contents
from harmolog.primitives.standards.references import References
from harmolog.primitives.standards.standard import Attribute, Standard
from harmolog.primitives.standards.tabular import records_contents

_SCHEMA_KEYWORDS = {"$schema", "properties", "items", "$ref", "allOf", "anyOf", "oneOf", "$defs", "definitions"}


def document_contents(document: object) -> Contents:
    if isinstance(document, list):
        return records_contents(document)
    parts = as_mapping(document, "The file") if isinstance(document, dict) else {}
    if isinstance(parts.get("attributes"), list):
        standard = Standard.model_validate(parts)
        return Contents(standard.attributes, standard.version, standard.credit)
    if is_node(parts):
        return _gdc_document({"node": parts})
    if any(is_node(part) for part in parts.values()):
        return _gdc_document(parts)
    if _is_value_lists(listed := parts.get("attributes", parts)):
        return _value_lists(listed)
    if parts.keys() & {"fields", "resources", "schema"}:
        return frictionless_contents(parts)
    if parts.keys() & _SCHEMA_KEYWORDS:
        return json_schema_contents(parts)
    raise InputError(
        "It is none of: the GDC dictionary, a Frictionless Table Schema ('fields') or data package ('resources'), "
        "a JSON Schema ('properties'), or a Harmolog standard ('attributes')."
    )


def folder_contents(folder: Folder) -> Contents:
    """Files are parsed only when something refers to them, which spares most of the GDC dictionary's bulk."""

    @cache
    def load(name: str) -> object:
        parse = parse_json if name.endswith(".json") else parse_yaml
        return parse(decode(folder[name]), name) if name in folder else None

    package = next((name for name in PACKAGE_FILES if name in folder), None)
    return document_contents(load(package)) if package else _gdc_contents(folder, load)


def _gdc_document(parts: Schema) -> Contents:
    """The API's JSON names each part as its file does, without the extension."""
    named = {_without_extension(key): part for key, part in parts.items() if isinstance(part, dict)}
    return _gdc_contents(named, lambda name: named.get(_without_extension(name)))


def _gdc_contents(names: Iterable[str], load: Callable[[str], object]) -> Contents:
    nodes: dict[str, Schema] = {}
    for name in names:
        if not name.startswith("_") and _without_extension(name) != "metaschema":
            if not is_node(node := load(name)):
                raise InputError(f"{name} lacks a node's id, category or properties. Restore it or remove it.")
            nodes[name] = as_mapping(node, name)
    settings = as_mapping(load("_settings.yaml"), "_settings")
    version = as_text(settings.get("_dict_version"), "'_dict_version'")
    return Contents(dictionary_attributes(nodes, References(load)), version, CREDIT)


def _without_extension(name: str) -> str:
    return name.removesuffix(".yaml").removesuffix(".yml")


def _is_value_lists(parts: object) -> bool:
    return isinstance(parts, dict) and any(isinstance(part, dict) and "value_data" in part for part in parts.values())


def _value_lists(parts: Schema) -> Contents:
    """bdi-kit's shape has no types. Where it is GDC, the built-in standard supplies them."""
    entries = {name: as_mapping(entry, f"Attribute {name!r}") for name, entry in as_mapping(parts, "It").items()}
    is_gdc = len(entries.keys() & gdc().by_name.keys()) > len(entries) / 2
    known = gdc().by_name if is_gdc else {}
    attributes = [
        _listed(known.get(name) or Attribute(name=name, type="text"), entry) for name, entry in entries.items()
    ]
    return Contents(attributes, credit=CREDIT if is_gdc else "")


def _listed(base: Attribute, entry: Schema) -> Attribute:
    values = tuple(filter(None, as_mapping(entry.get("value_data"), f"'value_data' of {base.name!r}"))) or base.values
    description = entry.get("attribute_description") or entry.get("column_description")
    return base.model_copy(
        update={
            "type": "category" if values else base.type,
            "description": as_text(description, f"The description of {base.name!r}"),
            "values": values,
            "deprecated_values": tuple(value for value in base.deprecated_values if value in values),
        }
    )
