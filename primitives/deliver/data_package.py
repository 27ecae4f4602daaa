"""An output as a Frictionless data package: its CSV, and a descriptor that says only what is true of it."""

import hashlib
import io
import json
from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.deliver.typed import TRUTH, typed_column
from harmolog.primitives.standards.documents import Schema
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.write import write_stream

_CSV = "output.csv"
_TEXT = Attribute(name="", type="text")


def data_package(cells: pa.Table, attributes: Mapping[str, Attribute], name: str, about: str) -> dict[str, bytes]:
    write_stream(cells, sink := io.BytesIO(), "csv")
    columns = {column: cells[column].cast(pa.string()) for column in cells.column_names}
    fields = [{"name": n} | _field(text, attributes.get(n, _TEXT)) for n, text in columns.items()]
    keys = [n for n, text in columns.items() if n in attributes and attributes[n].identifier and _is_key(text)]
    resource = {
        "name": "output",
        "path": _CSV,
        "format": "csv",
        "mediatype": "text/csv",
        "encoding": "utf-8",
        "bytes": sink.tell(),
        "hash": f"sha256:{hashlib.sha256(sink.getvalue()).hexdigest()}",
        "dialect": {"delimiter": ",", "skipInitialSpace": False},
        "schema": {"fields": fields} | ({"primaryKey": keys[:1]} if keys else {}),
    }
    descriptor = {"name": name, "description": about, "resources": [resource]}
    return {
        _CSV: sink.getvalue(),
        "datapackage.json": f"{json.dumps(descriptor, indent=2, ensure_ascii=False)}\n".encode(),
    }


def _is_key(text: pa.ChunkedArray) -> bool:
    return _is_filled(text) and pc.count_distinct(text).as_py() == len(text)


def _is_filled(text: pa.ChunkedArray) -> bool:
    return not pc.any(pc.equal(text, "")).as_py()


def _field(text: pa.ChunkedArray, attribute: Attribute) -> Schema:
    """A list is text, since validators do not agree on its type."""
    field: Schema = {"type": "string"}
    if attribute.type == "category" and not attribute.many:
        field = _category(attribute)
    elif not attribute.many:
        field = _measure(text, attribute)
    if attribute.required and "missingValues" not in field and _is_filled(text):
        field["constraints"] = field.get("constraints", {}) | {"required": True}
    named = {"description": attribute.description, "unit": attribute.unit}
    return {key: value for key, value in (named | field).items() if value}


def _category(attribute: Attribute) -> Schema:
    if set(attribute.values) == TRUTH:
        return {"type": "boolean"}
    labelled = [{"value": value, "label": attribute.labels.get(value, value)} for value in attribute.values]
    return {"type": "string", "categories": attribute.labels and labelled, "constraints": {"enum": attribute.values}}


def _measure(text: pa.ChunkedArray, attribute: Attribute) -> Schema:
    absent = pc.is_in(text, pa.array(attribute.values, pa.string()))
    kind = typed_column(text.filter(pc.invert(absent)), attribute).type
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
