"""A LinkML schema's induced slots as attributes. Each of several classes is a node."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.constraints import cannot_honour
from harmolog.primitives.standards.documents import Schema, as_mapping, as_number, as_text, as_texts, inside
from harmolog.primitives.standards.properties import property_attribute
from harmolog.primitives.standards.source import MAX_FILES, Source, open_source
from harmolog.primitives.standards.standard import Attribute, Standard, qualified
from harmolog.primitives.standards.stated_units import with_stated_unit
from harmolog.primitives.tables.encoding import decode
from harmolog.primitives.units.units import listed_unit

# By the name of its XML Schema type. Any other is text.
_TYPES: dict[str, Schema] = {
    **{name: {"type": "integer"} for name in ("integer", "int", "long", "short")},
    **{name: {"type": "number"} for name in ("float", "double", "decimal")},
    "boolean": {"type": "boolean"},
    "date": {"type": "string", "format": "date"},
    "dateTime": {"type": "string", "format": "date-time"},
    "time": {"type": "string", "format": "time"},
}
_LOGIC = {"any_of": "anyOf", "all_of": "allOf", "exactly_one_of": "oneOf"}
_REFUSED_OF_CLASSES = ("rules", "slot_conditions", "none_of", *_LOGIC)
_REFUSED_OF_ENUMS = ("reachable_from", "matches", "code_set", "concepts", "include", "minus", "pv_formula")
_REFUSED_OF_SLOTS = (
    *("equals_expression", "string_serialization", "designates_type", "range_expression", "enum_range", "bindings"),
    *("has_member", "all_members", "array", "exact_cardinality", "maximum_cardinality", "union_of", "values_from"),
)
_BUNDLED = re.compile(r"(?:linkml:|https://w3id\.org/linkml/)(\w+)")


def read(source: Source) -> Standard | None:
    document = source.mapping
    if not document.keys() & {"classes", "slots", "enums", "imports"} or not document.keys() & {"id", "name"}:
        return None
    try:
        return _standard(source)
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, yaml.YAMLError) as error:
        raise InputError(f"It is not a valid LinkML schema: {' '.join(str(error).split()):.200}") from None


def _as_linkml_reads(source: Source) -> Schema:
    """By YAML 1.1, in which a bare `Yes` is true. Its validator then takes only `True`."""
    if not source.path or source.path.suffix in (".json", ".gz"):
        return source.mapping
    return as_mapping(yaml.load(decode(source.path.read_bytes(), "The file"), yaml.CSafeLoader), "The file")


def _standard(source: Source) -> Standard:
    view, own = _view(_as_linkml_reads(source), source.path)
    classes = _row_classes(view, own)
    found: list[Attribute] = []
    keys: list[list[tuple[str | None, str]]] = []
    for name in classes:
        node = name if len(classes) > 1 else None
        with inside(f"Class {name!r}"):
            slots = {slot.name: slot for slot in view.class_induced_slots(name) if not _holds_objects(view, slot)}
            for slot in slots.values():
                with inside(f"Slot {slot.name!r}"):
                    found.append(_attribute(view, slot).model_copy(update={"node": node}))
            keys += [[(node, _column(slots[part])) for part in key] for key in _keys(view, name, slots)]
    attributes = qualified(found)
    names = {(slot.node, slot.name): attribute.name for slot, attribute in zip(found, attributes, strict=True)}
    unique = tuple(dict.fromkeys(tuple(names[part] for part in key) for key in keys))
    version = as_text(source.mapping.get("version"), "'version'")
    return Standard(name="", version=version, attributes=tuple(attributes), unique=unique, columns="own")


def _view(document: Schema, path: Path | None) -> tuple[Any, set[str]]:
    """With the names of the classes that are not LinkML's own. The library is left nothing to fetch."""
    try:
        from linkml_runtime import SchemaView
        from linkml_runtime.linkml_model import SchemaDefinition
    except ImportError:
        raise InputError("It is a LinkML schema, which needs an extra: pip install 'harmolog[linkml]'") from None
    files: dict[Path, Schema] = {}
    bundled = dict.fromkeys(_gather(document, path, path.resolve().parent if path else None, files))
    imported = {f"import{n}": SchemaDefinition(**_alone(part)) for n, part in enumerate(files.values())}
    view = SchemaView(SchemaDefinition(**_alone(document) | {"imports": [*bundled, *imported]}))
    view.schema_map |= imported
    return view, {str(name) for schema in (view.schema, *imported.values()) for name in schema.classes}


def _alone(document: Schema) -> Schema:
    return {"id": "urn:schema"} | document | {"imports": [], "source_file": None}


def _gather(document: Schema, path: Path | None, home: Path | None, files: dict[Path, Schema]) -> Iterator[str]:
    """Adds the imported files, each after those that it imports. Yields the imports that come with the library."""
    listed = document.get("imports")
    for name in as_texts([listed] if isinstance(listed, str) else listed, "'imports'"):
        if bundled := _BUNDLED.fullmatch(name):
            yield f"linkml:{bundled[1]}"
            continue
        file = (path.parent / f"{name}.yaml").resolve() if path and ":" not in name else None
        if not (file and home and file.is_relative_to(home) and file.is_file()) or len(files) > MAX_FILES:
            raise InputError(
                f"It imports {name!r}, which is no file in its folder or below, and nothing is fetched. "
                "Put the file there, or give one schema with its imports merged."
            )
        if file not in files:
            files[file] = {}
            with inside(f"Import {name!r}"):
                imported = _as_linkml_reads(open_source(file))
                yield from _gather(imported, file, home, files)
            del files[file]
            files[file] = imported


def _row_classes(view: Any, own: set[str]) -> list[str]:
    """Those that the root holds; or with no root, those that nothing specializes."""
    classes = {str(name): each for name, each in view.all_classes().items() if name in own}
    concrete = [name for name, each in classes.items() if not each.abstract and not each.mixin]
    held = [name for name in concrete if classes[name].tree_root]
    for name in held:
        ranges = (slot.range for slot in view.class_induced_slots(name) if _holds_objects(view, slot))
        kinds = dict.fromkeys(kind for each in ranges for kind in _kinds(view, each, concrete))
        held += [kind for kind in kinds if kind not in held]
    chosen = held or [name for name in concrete if not set(view.class_children(name, mixins=False)) & set(concrete)]
    for name in chosen:
        for ancestor in view.class_ancestors(name):
            with inside(f"Class {str(ancestor)!r}"):
                _refuse(view.get_class(ancestor), _REFUSED_OF_CLASSES)
    return [name for name in chosen if not all(_holds_objects(view, s) for s in view.class_induced_slots(name))]


def _kinds(view: Any, name: str, concrete: list[str]) -> list[str]:
    return [str(name)] if name in concrete else [kind for kind in concrete if kind in view.class_descendants(name)]


def _holds_objects(view: Any, slot: Any) -> bool:
    return slot.range in view.all_classes() and not _is_any(view, slot.range) and bool(view.is_inlined(slot))


def _is_any(view: Any, name: str) -> bool:
    return bool(view.get_class(name).class_uri == "linkml:Any")


def _keys(view: Any, name: str, slots: dict[str, Any]) -> Iterator[list[str]]:
    yield from ([slot.name] for slot in slots.values() if slot.identifier or slot.key)
    for ancestor in view.class_ancestors(name):
        for key in view.get_class(ancestor).unique_keys.values():
            if not slots.keys() >= set(key.unique_key_slots):
                raise cannot_honour(f"the unique key {str(key.unique_key_name)!r}, which names no plain slot")
            yield list(key.unique_key_slots)


def _refuse(element: Any, keywords: tuple[str, ...]) -> None:
    for keyword in keywords:
        if getattr(element, keyword, None):
            raise cannot_honour(repr(keyword))


def _column(slot: Any) -> str:
    return str(slot.alias or slot.name).replace(" ", "_")


def _attribute(view: Any, slot: Any) -> Attribute:
    presence = str(slot.value_presence or "")
    if presence == "ABSENT" or (slot.minimum_cardinality or 0) > 1:
        raise cannot_honour("'value_presence'" if presence == "ABSENT" else "'minimum_cardinality'")
    cell = _cell(view, slot)
    schema = {"type": "array", "items": cell} if slot.multivalued else cell
    attribute = property_attribute(_column(slot), schema | {"title": slot.title, "description": slot.description})
    meanings = {
        text: v for name in _ranges(slot) if name in view.all_enums() for text, v in _values(view, name).items()
    }
    labels = {text: label for text, v in meanings.items() if (label := v.title or v.description) and label != text}
    about = {
        "labels": {text: " ".join(labels[text].split()) for text in attribute.values if text in labels},
        "deprecated_values": tuple(text for text in attribute.values if text in meanings and meanings[text].deprecated),
        "deprecated": bool(slot.deprecated),
        "identifier": bool(slot.identifier or slot.key),
        "required": bool(slot.required or slot.minimum_cardinality or presence == "PRESENT"),
    }
    return with_stated_unit(attribute.model_copy(update=about), _unit(view, slot))


def _ranges(slot: Any) -> list[str]:
    return [slot.range, *(name for keyword in _LOGIC for part in getattr(slot, keyword) for name in _ranges(part))]


def _cell(view: Any, expression: Any) -> Schema:
    """What a slot, a type or one of their alternatives asks of a value, as JSON Schema."""
    # Only in a slot or a type, and not in an alternative, does the library turn a structured pattern into a plain one.
    _refuse(expression, _REFUSED_OF_SLOTS + ("structured_pattern",) * (not expression.pattern))
    schema = {
        word: [_cell(view, p) for p in parts] for key, word in _LOGIC.items() if (parts := getattr(expression, key))
    }
    own: Schema = {
        "minimum": as_number(expression.minimum_value),
        "maximum": as_number(expression.maximum_value),
        "pattern": expression.pattern,
        "const": expression.equals_number if expression.equals_string is None else expression.equals_string,
        "enum": list(expression.equals_string_in) or None,
        "not": {"anyOf": [_cell(view, part) for part in expression.none_of]} if expression.none_of else None,
    }
    own = {keyword: value for keyword, value in own.items() if value is not None} | schema
    # The default range gives way to those of the alternatives.
    name = getattr(expression, "range", None)
    if not name or (name == view.schema.default_range and any(_ranges(expression)[1:])):
        return own
    ranged = _range(view, name)
    return {"allOf": [ranged, own]} if ranged.keys() & own.keys() else ranged | own


def _range(view: Any, name: str) -> Schema:
    if name in view.all_enums():
        return {"enum": list(_values(view, name))}
    if name in view.all_types():
        induced = view.induced_type(name)
        return _TYPES.get(re.split("[:#]", str(induced.uri))[-1], {"type": "string"}) | _cell(view, induced)
    if name not in view.all_classes():
        raise InputError(f"Its range {str(name)!r} is no type, enum or class. Define it, or import 'linkml:types'.")
    if _is_any(view, name):
        return {}
    if not (identifier := view.get_identifier_slot(name, use_key=True)):
        raise cannot_honour(f"the range {str(name)!r} among alternatives, since a cell holds no object")
    return _cell(view, identifier)


def _values(view: Any, name: str) -> dict[str, Any]:
    enum = view.get_enum(name, strict=True)
    with inside(f"Enum {str(name)!r}"):
        _refuse(enum, _REFUSED_OF_ENUMS)
    inherited = {text: value for parent in enum.inherits for text, value in _values(view, parent).items()}
    return inherited | {str(text): value for text, value in enum.permissible_values.items()}


def _unit(view: Any, slot: Any) -> str | None:
    """Of its several spellings, one that is known. UCUM writes `mm[Hg]` and `[lb_av]`."""
    unit = slot.unit or (view.induced_type(slot.range).unit if slot.range in view.all_types() else None)
    given = (unit.symbol, unit.ucum_code, unit.abbreviation, unit.descriptive_name) if unit else ()
    spellings = [re.sub(r"_[a-z]+\]|[\[\]]", "", str(spelling)) for spelling in given if spelling]
    return next((spelling for spelling in spellings if listed_unit(spelling)), next(iter(spellings), None))
