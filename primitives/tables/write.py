"""Writing a table as CSV, TSV, Parquet or an Excel workbook."""

import datetime as dt
import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import accumulate, islice
from pathlib import Path
from typing import BinaryIO, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.errors import InputError
from harmolog.primitives.replacing import replacing
from harmolog.primitives.scratch import scratch_folder
from harmolog.primitives.tables.buffers import (
    from_numpy,
    text_array,
    text_bytes,
    text_offsets,
    text_scalar,
    text_view,
    to_numpy,
)
from harmolog.primitives.tables.cell_text import column_text
from harmolog.primitives.tables.parts import LongTable, parts_of

FORMATS = ("csv", "tsv", "parquet", "xlsx")
CODED_TEXT = pa.dictionary(pa.int32(), pa.string())
"""A column of this type is written faster than one of plain strings, and to the same bytes."""
Rows: TypeAlias = pa.Table | LongTable | pa.RecordBatchReader

_THREADS = 2
_ROWS_TO_A_PAIR = 32
_BATCH_ROWS = 65_536
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL = 1_048_576, 16_384, 32_767
_FORMULA = r"^[\s\p{Zs}]*[=+\-@]|^[\t\r]"
_SIGNED_NUMBER = r"^ *[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)? *$"
_SEPARATORS = ",;\t|"


def format_of(path: Path | str) -> str:
    """The output format that a file's extension names."""
    extension = Path(path).suffix.lower().removeprefix(".")
    if extension not in FORMATS:
        raise InputError(
            f"Cannot tell what format to write {path} in. End its name with .csv, .tsv, .parquet or .xlsx."
        )
    return extension


def write_table(cells: Rows, path: Path, format: str | None = None, *, for_spreadsheet: bool = False) -> None:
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


def write_stream(cells: Rows, sink: BinaryIO, format: str, *, for_spreadsheet: bool = False) -> None:
    """`for_spreadsheet` puts an apostrophe before CSV and TSV cells that a spreadsheet would run as formulas."""
    names = cells.column_names if isinstance(cells, LongTable) else cells.schema.names
    if format in ("csv", "tsv"):
        separator = "," if format == "csv" else "\t"
        sink.write(_lines([text_array([name]) for name in names], separator, for_spreadsheet))
        render = partial(_lines, separator=separator, for_spreadsheet=for_spreadsheet)
        batches = _batches(cells, keep_coded=True)
        # A stream is rendered one batch at a time, to keep its memory flat.
        for text in _in_parallel(render, batches) if isinstance(cells, pa.Table) else map(render, batches):
            sink.write(text)
    elif format == "parquet":
        _write_parquet(names, _batches(cells), sink)
    elif format == "xlsx":
        _check_sheet_rows(getattr(cells, "num_rows", 0))
        _write_workbook(names, _batches(cells), sink)
    else:
        raise InputError(f"Cannot write a table as {format!r}. Choose one of {', '.join(FORMATS)}.")


def _in_parallel(
    render: Callable[[list[pa.Array]], memoryview], batches: Iterator[list[pa.Array]]
) -> Iterator[memoryview]:
    """In order, and only a few batches ahead of the writer. Arrow's kernels release the interpreter."""
    with ThreadPoolExecutor(_THREADS) as pool:
        ahead = deque(pool.submit(render, columns) for columns in islice(batches, 2 * _THREADS))
        while ahead:
            ahead.extend(pool.submit(render, columns) for columns in islice(batches, 1))
            yield ahead.popleft().result()


def _batches(cells: Rows, *, keep_coded: bool = False) -> Iterator[list[pa.Array]]:
    stream: pa.RecordBatchReader = cells if isinstance(cells, pa.RecordBatchReader) else None
    for batch in stream or (batch for part in parts_of(cells) for batch in part.to_batches()):
        for start in range(0, batch.num_rows if batch.num_columns else 0, _BATCH_ROWS):
            columns = batch.slice(start, _BATCH_ROWS).columns
            yield [column if keep_coded and _is_coded_text(column) else column_text(column) for column in columns]


def _is_coded_text(column: pa.Array) -> bool:
    return (
        _is_coded(column)
        and column.type.value_type == pa.string()
        and not (column.null_count or column.dictionary.null_count)
    )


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
    import xlsxwriter

    with (
        scratch_folder() as folder,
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
    rows = 0
    for columns in batches:
        _check_sheet_rows(rows := rows + len(columns[0]))
        for name, column in zip(names, columns, strict=True):
            _check_lengths(column, f"one in {name!r}")
        yield from zip(*(column.to_pylist() for column in columns), strict=True)


def _check_sheet_rows(rows: int) -> None:
    if rows >= _SHEET_ROWS:
        raise _too_much(f"{_SHEET_ROWS - 1:,} rows, and this table has more")


def _check_lengths(cells: pa.Array, what: str) -> None:
    # Excel counts in UTF-16, where an emoji is two characters.
    long = cells.filter(pc.greater(pc.binary_length(cells), _SHEET_CELL)).to_pylist()
    if any(len(cell.encode("utf-16-le")) > 2 * _SHEET_CELL for cell in long):
        raise _too_much(f"{_SHEET_CELL:,} characters in a cell, and {what} has more")


def _too_much(limit: str) -> InputError:
    return InputError(f"A workbook holds {limit}. Write CSV or Parquet instead.")


def _lines(columns: list[pa.Array], separator: str, for_spreadsheet: bool) -> memoryview:
    """The bytes that a spec replays to. A column is of strings, or a dictionary of them, each quoted once."""
    if not columns:
        return memoryview(b"")
    # A reader guesses the separator of a lone column, and some locales' spreadsheets split at semicolons and tabs
    # too, which could start a formula in mid-cell.
    special = '"\r\n' + (_SEPARATORS if len(columns) == 1 else ",;\t" if for_spreadsheet else separator)
    values = [_values(column) for column in columns]
    fields = [_quoted(_defused(cells) if for_spreadsheet else cells, special) for cells in values]
    if all(map(_is_coded, columns)):
        pieces = _interleaved(fields, [to_numpy(column.indices) for column in columns], separator)
    else:
        fields = [f.take(c.indices) if _is_coded(c) else f for f, c in zip(fields, columns, strict=True)]
        pieces = pc.binary_join_element_wise(*fields[:-1], _ended(fields[-1], "\n"), text_scalar(separator))
    return text_view(_empty_rows_marked(pieces, len(columns[0]), len(columns)))


def _empty_rows_marked(pieces: pa.Array, rows: int, width: int) -> pa.Array:
    """Readers skip a line of bare separators. Two quotes say that this one is a row."""
    each = len(pieces) // rows
    empty = np.diff(text_offsets(pieces)[::each]) == width
    if not empty.any():
        return pieces
    starts = np.zeros(len(pieces), np.bool_)
    starts[::each] = empty
    return pc.if_else(from_numpy(starts), pc.binary_replace_slice(pieces, 0, 0, '""'), pieces)


def _is_coded(column: pa.Array) -> bool:
    return bool(pa.types.is_dictionary(column.type))


def _values(column: pa.Array) -> pa.Array:
    return column.dictionary if _is_coded(column) else column


def _interleaved(fields: list[pa.Array], codes: list[np.ndarray], separator: str) -> pa.Array:
    """With each field's separator joined to it, one pick from all of them, row by row, is the text."""
    pieces = [*(_ended(cells, separator) for cells in fields[:-1]), _ended(fields[-1], "\n")]
    texts, places = zip(*_fused(pieces, codes), strict=True)
    picks = np.empty((len(codes[0]), len(texts)), np.int32)
    for column, start in enumerate(accumulate(map(len, texts[:-1]), initial=0)):
        np.add(places[column], start, out=picks[:, column], dtype=np.int32)
    return pc.take(pa.concat_arrays(texts), from_numpy(picks.ravel()), boundscheck=False)


def _fused(pieces: list[pa.Array], codes: list[np.ndarray]) -> Iterator[tuple[pa.Array, np.ndarray]]:
    """Neighbours with few texts become one column of all their pairs, since each pick costs more than its bytes."""
    texts, places = pieces[0], codes[0]
    for others, own in zip(pieces[1:], codes[1:], strict=True):
        if (pairs := len(texts) * len(others)) * _ROWS_TO_A_PAIR > len(own):
            yield texts, places
            texts, places = others, own
        else:
            left, right = map(from_numpy, np.divmod(np.arange(pairs), len(others)))
            texts = pc.binary_join_element_wise(texts.take(left), others.take(right), text_scalar(""))
            places = np.multiply(places, len(others), dtype=np.int32)
            places += own
    yield texts, places


def _ended(cells: pa.Array, ending: str) -> pa.Array:
    return pc.binary_join_element_wise(cells, text_scalar(""), text_scalar(ending))


def _defused(cells: pa.Array) -> pa.Array:
    formula = pc.and_not(pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _SIGNED_NUMBER))
    return pc.if_else(formula, pc.binary_replace_slice(cells, 0, 0, "'"), cells)


def _quoted(cells: pa.Array, special: str) -> pa.Array:
    text = text_bytes(cells)
    if not any(character in text for character in special.encode()):
        return cells
    encoded = cells.dictionary_encode()
    values = encoded.dictionary
    quoted = _ended(pc.binary_replace_slice(pc.replace_substring(values, '"', '""'), 0, 0, '"'), '"')
    return pc.if_else(pc.match_substring_regex(values, f"[{special}]"), quoted, values).take(encoded.indices)
