"""Typed values as cell text, spelled the same whichever format they came from."""

import datetime as dt
import json
import math

import pyarrow as pa
import pyarrow.compute as pc


def value_text(value: object) -> str:
    """Whole numbers have no decimal point, dates are ISO 8601, midnight is left off, and no value is no text."""
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case float():
            return _float_text(value)
        case dt.datetime() if value.tzinfo is None and value.time() == dt.time():
            return value.date().isoformat()
        case dt.date() | dt.time():
            return value.isoformat()
        case bytes():
            return value.decode()
        case list() | dict():
            return json.dumps(value, ensure_ascii=False, default=value_text)
    return str(value)


def _float_text(value: float) -> str:
    if math.isnan(value):
        return ""
    return str(int(value)) if value.is_integer() and abs(value) < 1e21 else repr(float(value))


def column_text(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """A column of any type as strings with no nulls. Python sees each distinct value at most once."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return column_text(column.cast(kind.value_type))
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        return pa.array([value_text(value) for value in column.to_pylist()], pa.string())
    if pa.types.is_floating(kind) and kind != pa.float64():
        # By way of its shortest text, so that a 32-bit 0.1 does not become 0.10000000149011612.
        return column_text(column.cast(pa.float32()).cast(pa.string()).cast(pa.float64()))
    if pa.types.is_floating(kind) or pa.types.is_temporal(kind):
        distinct = pc.unique(column)
        texts = pa.array([value_text(value) for value in distinct.to_pylist()], pa.string())
        return texts.take(pc.index_in(column, distinct))
    text = column.cast(pa.string())
    return text.fill_null("") if text.null_count else text
