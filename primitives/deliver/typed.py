"""An output's columns in the types of their attributes. A cell that the type would lose keeps its column text."""

import io
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.units.times import read_time

if TYPE_CHECKING:
    import pandas as pd

TRUTH = {"true", "false"}
_MEASURED = ("integer", "number", "date")


def stand_ins_apart(
    cells: pa.Table, attributes: Mapping[str, Attribute], staying: Collection[str] = ()
) -> tuple[pa.Table, dict[str, Attribute]]:
    """`Not Reported` or `999` in the place of a number or a date moves to a column of its own, `NAME_missing`."""
    columns, described = {}, {}
    for name in cells.column_names:
        attribute = attributes.get(name) or Attribute(name=name, type="text")
        columns[name], described[name] = cells[name].cast(pa.string()), attribute
        is_measured = attribute.type in _MEASURED and not attribute.many
        words = [word for word in attribute.values if is_measured and word.lower() not in staying]
        if words and pc.any(absent := pc.is_in(columns[name], pa.array(words))).as_py():
            why = f"{name}_missing"
            while why in cells.column_names:
                why += "_"
            columns[name], columns[why] = pc.if_else(absent, "", columns[name]), pc.if_else(absent, columns[name], "")
            about = {"description": f"Why {name} is empty", "values": words, "labels": attribute.labels}
            described[why] = Attribute.model_validate({"name": why, "type": "category", "node": attribute.node} | about)
    return pa.table(columns), described


def typed_table(cells: pa.Table, attributes: Mapping[str, Attribute]) -> tuple[pa.Table, list[str]]:
    """With a note for each column that is not as its attribute says. An empty cell is null."""
    apart, described = stand_ins_apart(cells, attributes)
    columns = {name: typed_column(apart[name], attribute) for name, attribute in described.items()}
    fields = [pa.field(name, column.type, metadata=dict(_about(described[name]))) for name, column in columns.items()]
    added = [name for name in columns if name not in cells.column_names]
    notes = [f"The words that stand in the place of a value are in {name}." for name in added]
    notes += [
        f"{name} stays text, since not every cell is a plain {'date' if attribute.type == 'date' else 'number'}."
        for name, attribute in described.items()
        if attribute.type in _MEASURED and not attribute.identifier and columns[name].type == pa.string()
    ]
    return pa.table(list(columns.values()), schema=pa.schema(fields)), notes


def typed_column(cells: pa.ChunkedArray, attribute: Attribute) -> pa.Array:
    text = cells.cast(pa.string()).combine_chunks()
    text = pc.if_else(pc.equal(text, ""), None, text)
    if attribute.many:
        return pc.split_pattern(text, "|")
    with suppress(pa.ArrowInvalid):
        return text if attribute.identifier else _converted(text, attribute)
    return text


def _converted(text: pa.Array, attribute: Attribute) -> pa.Array:
    if attribute.type == "category":
        return text.cast(pa.bool_()) if set(attribute.values) == TRUTH else _categories(text, attribute.values)
    if attribute.type == "date" and attribute.time_format:
        return _moments(text, attribute.time_format)
    if attribute.type == "date":
        return text.cast(pa.timestamp("us") if attribute.keeps_time else pa.date32())
    if attribute.type == "text":
        return text
    plain = pc.utf8_ltrim(pc.replace_substring(text, ",", ".") if attribute.decimal_mark == "," else text, "+")
    return plain.cast(pa.int64() if attribute.type == "integer" else pa.float64())


def _categories(text: pa.Array, permissible: tuple[str, ...]) -> pa.Array:
    """In the standard's order, and whether or not they occur, so that two outputs have the same type."""
    values = pa.array(dict.fromkeys([*permissible, *pc.unique(text).drop_null().to_pylist()]).keys(), pa.string())
    return pa.DictionaryArray.from_arrays(pc.index_in(text, values), values)


def _moments(text: pa.Array, form: str) -> pa.Array:
    distinct = pc.unique(text).drop_null()
    moments = [read_time(each, form) for each in distinct.to_pylist()]
    zoned = {moment.tzinfo is not None for moment in moments if moment}
    if "%d" not in form or None in moments or len(zoned) > 1:
        return text
    found = pa.array(moments, pa.timestamp("us", "UTC" if True in zoned else None)).take(pc.index_in(text, distinct))
    return found if "%H" in form or "%I" in form else found.cast(pa.date32())


def _about(attribute: Attribute) -> Iterator[tuple[str, str]]:
    labels = "; ".join(f"{code}={label}" for code, label in attribute.labels.items())
    facts = {"description": attribute.description, "unit": attribute.unit, "labels": labels}
    return ((key, text) for key, text in facts.items() if text)


def typed_frame(table: pa.Table) -> "pd.DataFrame":
    import pandas as pd

    nullable: dict[Any, Any] = {
        pa.int64(): pd.Int64Dtype(),
        pa.float64(): pd.Float64Dtype(),
        pa.bool_(): pd.BooleanDtype(),
        pa.string(): pd.StringDtype(),
    }
    frame: pd.DataFrame = table.to_pandas(types_mapper=nullable.get, date_as_object=False, ignore_metadata=True)
    return frame


def typed_parquet(table: pa.Table) -> bytes:
    """With pandas's own metadata, without which it reads whole numbers that have gaps as floats."""
    import pyarrow.parquet as pq

    for_pandas = pa.Schema.from_pandas(typed_frame(table.slice(0, 0)), preserve_index=False).metadata
    pq.write_table(table.replace_schema_metadata(for_pandas), sink := io.BytesIO())
    return sink.getvalue()
