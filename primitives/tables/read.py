"""Reading a file as a table of text."""

import csv
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.csv as pacsv

from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.headers import unique_names
from harmolog.primitives.tables.table import Reading, Table


def read_table(path: Path | str, reading: Reading | None = None, *, name: str | None = None) -> Table:
    name = name or str(path)
    try:
        data = Path(path).read_bytes()
        first = data.decode("utf-8-sig").partition("\n")[0]
        if not first.strip() or b"\0" in data:
            raise InputError(f"{name} is empty or holds NUL bytes.")
        separator = (reading and reading.separator) or max(",\t;|", key=first.count)
        names = unique_names(next(csv.reader([first], delimiter=separator)))
        cells = pacsv.read_csv(
            pa.BufferReader(data),
            pacsv.ReadOptions(column_names=names, skip_rows=1),
            pacsv.ParseOptions(delimiter=separator, newlines_in_values=True),
            pacsv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except (OSError, UnicodeError, pa.ArrowInvalid) as error:
        raise InputError(f"Cannot read {name}: {error}") from error
    return Table(cells, Reading(format="csv", encoding="utf-8", separator=separator, header_row=1))


def reread(path: Path | str, recorded: Reading, *, name: str | None = None) -> Table:
    return read_table(path, name=name)


def stream_table(
    path: Path | str, recorded: Reading, columns: Sequence[str] | None = None, *, name: str | None = None
) -> pa.RecordBatchReader:
    cells = reread(path, recorded, name=name).cells
    return (cells if columns is None else cells.select(columns)).to_reader()
