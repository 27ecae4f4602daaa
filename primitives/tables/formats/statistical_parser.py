"""The child process that parses the files of Stata, SPSS and SAS."""

import math
import string
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat

from harmolog.primitives.errors import InputError
from harmolog.primitives.tables import limits
from harmolog.primitives.tables.encoding import guess_encoding, is_unicode
from harmolog.primitives.tables.formats.isolation import Job, Parsed, Result, serve
from harmolog.primitives.tables.formats.statistical_dates import date_format
from harmolog.primitives.tables.value_text import value_text

_READERS = {
    "dta": pyreadstat.read_dta,
    "sav": pyreadstat.read_sav,
    "por": pyreadstat.read_por,
    "xpt": pyreadstat.read_xport,
    "sas7bdat": pyreadstat.read_sas7bdat,
}
_MISSING_LETTERS = string.ascii_uppercase + "_"
_TRANSPORT_RECORD = 80


def parse(job: Job) -> Result:
    encoding = job.encoding or (_transport_encoding(job) if job.format == "xpt" else None)
    try:
        data, meta = _read(job, encoding)
    except (UnicodeDecodeError, pyreadstat.ReadstatError) as error:
        if isinstance(error, UnicodeDecodeError) or "encoding" in str(error):
            raise InputError(f"The text of {job.name} is in another encoding. Set `encoding`, as to cp1252.") from error
        raise
    if job.format == "xpt":
        _read_transport(job, data, meta)
    names = meta.column_names
    texts = [partial(_cell_text, meta.readstat_variable_types[name], _dates(job, name, meta)) for name in names]
    labels = [_labels(job, name, text, data[name], meta) for name, text in zip(names, texts, strict=True)]
    descriptions = [label or "" for label in meta.column_labels]
    notes = [f"Its text was read as {encoding}."] if encoding else []
    if job.format == "por":
        notes.append("In this format, a value that is declared missing is empty. Save it as .sav to keep those.")
    parsed = Parsed(notes, encoding=encoding, headers=names, descriptions=descriptions, labels=labels)
    return parsed, (_column_text(data.pop(name), text) for name, text in zip(names, texts, strict=True))


def _transport_encoding(job: Job) -> str | None:
    """A transport file names none. Latin-1 gives the bytes of its text, apart from those of its numbers."""
    data, meta = _read(job, "latin1")
    texts = {text for values in (meta.column_labels, *data.values()) for text in values if isinstance(text, str)}
    encoding = guess_encoding("\n".join(["", *sorted(texts)]).encode("latin1"), job.name)
    return None if is_unicode(encoding) else encoding


def _read(job: Job, encoding: str | None) -> tuple[Any, Any]:
    options: dict[str, object] = {"output_format": "dict", "disable_datetime_conversion": job.version != 1}
    if encoding and job.format != "por":
        options["encoding"] = encoding
    if job.format in ("dta", "sav", "sas7bdat"):
        # Refused, not asked and the like are values of their own, and must not all become the empty cell.
        options["user_missing"] = True
    _, meta = _READERS[job.format](job.path, metadataonly=True, **options)
    limits.check_shape(job.name, meta.number_rows or 0, meta.number_columns, streamed=False)
    data, meta = _READERS[job.format](job.path, **options)
    return data, meta


def _dates(job: Job, name: str, meta: Any) -> Callable[[float], str | None]:
    """What a number of the column is as a date, if it is one."""
    shown_as = meta.original_variable_types[name]
    format = date_format(job.format, shown_as) if job.version != 1 else None

    def text(count: float) -> str | None:
        if format is None or math.isnan(count) or _is_declared_missing(count, name, meta):
            return None
        if format.counts != "business days":
            with suppress(OverflowError, ValueError):
                return format.text(count)
        # It must not pass for a number.
        return f"{value_text(count)} ({shown_as})"

    return text


def _labels(job: Job, name: str, text: Callable[[object], str], values: list[object], meta: Any) -> dict[str, str]:
    """A value that is declared missing gets a label if it has none, or 99 would pass for an age."""
    labels = {text(code): label for code, label in meta.variable_value_labels.get(name, {}).items()}
    for value in dict.fromkeys(values) if name in meta.missing_ranges and job.version != 1 else ():
        if _is_declared_missing(value, name, meta) and labels.get(code := text(value), "").strip() in ("", code):
            labels[code] = f"Missing ({code})"
    return labels


def _is_declared_missing(value: Any, name: str, meta: Any) -> bool:
    return value is not None and any(span["lo"] <= value <= span["hi"] for span in meta.missing_ranges.get(name, ()))


def _column_text(values: list[object], text: Callable[[object], str]) -> list[str]:
    texts = {value: text(value) for value in set(values)}
    return [texts[value] for value in values]


def _cell_text(stored_as: str, as_date: Callable[[float], str | None], value: object) -> str:
    if isinstance(value, str) and stored_as != "string":
        return f".{value}"
    if isinstance(value, int | float) and (date := as_date(value)):
        return date
    if isinstance(value, float) and stored_as == "float":
        return value_text(float(str(np.float32(value))))
    return value_text(value)


def _read_transport(job: Job, columns: dict[str, list[object]], meta: Any) -> None:
    """The parser takes a transport file that was cut short for a shorter table, and gives `.R` as no value."""
    data, row_bytes = Path(job.path).read_bytes(), sum(meta.variable_storage_width.values())
    if data.count(b"HEADER RECORD*******MEMB") > 1:
        raise InputError(f"{job.name} holds several SAS data sets. Export each to a file of its own.")
    rows = data.find(b"HEADER RECORD*******OBS") + _TRANSPORT_RECORD
    spare = (len(data) - rows) % max(row_bytes, 1)
    if rows < _TRANSPORT_RECORD or len(data) % _TRANSPORT_RECORD or data[len(data) - spare :].strip(b" \0"):
        raise InputError(f"{job.name} is damaged: it ends in the middle of a row. Download or export it again.")
    for name, values in columns.items() if job.version != 1 else ():
        if meta.readstat_variable_types[name] != "string":
            # A missing number is its letter, followed by zeros.
            for row, mark in enumerate(data[rows::row_bytes][: len(values)].decode("latin-1")):
                if mark in _MISSING_LETTERS and not value_text(values[row]):
                    values[row] = mark
        rows += meta.variable_storage_width[name]


if __name__ == "__main__":
    serve(parse)
