"""The rows of delimited text, a block at a time, so that memory does not grow with the file."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.csv as pacsv

from harmolog.primitives.errors import InputError
from harmolog.primitives.tables import limits
from harmolog.primitives.tables.formats.contents import Batch
from harmolog.primitives.tables.formats.records import Dialect, Record, count_lines, records

BLOCK_BYTES = 2 * 2**20
# A wide table gets larger blocks, or the fixed cost of each column in each block would grow as their square.
_BYTES_PER_COLUMN = 2**12
_QUOTE, _LF, _CR = b'"\n\r'


@dataclass
class BlockParser:
    """Parses the text under a header. `line` and `row` number the next line and record of the file."""

    name: str
    dialect: Dialect
    width: int
    line: int
    row: int
    last_row: int | None

    def batches(self, chunks: Iterable[bytes]) -> Iterator[Batch]:
        size = max(BLOCK_BYTES, self.width * _BYTES_PER_COLUMN)
        held: list[bytes] = []
        for chunk in chunks:
            held.append(chunk)
            if sum(map(len, held)) >= size:
                data = b"".join(held)
                batch, used = self._parse(data[: _whole_lines(data)], final=False)
                yield batch
                if self._is_done():
                    return
                held = [data[used:]]
                check_row_size(self.name, self.line, len(held[0]))
        yield self._parse(b"".join(held), final=True)[0]

    @property
    def _empty_row(self) -> str:
        """How an output spells a row whose cells are all empty. A line of bare separators is only spacing."""
        return '""' + self.dialect.separator * (self.width - 1)

    def _has_empty_row(self, block: bytes) -> bool:
        row = self._empty_row.encode()
        return block.startswith(row) or b"\n" + row in block or (_CR in block and b"\r" + row in block)

    def _is_done(self) -> bool:
        return self.last_row is not None and self.row > self.last_row

    def _parse(self, block: bytes, final: bool) -> tuple[Batch, int]:
        """The whole records at the start of the block, and how many bytes they took."""
        if (nul := block.find(0)) >= 0:
            raise nul_error(self.name, self.line + count_lines(block[:nul].decode()))
        return self._parse_regular(block, final) or self._parse_irregular(block.decode(), final)

    def _parse_regular(self, block: bytes, final: bool) -> tuple[Batch, int] | None:
        separator = self.dialect.separator.encode()
        if len(separator) > 1 or self.last_row or block.startswith("\ufeff".encode()):
            return None
        quoted = self.dialect.quoted and _QUOTE in block
        if quoted and self._has_empty_row(block):
            return None
        used = _regular_end(block, separator[0]) if quoted else len(block)
        if not used or (final and used < len(block)):
            return None
        names = [str(index) for index in range(self.width)]
        try:
            table = pacsv.read_csv(
                pa.BufferReader(pa.py_buffer(block).slice(0, used)),
                pacsv.ReadOptions(column_names=names, use_threads=False, block_size=used + 1),
                pacsv.ParseOptions(
                    delimiter=self.dialect.separator,
                    quote_char='"' if quoted else False,
                    newlines_in_values=quoted,
                    ignore_empty_lines=False,
                ),
                pacsv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
            )
        except pa.ArrowInvalid:
            return None
        codes = np.frombuffer(block, np.uint8, used)
        self.line += int(np.count_nonzero(codes == _LF) or np.count_nonzero(codes == _CR))
        return [
            column.chunk(0) if column.num_chunks == 1 else pa.concat_arrays(column.chunks) for column in table
        ], used

    def _parse_irregular(self, text: str, final: bool) -> tuple[Batch, int]:
        rows: list[list[str | None]] = []
        end = 0
        for record in records(text, self.dialect, final=final):
            if self._is_done():
                break
            if record.unclosed or len(record.cells) != self.width:
                self._check_blank(record, text)
                rows.append([""] * self.width)
            elif not record.cells[0] and text[record.start : record.end].rstrip("\r\n") == self._empty_row:
                rows.append([None, *record.cells[1:]])
            else:
                rows.append([*record.cells])
            self.row, end = self.row + 1, record.end
        self.line += count_lines(text[:end])
        columns = zip(*rows, strict=True) if rows else [()] * self.width
        return [pa.array(column, pa.string()) for column in columns], len(text[:end].encode())

    def _check_blank(self, record: Record, text: str) -> None:
        if not any(cell.strip(" \t\xa0\x1a") for cell in record.cells):
            return
        line = self.line + count_lines(text[: record.start])
        if record.unclosed:
            raise unclosed_error(self.name, line)
        found = len(record.cells)
        advice = (
            "Put quotes around a cell that holds the separator, or set `header_row` or `separator`"
            if found > self.width
            else "Complete the row, or set `last_row` if notes follow the table"
        )
        raise InputError(
            f"{self.name}, line {line}: the row is ragged, with {found} cell{'s' * (found != 1)} "
            f"where the header has {self.width}. {advice}."
        )


def check_row_size(name: str, line: int, size: int) -> None:
    if size > limits.MAX_ROW_BYTES:
        raise InputError(
            f"{name}, line {line}: the row is longer than the limit of {limits.MAX_ROW_BYTES // 2**20} MiB. "
            "Look for an unclosed quote there."
        )


def nul_error(name: str, line: int) -> InputError:
    return InputError(
        f"{name}, line {line}: there is a NUL character, so the file is binary or damaged. Remove it, or export again."
    )


def unclosed_error(name: str, line: int) -> InputError:
    return InputError(
        f"{name}, line {line}: a cell has an unclosed quote. Close it and double any quote inside it, "
        "or set `quoted` to false if quotes are ordinary characters in this file."
    )


def _whole_lines(data: bytes) -> int:
    # A last CR may be the first half of CRLF.
    return max(data.rfind(_LF), data.rfind(_CR, 0, -1)) + 1


def _regular_end(block: bytes, separator: int) -> int:
    """Where the last whole record ends, if every quote opens a cell, closes one or is doubled. Otherwise 0."""
    codes = np.frombuffer(b"\n%b\n" % block, np.uint8)
    quotes = np.flatnonzero(codes == _QUOTE)
    edges = np.zeros(256, bool)
    edges[[separator, _QUOTE, _LF, _CR]] = True
    if not (edges[codes[quotes[::2] - 1]].all() and edges[codes[quotes[1::2] + 1]].all()):
        return 0
    if len(quotes) % 2 == 0:
        return len(block)
    line_ends = np.flatnonzero((codes == _LF) | (codes == _CR))
    return int(line_ends[np.searchsorted(quotes, line_ends) % 2 == 0][-1])
