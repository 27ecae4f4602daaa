"""The descriptor that makes an output's CSV a Frictionless data package. It says only what is true of the cells."""

import json
from collections.abc import Mapping

import pyarrow as pa

from harmolog.primitives.deliver.typed import TEXT, TRUTH, distinct_texts, stand_ins_apart, type_of
from harmolog.primitives.standards.documents import Schema
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.counts import counts_of
from harmolog.primitives.tables.parts import LongTable

CSV, DESCRIPTOR = "output.csv", "datapackage.json"


def descriptor(
    cells: pa.Table | LongTable, attributes: Mapping[str, Attribute], name: str, about: str, size: int, sha256: str
) -> bytes:
    """`size` and `sha256` are the CSV's."""
    fields = [{"name": n} | _field(cells, n, attributes.get(n, TEXT)) for n in cells.column_names]
    identifiers = (n for n in cells.column_names if attributes.get(n, TEXT).identifier)
    key = next((n for n in identifiers if counts_of(cells, n).num_rows == cells.num_rows), None)
    resource = {
        "name": "output",
        "path": CSV,
        "format": "csv",
        "mediatype": "text/csv",
        "encoding": "utf-8",
        "bytes": size,
        "hash": f"sha256:{sha256}",
        "dialect": {"delimiter": ",", "skipInitialSpace": False},
        "schema": {"fields": fields} | ({"primaryKey": [key]} if key else {}),
    }
    package = {"name": name, "description": about, "resources": [resource]}
    return f"{json.dumps(package, indent=2, ensure_ascii=False)}\n".encode()


def _field(cells: pa.Table | LongTable, name: str, attribute: Attribute) -> Schema:
    """A list is text, since validators do not agree on its type."""
    field: Schema = {"type": "string"}
    if attribute.type == "category" and not attribute.many:
        field = _category(attribute)
    elif not attribute.many:
        apart, _ = stand_ins_apart(cells.select([name]), {name: attribute})
        field = _measure(type_of(apart, name, attribute), attribute)
    is_required = attribute.required and "missingValues" not in field
    if is_required and all(texts.index("").as_py() < 0 for texts in distinct_texts(cells, name)):
        field["constraints"] = field.get("constraints", {}) | {"required": True}
    named = {"description": attribute.description, "unit": attribute.unit}
    return {key: value for key, value in (named | field).items() if value}


def _category(attribute: Attribute) -> Schema:
    if set(attribute.values) == TRUTH:
        return {"type": "boolean"}
    labelled = [{"value": value, "label": attribute.labels.get(value, value)} for value in attribute.values]
    return {"type": "string", "categories": attribute.labels and labelled, "constraints": {"enum": attribute.values}}


def _measure(kind: pa.DataType, attribute: Attribute) -> Schema:
    missing = {"missingValues": ["", *attribute.values]} if attribute.values else {}
    if pa.types.is_temporal(kind):
        form = attribute.time_format or ("any" if attribute.keeps_time else "default")
        return {
            "type": "date" if kind == pa.date32() else "datetime",
            "format": "any" if "[" in form else form,
        } | missing
    if kind == pa.string():
        return {"type": "string"}
    ends = {"minimum": attribute.minimum, "maximum": attribute.maximum}
    bounds = {side: int(end) if end % 1 == 0 else end for side, end in ends.items() if end is not None}
    if attribute.type == "integer":
        return {"type": "integer", "constraints": {side: end for side, end in bounds.items() if end % 1 == 0}} | missing
    return {"type": "number", "decimalChar": attribute.decimal_mark, "constraints": bounds} | missing
