"""A Frictionless Table Schema's fields as attributes. Each resource of a data package is a node."""

import re
from collections.abc import Iterator

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.constraints import BOUNDS, cannot_honour, checker, json_number
from harmolog.primitives.standards.documents import Schema, as_list, as_mapping, as_number, as_text, as_texts, inside
from harmolog.primitives.standards.properties import describe, property_attribute
from harmolog.primitives.standards.source import Source
from harmolog.primitives.standards.standard import Attribute, Standard, qualified
from harmolog.primitives.standards.stated_units import with_stated_unit
from harmolog.primitives.standards.tables import TABLE_NAME, OutputTable, Reference, TableColumn
from harmolog.primitives.tables.column_words import names_identifier
from harmolog.primitives.units.numbers import parse_number
from harmolog.primitives.units.times import FORMAT, time_bound

# Each type in the terms of JSON Schema.
_TYPES: dict[str, Schema] = {
    **{name: {} for name in ("", "any", "string", "boolean")},
    "integer": {"type": "integer"},
    "number": {"type": "number"},
    "year": {"type": "integer", "minimum": 1000, "maximum": 9999},
    "duration": {"format": "duration"},
}
_TIMES = {"date": "%Y-%m-%d", "datetime": "%Y-%m-%dT%H:%M:%S[.%f][%z]", "time": "%H:%M:%S[%z]", "yearmonth": "%Y-%m"}
_TABLE = re.compile(TABLE_NAME)
Names = dict[tuple[str | None, str], str]
"""The attribute of each resource's field."""
_HONOURED = {"required", "unique", "enum", "pattern", "minLength", "maxLength"}


def read(source: Source) -> Standard | None:
    document = source.mapping
    if not document.keys() & {"fields", "resources", "schema"}:
        return None
    listed = as_list(document["resources"], "'resources'") if "resources" in document else [document]
    resources = [as_mapping(item, "A resource") for item in listed]
    nodes = [as_text(each.get("name"), "A resource's name") or None if resources[1:] else None for each in resources]
    schemas = [(node, _schema(resource, document)) for node, resource in zip(nodes, resources, strict=True)]
    schemas = [(node, schema) for node, schema in schemas if schema.get("fields")]
    fields = [field for node, schema in schemas for field in _fields(node, schema)]
    attributes = qualified(fields)
    names = {(field.node, field.name): attribute.name for field, attribute in zip(fields, attributes, strict=True)}
    unique = dict.fromkeys(_named(names, node, key) for node, schema in schemas for key in _unique(schema))
    linked = any(schema.get("foreignKeys") for _, schema in schemas)
    tables = [_table(node, schema, attributes, names) for node, schema in schemas if node and _TABLE.fullmatch(node)]
    if linked and len(tables) < len(schemas):
        raise cannot_honour("'foreignKeys' outside a package of several resources, each with a plain name")
    return Standard(
        name="",
        version=as_text(document.get("version"), "'version'"),
        attributes=tuple(attributes),
        unique=tuple(unique),
        columns="all",
        tables=tuple(tables) if len(tables) == len(schemas) else (),
        only_tables=linked,
    )


def _schema(resource: Schema, package: Schema) -> Schema:
    schema = resource if "fields" in resource else resource.get("schema")
    if isinstance(schema, str):
        shared = as_mapping(package.get("schemas"), "'schemas'")
        if schema not in shared:
            raise InputError(f"A resource's schema is in {schema!r}, which is not fetched. Give that file instead.")
        schema = shared[schema]
    return as_mapping(schema, "A resource's 'schema'")


def _fields(node: str | None, schema: Schema) -> Iterator[Attribute]:
    for number, item in enumerate(as_list(schema.get("fields"), "'fields'"), start=1):
        field = as_mapping(item, f"Field {number}")
        name = as_text(field.get("name"), f"The name of field {number}")
        with inside(f"Field {name!r}"):
            attribute = _attribute(name, field, schema)
        yield attribute.model_copy(update={"node": node})


def _unique(schema: Schema) -> list[object]:
    alone = [
        field["name"]
        for field in as_list(schema.get("fields"), "'fields'")
        if _constraints(field).get("unique") is True
    ]
    return [
        key for key in [*alone, schema.get("primaryKey"), *as_list(schema.get("uniqueKeys"), "'uniqueKeys'")] if key
    ]


def _named(names: Names, node: str | None, key: object) -> tuple[str, ...]:
    """The attributes of a resource's fields."""
    if unknown := [name for name in _key(key) if (node, name) not in names]:
        raise InputError(
            f"A key names {unknown[0]!r}, which is none of {f'the fields of {node}' if node else 'its fields'}."
        )
    return tuple(names[node, name] for name in _key(key))


def _table(node: str, schema: Schema, attributes: list[Attribute], names: Names) -> OutputTable:
    fields = {attribute: name for (owner, name), attribute in names.items() if owner == node}
    own = (a for a in attributes if a.name in fields)
    key = _named(names, node, schema["primaryKey"]) if schema.get("primaryKey") else ()
    return OutputTable(
        name=node,
        columns=tuple(TableColumn(name=fields[a.name], attributes=(a.name,), required=a.required) for a in own),
        key=key,
        merges="key" if key else "never",
        references=tuple(_reference(node, item, names) for item in as_list(schema.get("foreignKeys"), "'foreignKeys'")),
    )


def _reference(node: str, item: object, names: Names) -> Reference:
    foreign = as_mapping(item, "A foreign key")
    target = as_mapping(foreign.get("reference"), "A foreign key's 'reference'")
    other = as_text(target.get("resource"), "A foreign key's resource") or node
    own, theirs = _named(names, node, foreign.get("fields")), _named(names, other, target.get("fields"))
    return Reference(attributes=own, table=other, to=theirs)


def _key(key: object) -> tuple[str, ...]:
    return as_texts(key if isinstance(key, list) else [key], "A key")


def _constraints(field: Schema) -> Schema:
    return as_mapping(field.get("constraints"), "'constraints'")


def _attribute(name: str, field: Schema, schema: Schema) -> Attribute:
    declared, constraints = as_text(field.get("type"), "'type'"), _constraints(field)
    key, missing = (
        _key(schema.get("primaryKey")),
        _labelled(field.get("missingValues", schema.get("missingValues", [""]))),
    )
    required = constraints.get("required") is True or name in key
    cell = _as_json_schema(field, declared, [*missing] if required else [])
    if categories := _categories(field):
        meets = checker(cell)
        values = [
            v
            for v in categories
            if meets(json_number(n) if "type" in cell and (n := parse_number(v)) is not None else v)
        ]
        labels = {value: categories[value] for value in values if categories[value] not in ("", value)}
        found: Schema = {"name": name, "type": "category", "values": values, "labels": labels}
    else:
        found = property_attribute(name, cell).model_dump() | _writing(field, declared)
        found["identifier"] = key == (name,) or (constraints.get("unique") is True and names_identifier(name))
    found |= {"description": describe(name, field), "required": required}
    if "" not in missing and not required and not Attribute(**found).takes_any_text:
        # An empty cell is no missing value here, so the schema's own words for one must stand in its place.
        found |= {"required": True, "values": tuple(dict.fromkeys([*found["values"], *missing]))}
    attribute = Attribute(**found)
    return attribute if declared == "year" else with_stated_unit(attribute, field.get("unit") or field.get("units"))


def _as_json_schema(field: Schema, declared: str, forbidden: list[str]) -> Schema:
    if declared not in _TYPES | _TIMES:
        raise cannot_honour(f"the type {declared!r}")
    schema, constraints = dict(_TYPES.get(declared, {})), _constraints(field)
    bounds = BOUNDS if "type" in schema else {"minimum", "maximum"} if declared in _TIMES else set()
    if unknown := sorted(constraints.keys() - _HONOURED - bounds):
        raise cannot_honour(f"the constraint {unknown[0]!r} on a field of type {declared or 'string'}")
    if "type" in schema:
        schema |= {key: n for key in sorted(BOUNDS) if (n := as_number(constraints.get(key))) is not None}
    elif declared not in _TIMES and field.get("format", "default") != "default":
        schema["format"] = field["format"]
    schema |= {key: constraints[key] for key in ("minLength", "maxLength") if key in constraints}
    if "pattern" in constraints:
        schema["pattern"] = f"^(?:{as_text(constraints['pattern'], 'A pattern')})$"
    if words := [word for word in forbidden if word]:
        schema["not"] = {"enum": words}
    return schema


def _categories(field: Schema) -> dict[str, str]:
    """Each value with its label: `categories` of version 2, `enumLabels` before it, or a boolean's own words."""
    enum = as_texts(_constraints(field).get("enum"), "'enum'")
    if field.get("type") == "boolean":
        words = {(*as_texts(field.get(f"{truth}Values"), "A boolean"), truth)[0]: truth for truth in ("true", "false")}
        return {word: truth for word, truth in words.items() if not enum or {word, truth} & set(enum)}
    listed, older = _labelled(field.get("categories")), as_mapping(field.get("enumLabels"), "'enumLabels'")
    values = [value for value in enum or listed or older if value and (value in listed or not listed)]
    return {value: listed.get(value) or as_text(older.get(value), "A label") for value in values}


def _labelled(items: object) -> dict[str, str]:
    listed = (item if isinstance(item, dict) else {"value": item} for item in as_list(items, "A list of values"))
    return {as_text(item.get("value"), "A value"): as_text(item.get("label"), "A label") for item in listed}


def _writing(field: Schema, declared: str) -> Schema:
    """How a number or a time is written, as fields of an attribute."""
    if declared not in _TIMES:
        return {"decimal_mark": field.get("decimalChar")} if declared == "number" else {}
    given = as_text(field.get("format"), "'format'").removeprefix("fmt:")
    form = _TIMES[declared] if given in ("", "default", "any") else given
    if not re.match(FORMAT, form):
        raise cannot_honour(f"the format {form!r}")
    low, high = (as_text(_constraints(field).get(side), repr(side)) for side in ("minimum", "maximum"))
    kind = "text" if declared == "time" else "date"
    return {"type": kind, "time_format": form, "earliest": time_bound(low, form), "latest": time_bound(high, form)}
