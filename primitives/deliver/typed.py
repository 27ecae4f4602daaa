"""An output's columns in the types of their attributes. A cell that the type would lose keeps its column text."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.parts import LongTable, parts_of
from harmolog.primitives.units.times import read_time

if TYPE_CHECKING:
    import pandas as pd

TRUTH = {"true", "false"}
TEXT = Attribute(name="", type="text")
_MEASURED = ("integer", "number", "date")


def distinct_texts(cells: pa.Table | LongTable, name: str) -> Iterator[pa.Array]:
    """Those of each part. A coded column may list texts that no cell has, and these are not among them."""
    return (pc.unique(part[0].cast(pa.string())) for part in parts_of(cells, [name]))


def stand_ins_apart(
    cells: pa.Table | LongTable, attributes: Mapping[str, Attribute], staying: Collection[str] = ()
) -> tuple[LongTable, dict[str, Attribute]]:
    """`Not Reported` or `999` in the place of a number or a date moves to a column of its own, `NAME_missing`."""
    described, sources, moved = {}, {}, {}
    for name in cells.column_names:
        attribute = attributes.get(name) or Attribute(name=name, type="text")
        described[name], sources[name] = attribute, name
        is_measured = attribute.type in _MEASURED and not attribute.many
        words = [word for word in attribute.values if is_measured and word.lower() not in staying]
        if words and any(pc.any(pc.is_in(texts, pa.array(words))).as_py() for texts in distinct_texts(cells, name)):
            why = f"{name}_missing"
            while why in cells.column_names:
                why += "_"
            sources[why], moved[name] = name, pa.array(words)
            about = {"description": f"Why {name} is empty", "values": words, "labels": attribute.labels}
            described[why] = Attribute.model_validate({"name": why, "type": "category", "node": attribute.node} | about)

    def column(part: pa.Table, name: str) -> pa.ChunkedArray:
        text = part[source := sources[name]].cast(pa.string())
        if source not in moved:
            return text
        absent = pc.is_in(text, moved[source])
        return pc.if_else(absent, "", text) if name == source else pc.if_else(absent, text, "")

    def read(names: Sequence[str]) -> Iterator[pa.Table]:
        for part in parts_of(cells, list(dict.fromkeys(sources[name] for name in names))):
            yield pa.table({name: column(part, name) for name in names})

    return LongTable(list(described), cells.num_rows, read), described


def typed_table(
    cells: pa.Table | LongTable, attributes: Mapping[str, Attribute]
) -> tuple[pa.RecordBatchReader, list[str]]:
    """With a note for each column that is not as its attribute says. An empty cell is null."""
    apart, described = stand_ins_apart(cells, attributes)
    types = {name: type_of(apart, name, attribute) for name, attribute in described.items()}
    schema = pa.schema(pa.field(name, type, metadata=dict(_about(described[name]))) for name, type in types.items())
    added = [name for name in types if name not in cells.column_names]
    notes = [f"The words that stand in the place of a value are in {name}." for name in added]
    notes += [
        f"{name} stays text, since not every cell is a plain {'date' if attribute.type == 'date' else 'number'}."
        for name, attribute in described.items()
        if attribute.type in _MEASURED and not attribute.identifier and types[name] == pa.string()
    ]

    def batch(part: pa.Table) -> pa.RecordBatch:
        typed = (_typed(part[name], TEXT if types[name] == pa.string() else described[name]) for name in types)
        return pa.record_batch(
            [column.cast(type) for column, type in zip(typed, schema.types, strict=True)], schema=schema
        )

    return pa.RecordBatchReader.from_batches(schema, map(batch, parts_of(apart))), notes


def type_of(cells: pa.Table | LongTable, name: str, attribute: Attribute) -> pa.DataType:
    """Text, unless all parts of the column get one type. Those that are empty have no say."""
    plain = _typed(pa.array([], pa.string()), attribute).type
    if plain == pa.string() or attribute.many:
        return plain
    typed = (_typed(texts, attribute) for texts in distinct_texts(cells, name))
    first, *others = {column.type for column in typed if column.null_count < len(column)} or {plain}
    return pa.string() if others else first


def _typed(cells: pa.ChunkedArray | pa.Array, attribute: Attribute) -> pa.Array:
    text = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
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


def write_typed(batches: pa.RecordBatchReader, sink: BinaryIO) -> None:
    """As Parquet with pandas's own metadata, without which it reads whole numbers that have gaps as floats."""
    import pyarrow.parquet as pq

    for_pandas = pa.Schema.from_pandas(typed_frame(batches.schema.empty_table()), preserve_index=False).metadata
    with pq.ParquetWriter(sink, batches.schema.with_metadata(for_pandas)) as writer:
        for batch in batches:
            writer.write_batch(batch)
