"""A Frictionless Table Schema, data resource or data package, in version 1 or 2."""

from collections.abc import Iterator

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.contents import Contents, qualified
from harmolog.primitives.standards.documents import Schema, as_list, as_mapping, as_text
from harmolog.primitives.standards.properties import BOOLEANS, describe, limit
from harmolog.primitives.standards.standard import Attribute, AttributeType
from harmolog.primitives.standards.stated_units import with_stated_unit
from harmolog.primitives.tables.column_words import names_identifier

_TYPES: dict[str, AttributeType] = {
    "integer": "integer",
    "year": "integer",
    "number": "number",
    "date": "date",
    "datetime": "date",
}


def frictionless_contents(document: Schema) -> Contents:
    resources = as_list(document["resources"], "'resources'") if "resources" in document else [document]
    attributes = [
        attribute
        for resource in (as_mapping(item, "A resource") for item in resources)
        for attribute in _attributes(_schema(resource, document), _node(resource) if len(resources) > 1 else None)
    ]
    return Contents(qualified(attributes), as_text(document.get("version"), "'version'"))


def _node(resource: Schema) -> str | None:
    return as_text(resource.get("name"), "A resource's name") or None


def _schema(resource: Schema, package: Schema) -> Schema:
    schema = resource if "fields" in resource else resource.get("schema")
    if not isinstance(schema, str):
        return as_mapping(schema, "A resource's 'schema'")
    shared = as_mapping(package.get("schemas"), "'schemas'")
    if schema not in shared:
        raise InputError(f"A resource's schema is in {schema!r}, which is not fetched. Give that file as the standard.")
    return as_mapping(shared[schema], f"Schema {schema!r}")


def _attributes(schema: Schema, node: str | None) -> Iterator[Attribute]:
    key = schema.get("primaryKey")
    for number, item in enumerate(as_list(schema.get("fields"), "'fields'"), start=1):
        field = as_mapping(item, f"Field {number}")
        name = as_text(field.get("name"), f"The name of field {number}")
        try:
            yield _attribute(name, field, node, is_key=key in (name, [name]))
        except InputError as error:
            raise InputError(f"Field {name!r}: {error}") from None


def _attribute(name: str, field: Schema, node: str | None, *, is_key: bool) -> Attribute:
    constraints = as_mapping(field.get("constraints"), "'constraints'")
    declared = as_text(field.get("type"), "'type'")
    labels = _categories(field)
    values = _texts(constraints, "enum") or tuple(labels)
    kind = "category" if values else _TYPES.get(declared, "text")
    bounds = constraints if kind in ("integer", "number") else {}
    attribute = Attribute(
        name=name,
        type=kind,
        node=node,
        description=describe(name, field),
        values=values,
        labels={value: labels[value] for value in values if labels.get(value, "") not in ("", value)},
        minimum=limit(bounds, "minimum", whole=kind == "integer"),
        maximum=limit(bounds, "maximum", whole=kind == "integer"),
        identifier=not values and (is_key or (constraints.get("unique") is True and names_identifier(name))),
    )
    return attribute if declared == "year" else with_stated_unit(attribute, field.get("unit") or field.get("units"))


def _categories(field: Schema) -> dict[str, str]:
    """Each value with its label: `categories` of version 2, `enumLabels` before it, or a boolean's own words."""
    if field.get("type") == "boolean":
        return dict(zip(_booleans(field), BOOLEANS, strict=True))
    listed = as_list(field.get("categories"), "'categories'")
    pairs = [(item.get("value"), item.get("label")) if isinstance(item, dict) else (item, "") for item in listed]
    pairs += as_mapping(field.get("enumLabels"), "'enumLabels'").items()
    return {
        as_text(value, "A category"): as_text(label, "A label") for value, label in pairs if value not in (None, "")
    }


def _booleans(field: Schema) -> tuple[str, ...]:
    return (*_texts(field, "trueValues"), "true")[0], (*_texts(field, "falseValues"), "false")[0]


def _texts(parent: Schema, key: str) -> tuple[str, ...]:
    return tuple(
        dict.fromkeys(filter(None, (as_text(item, repr(key)) for item in as_list(parent.get(key), repr(key)))))
    )
