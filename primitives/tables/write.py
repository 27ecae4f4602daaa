"""Writing a table as CSV, TSV, Parquet or an Excel workbook."""

import datetime as dt
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.buffers import text_bytes
from harmolog.primitives.tables.cell_text import column_text

FORMATS = ("csv", "tsv", "parquet", "xlsx")

_BATCH_ROWS = 65_536
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL = 1_048_576, 16_384, 32_767
_FORMULA = r"^[\s\p{Zs}]*[=+\-@]|^[\t\r]"
_SIGNED_NUMBER = r"^ *[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)? *$"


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
    draft = target.parent / f".harmolog-{secrets.token_hex(8)}.part"
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is a folder or a device. Name a file.")
        with draft.open("xb") as sink:
            try:
                if target.exists():
                    draft.chmod(target.stat().st_mode & 0o777)
                write_stream(cells, sink, format, for_spreadsheet=for_spreadsheet)
                sink.close()
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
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
        sink.write(_lines([pa.array([name], pa.string()) for name in names], separator, for_spreadsheet))
        for columns in _batches(cells):
            sink.write(_lines(columns, separator, for_spreadsheet))
    elif format == "parquet":
        _write_parquet(names, _batches(cells), sink)
    elif format == "xlsx":
        _write_workbook(names, _batches(cells), sink)
    else:
        raise InputError(f"Cannot write a table as {format!r}. Choose one of {', '.join(FORMATS)}.")


def _batches(cells: pa.Table | pa.RecordBatchReader) -> Iterator[list[pa.Array]]:
    for batch in cells.to_batches() if isinstance(cells, pa.Table) else cells:
        for start in range(0, batch.num_rows, _BATCH_ROWS):
            yield [column_text(column) for column in batch.slice(start, _BATCH_ROWS).columns]


def _lines(columns: list[pa.Array], separator: str, for_spreadsheet: bool) -> bytes:
    if not columns:
        return b""
    if for_spreadsheet:
        columns = [_defused(column) for column in columns]
    # Some locales' spreadsheets split at semicolons and tabs too, which could start a formula in mid-cell.
    special = '"\r\n' + (",;\t" if for_spreadsheet else separator)
    fields = [_quoted(column, special) for column in columns]
    if len(fields) == 1:
        # A line with nothing on it would not count as a row.
        fields = [pc.replace_substring_regex(fields[0], "^$", '""')]
    fields[-1] = pc.binary_join_element_wise(fields[-1], "", "\n")
    return text_bytes(pc.binary_join_element_wise(*fields, separator))


def _defused(cells: pa.Array) -> pa.Array:
    formula = pc.and_not(pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _SIGNED_NUMBER))
    return pc.if_else(formula, pc.binary_join_element_wise("'", cells, ""), cells)


def _quoted(cells: pa.Array, special: str) -> pa.Array:
    text = text_bytes(cells)
    if not any(character in text for character in special.encode()):
        return cells
    encoded = cells.dictionary_encode()
    values = encoded.dictionary
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(values, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(values, f"[{special}]"), quoted, values).take(encoded.indices)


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
    advice = "Write CSV or Parquet instead."
    if len(names) > _SHEET_COLUMNS:
        raise InputError(f"A workbook holds {_SHEET_COLUMNS:,} columns, and this table has {len(names):,}. {advice}")
    yield tuple(names)
    rows = 1
    for columns in batches:
        rows += len(columns[0])
        if rows > _SHEET_ROWS:
            raise InputError(f"A workbook holds {_SHEET_ROWS - 1:,} rows, and this table has more. {advice}")
        for name, column in zip(names, columns, strict=True):
            if pc.max(pc.utf8_length(column)).as_py() > _SHEET_CELL:
                raise InputError(
                    f"A workbook cell holds {_SHEET_CELL:,} characters; one in {name!r} has more. {advice}"
                )
        yield from zip(*(column.to_pylist() for column in columns), strict=True)
