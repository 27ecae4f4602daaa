"""The child process that parses the files of Stata, SPSS and SAS."""

from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat

from harmolog.primitives.errors import InputError
from harmolog.primitives.tables import limits
from harmolog.primitives.tables.formats.isolation import Job, Parsed, Result, serve
from harmolog.primitives.tables.value_text import value_text

_READERS = {
    "dta": pyreadstat.read_dta,
    "sav": pyreadstat.read_sav,
    "por": pyreadstat.read_por,
    "xpt": pyreadstat.read_xport,
    "sas7bdat": pyreadstat.read_sas7bdat,
}
_WESTERN = "WINDOWS-1252"
_TRANSPORT_RECORD = 80


def parse(job: Job) -> Result:
    encoding = job.encoding
    try:
        data, meta = _read(job, encoding)
    except (UnicodeDecodeError, pyreadstat.ReadstatError) as error:
        # Transport files and those of Stata 13 and before do not say what their encoding is.
        if encoding or not (isinstance(error, UnicodeDecodeError) or "encoding" in str(error)):
            raise
        data, meta = _read(job, encoding := _WESTERN)
    if job.format == "xpt":
        _check_transport(job, sum(meta.variable_storage_width.values()))
    names, types = meta.column_names, meta.readstat_variable_types
    labels = [
        {_cell_text(code, types[name]): label for code, label in meta.variable_value_labels.get(name, {}).items()}
        for name in names
    ]
    descriptions = [label or "" for label in meta.column_labels]
    notes = [f"Its text was read as {encoding}."] if encoding else []
    parsed = Parsed(notes, encoding=encoding, headers=names, descriptions=descriptions, labels=labels)
    return parsed, (_column_text(data.pop(name), types[name]) for name in names)


def _read(job: Job, encoding: str | None) -> tuple[Any, Any]:
    options: dict[str, object] = {"output_format": "dict"}
    if encoding and job.format != "por":
        options["encoding"] = encoding
    if job.format in ("dta", "sav", "sas7bdat"):
        # Refused, not asked and the like are values of their own, and must not all become the empty cell.
        options["user_missing"] = True
    _, meta = _READERS[job.format](job.path, metadataonly=True, **options)
    limits.check_shape(job.name, meta.number_rows or 0, meta.number_columns, streamed=False)
    data, meta = _READERS[job.format](job.path, **options)
    return data, meta


def _column_text(values: list[object], stored_as: str) -> list[str]:
    texts = {value: _cell_text(value, stored_as) for value in set(values)}
    return [texts[value] for value in values]


def _cell_text(value: object, stored_as: str) -> str:
    if isinstance(value, str) and stored_as != "string":
        return f".{value}"
    if isinstance(value, float) and stored_as == "float":
        return value_text(float(str(np.float32(value))))
    return value_text(value)


def _check_transport(job: Job, row_bytes: int) -> None:
    """A transport file does not count its rows, so the parser takes one that was cut short for a shorter table."""
    data = Path(job.path).read_bytes()
    if data.count(b"HEADER RECORD*******MEMB") > 1:
        raise InputError(f"{job.name} holds several SAS data sets. Export each to a file of its own.")
    rows = data.find(b"HEADER RECORD*******OBS") + _TRANSPORT_RECORD
    spare = (len(data) - rows) % max(row_bytes, 1)
    if rows < _TRANSPORT_RECORD or len(data) % _TRANSPORT_RECORD or data[len(data) - spare :].strip(b" \0"):
        raise InputError(f"{job.name} is damaged: it ends in the middle of a row. Download or export it again.")


if __name__ == "__main__":
    serve(parse)
