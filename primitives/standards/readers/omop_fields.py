"""OHDSI's list of the fields of the OMOP common data model, with an attribute for each field."""

import re
from dataclasses import dataclass

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.source import Source
from harmolog.primitives.standards.standard import Attribute, Standard, qualified
from harmolog.primitives.standards.tables import OutputTable, Reference, TableColumn
from harmolog.primitives.tables.table import Table

CREDIT = "Facts from the OMOP Common Data Model, by OHDSI (github.com/OHDSI/CommonDataModel), Apache-2.0."
_HEADERS = {"cdmtablename", "cdmfieldname", "cdmdatatype", "isrequired"}
_INTEGER = 2**31 - 1
_TYPES: dict[str, dict[str, object]] = {
    "integer": {"type": "integer", "minimum": -_INTEGER, "maximum": _INTEGER},
    "bigint": {"type": "integer"},
    "float": {"type": "number"},
    "date": {"type": "date", "time_format": "%Y-%m-%d"},
    "datetime": {"type": "date", "keeps_time": True},
    "varchar": {"type": "text"},
}


@dataclass(frozen=True)
class Field:
    table: str
    name: str
    type: str
    longest: int | None
    required: bool
    is_key: bool
    refers_to: tuple[str, str]
    guidance: str


def fields_in(table: Table) -> list[Field]:
    cells = table.cells.rename_columns([name.strip().lower() for name in table.cells.column_names])
    rows = cells.to_pylist() if set(cells.column_names) >= _HEADERS else []
    return [_field({name: cell.strip() for name, cell in row.items() if cell != "NA"}) for row in rows]


def _field(row: dict[str, str]) -> Field:
    table, name, *refers_to = (
        row.get(f"{kind}{part}name", "").strip('"').lower() for kind in ("cdm", "fk") for part in ("table", "field")
    )
    declared = re.fullmatch(r"(\w+)(?:\((?:([1-9]\d{0,8})|max)\))?", row.get("cdmdatatype", "").lower())
    if not declared or declared[1] not in _TYPES:
        raise InputError(f"Field {table}.{name} has the type {row.get('cdmdatatype')!r}, which OMOP does not use.")
    required, is_key = (row.get(flag, "").lower() in ("yes", "true") for flag in ("isrequired", "isprimarykey"))
    longest, guidance = int(declared[2]) if declared[2] else None, row.get("userguidance", "")
    return Field(table, name, declared[1], longest, required, is_key, (refers_to[0], refers_to[1]), guidance)


def read(source: Source) -> Standard | None:
    fields = fields_in(source.table) if source.table else []
    if not fields:
        return None
    attributes = qualified(map(_attribute, fields))
    names = {(field.table, field.name): each.name for field, each in zip(fields, attributes, strict=True)}
    tables = [_table([f for f in fields if f.table == name], names) for name in dict.fromkeys(f.table for f in fields)]
    unique = tuple(table.key for table in tables if table.key)
    whole = {"attributes": tuple(attributes), "unique": unique, "tables": tuple(tables)}
    return Standard.model_validate({"name": "", "version": "", "credit": CREDIT, "columns": "all", **whole})


def _attribute(field: Field) -> Attribute:
    facts = {"name": field.name, "node": field.table, "description": field.guidance, "required": field.required}
    length = {"constraints": {"maxLength": field.longest}} if field.longest else {}
    return Attribute.model_validate(facts | _TYPES[field.type] | length | {"identifier": field.is_key})


def _table(fields: list[Field], names: dict[tuple[str, str], str]) -> OutputTable:
    """The vocabulary's own tables come from Athena, so a key that refers to one is not followed."""
    own = {field: (names[field.table, field.name],) for field in fields}
    key = next((own[field] for field in fields if field.is_key), ())
    linked = (
        f for f in fields if f.refers_to in names and not f.refers_to[0].startswith(("concept", "vocab", "domain"))
    )
    return OutputTable(
        name=fields[0].table,
        columns=tuple(TableColumn(name=f.name, attributes=own[f], required=f.required) for f in fields),
        key=key,
        merges="key" if key else "never",
        references=tuple(Reference(attributes=own[f], table=f.refers_to[0], to=(names[f.refers_to],)) for f in linked),
        optional=True,
    )
