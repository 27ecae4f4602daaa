"""Writing a table as CSV, TSV, Parquet or an Excel workbook."""

import datetime as dt
import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.errors import InputError
from harmolog.primitives.replacing import replacing
from harmolog.primitives.tables.buffers import text_array
from harmolog.primitives.tables.cell_text import column_text
from harmolog.primitives.tables.lines import lines

FORMATS = ("csv", "tsv", "parquet", "xlsx")
CODED_TEXT = pa.dictionary(pa.int32(), pa.string())
"""A column of this type is written faster than one of plain strings, and to the same bytes."""

_THREADS = 2
_BATCH_ROWS = 65_536
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL = 1_048_576, 16_384, 32_767


def format_of(path: Path | str) -> str:
    """The output format that a file's extension names."""
    extension = Path(path).suffix.lower().removeprefix(".")
    if extension not in FORMATS:
        raise InputError(
            f"Cannot tell what format to write {path} in. End its name with .csv, .tsv, .parquet or .xlsx."
        )
    return extension


def write_table(
    cells: pa.Table | pa.RecordBatchReader, path: Path, format: str | None = None, *, for_spreadsheet: bool = False
) -> None:
    """Writes the whole file or nothing: what was at `path` stays until the new file is complete."""
    format = format or format_of(path)
    target = Path(os.path.realpath(path))
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is a folder or a device. Name a file.")
        with replacing(target) as sink:
            write_stream(cells, sink, format, for_spreadsheet=for_spreadsheet)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Choose a folder you can write to."
        ) from error


def write_stream(
    cells: pa.Table | pa.RecordBatchReader, sink: BinaryIO, format: str, *, for_spreadsheet: bool = False
) -> None:
    """`for_spreadsheet` puts an apostrophe before CSV and TSV cells that a spreadsheet would run as formulas."""
    names = cells.schema.names
    if format in ("csv", "tsv"):
        separator = "," if format == "csv" else "\t"
        sink.write(lines([text_array([name]) for name in names], separator, for_spreadsheet))
        render = partial(lines, separator=separator, for_spreadsheet=for_spreadsheet)
        batches = _batches(cells, keep_coded=True)
        # A stream is rendered one batch at a time, to keep its memory flat.
        for text in _in_parallel(render, batches) if isinstance(cells, pa.Table) else map(render, batches):
            sink.write(text)
    elif format == "parquet":
        _write_parquet(names, _batches(cells), sink)
    elif format == "xlsx":
        _write_workbook(names, _batches(cells), sink)
    else:
        raise InputError(f"Cannot write a table as {format!r}. Choose one of {', '.join(FORMATS)}.")


def _in_parallel(render: Callable[[list[pa.Array]], bytes], batches: Iterator[list[pa.Array]]) -> Iterator[bytes]:
    """In order, and only a few batches ahead of the writer. Arrow's kernels release the interpreter."""
    with ThreadPoolExecutor(_THREADS) as pool:
        ahead = deque(pool.submit(render, columns) for columns in islice(batches, 2 * _THREADS))
        while ahead:
            ahead.extend(pool.submit(render, columns) for columns in islice(batches, 1))
            yield ahead.popleft().result()


def _batches(cells: pa.Table | pa.RecordBatchReader, *, keep_coded: bool = False) -> Iterator[list[pa.Array]]:
    for batch in cells.to_batches() if isinstance(cells, pa.Table) else cells:
        for start in range(0, batch.num_rows if batch.num_columns else 0, _BATCH_ROWS):
            columns = batch.slice(start, _BATCH_ROWS).columns
            yield [column if keep_coded and _is_coded_text(column) else column_text(column) for column in columns]


def _is_coded_text(column: pa.Array) -> bool:
    return bool(column.type == CODED_TEXT) and not (column.null_count or column.dictionary.null_count)


def _write_parquet(names: list[str], batches: Iterator[list[pa.Array]], sink: BinaryIO) -> None:
    import pyarrow.parquet as pq

    schema = pa.schema([(name, pa.string()) for name in names])
    held = schema.empty_table()
    with pq.ParquetWriter(sink, schema) as writer:
        # Row groups of one size, each in one piece, keep the bytes independent of how the rows arrived.
        for columns in batches:
            held = pa.concat_tables([held, pa.table(columns, schema=schema)])
            if held.num_rows >= _BATCH_ROWS:
                writer.write_table(held.slice(0, _BATCH_ROWS).combine_chunks())
                held = held.slice(_BATCH_ROWS)
        if held.num_rows:
            writer.write_table(held.combine_chunks())


def _write_workbook(names: list[str], batches: Iterator[list[pa.Array]], sink: BinaryIO) -> None:
    from tempfile import TemporaryDirectory

    import xlsxwriter

    with (
        TemporaryDirectory() as folder,
        xlsxwriter.Workbook(sink, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}) as workbook,
    ):
        workbook.set_properties({"created": dt.datetime(2000, 1, 1, tzinfo=dt.UTC)})
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        as_text = workbook.add_format({"num_format": "@"})
        for row, cells in enumerate(_sheet_rows(names, batches)):
            for column, cell in enumerate(cells):
                if cell.startswith("<r>") and cell.endswith("</r>"):
                    # XlsxWriter would take this text for its own markup and leave it unescaped.
                    sheet.write_rich_string(row, column, cell[0], cell[1], cell[2:], as_text)
                elif cell:
                    sheet.write_string(row, column, cell, as_text)


def _sheet_rows(names: list[str], batches: Iterator[list[pa.Array]]) -> Iterator[tuple[str, ...]]:
    if len(names) > _SHEET_COLUMNS:
        raise _too_much(f"{_SHEET_COLUMNS:,} columns, and this table has {len(names):,}")
    _check_lengths(text_array(names), "a header")
    yield tuple(names)
    rows = 1
    for columns in batches:
        rows += len(columns[0])
        if rows > _SHEET_ROWS:
            raise _too_much(f"{_SHEET_ROWS - 1:,} rows, and this table has more")
        for name, column in zip(names, columns, strict=True):
            _check_lengths(column, f"one in {name!r}")
        yield from zip(*(column.to_pylist() for column in columns), strict=True)


def _check_lengths(cells: pa.Array, what: str) -> None:
    # Excel counts in UTF-16, where an emoji is two characters.
    long = cells.filter(pc.greater(pc.binary_length(cells), _SHEET_CELL)).to_pylist()
    if any(len(cell.encode("utf-16-le")) > 2 * _SHEET_CELL for cell in long):
        raise _too_much(f"{_SHEET_CELL:,} characters in a cell, and {what} has more")


def _too_much(limit: str) -> InputError:
    return InputError(f"A workbook holds {limit}. Write CSV or Parquet instead.")
