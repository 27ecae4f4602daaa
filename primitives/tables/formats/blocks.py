"""Handing delimited text to pyarrow a block at a time, so that memory does not grow with the file.

pyarrow drops a stray quote and runs past an unclosed one without a word. So a block whose quotes are not all regular
is quoted anew before pyarrow sees it.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as pacsv

from harmolog.primitives.errors import InputError
from harmolog.primitives.tables import limits
from harmolog.primitives.tables.buffers import from_numpy, text_array, text_bytes
from harmolog.primitives.tables.formats.contents import Batch
from harmolog.primitives.wording import counted

BLOCK_BYTES = 2 * 2**20
# A wide table gets larger blocks, or the fixed cost of each column in each block would grow as their square.
_BYTES_PER_COLUMN = 2**12
_QUOTE, _LF, _CR = b'"\n\r'
_BLANK = " \t\xa0\x1a"
_QUOTED_BLANK = re.compile(f'"[{_BLANK}]*"(?!")')


@dataclass(frozen=True)
class Dialect:
    """A separator may end in a space, as `, ` does: one space after it is then no part of the next cell."""

    separator: str
    quoted: bool = True

    @property
    def delimiter(self) -> str:
        """What stands for the separator in a block. pyarrow takes a single byte."""
        return self.separator[0] if self.separator.isascii() else "\x1f"

    def is_blank(self, row: str) -> bool:
        return not (_QUOTED_BLANK.sub("", row) if self.quoted else row).strip(_BLANK + self.delimiter)


@dataclass(frozen=True)
class Block:
    """Whole rows, regularly quoted. Rows are counted from 0 within the block."""

    text: bytes
    dialect: Dialect
    unclosed: set[int] = field(default_factory=set)
    empty: list[int] = field(default_factory=list)
    """Rows such as `"",,`, which is how an output spells a row of empty cells. Bare separators are only spacing."""

    def parse(self, width: int) -> tuple[Batch, dict[int, pacsv.InvalidRow]]:
        """Every row, and those that do not have `width` cells. The batch holds empty cells for these."""
        names, ragged = [str(index) for index in range(width)], {}
        # pyarrow would drop a byte-order mark from the first cell.
        lead = int(self.text.startswith("\ufeff".encode()))

        def set_aside(row: pacsv.InvalidRow) -> str:
            ragged[row.number - 1 - lead] = row
            return "skip"

        quoted = self.dialect.quoted and _QUOTE in self.text
        table = pacsv.read_csv(
            pa.BufferReader(b"\n" + self.text if lead else self.text),
            pacsv.ReadOptions(column_names=names, skip_rows=lead, use_threads=False, block_size=len(self.text) + 2),
            pacsv.ParseOptions(
                delimiter=self.dialect.delimiter,
                quote_char='"' if quoted else False,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pacsv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
        batch = [cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks() for cells in table]
        if ragged:
            fitting = np.isin(np.arange(len(table) + len(ragged)), list(ragged), invert=True)
            places, empty = from_numpy(np.cumsum(fitting) * fitting), text_array([""])
            batch = [pa.concat_arrays([empty, cells]).take(places) for cells in batch]
        return batch, ragged

    def rows(self, name: str) -> list[list[str]]:
        """Each row with as many cells as it has, for the top of a file, where titles stand."""
        (lone,), wider = self.parse(1)
        rows = [[cell] if cell else [] for cell in lone.to_pylist()]
        for width in {row.actual_columns for row in wider.values()}:
            limits.check_shape(name, 1, width)
            batch, others = self.parse(width)
            for index, cells in enumerate(zip(*(column.to_pylist() for column in batch), strict=True)):
                if index in wider and index not in others:
                    rows[index] = list(cells)
        return rows


def blocks(name: str, chunks: Iterable[bytes], dialect: Dialect, size: int = 0) -> Iterator[tuple[int, Block]]:
    """Blocks of about `size` bytes or more, each with the line on which it starts."""
    held: list[bytes] = []
    line = 1
    for chunk in chunks:
        held.append(chunk)
        if sum(map(len, held)) >= size:
            data = b"".join(held)
            # A last CR may be the first half of CRLF.
            block, used = _block(data[: max(data.rfind(_LF), data.rfind(_CR, 0, -1)) + 1], dialect, final=False)
            if used:
                yield line, block
            line, held = line + count_lines(block.text), [data[used:]]
            if len(held[0]) > limits.MAX_ROW_BYTES:
                raise InputError(
                    f"{name}, line {line}: the row is longer than the limit of {limits.MAX_ROW_BYTES // 2**20} MiB. "
                    "Look for an unclosed quote there."
                )
    if any(held):
        yield line, _block(b"".join(held), dialect, final=True)[0]


def batches(name: str, chunks: Iterable[bytes], dialect: Dialect, width: int, rows: range) -> Iterator[Batch]:
    """The given rows of the file, counted from 0. One that is ragged or has an unclosed quote is refused."""
    first = 0
    for line, block in blocks(name, chunks, dialect, max(BLOCK_BYTES, width * _BYTES_PER_COLUMN)):
        if (nul := block.text.find(0)) >= 0:
            raise nul_error(name, line + count_lines(block.text[:nul]))
        batch, ragged = block.parse(width)
        wanted = range(max(rows.start - first, 0), min(rows.stop - first, len(batch[0])))
        faults = block.unclosed | {index for index, row in ragged.items() if not dialect.is_blank(row.text)}
        if (index := min(filter(wanted.__contains__, faults), default=None)) is not None:
            line += index + sum(count_lines(text_bytes(cells[:index])) for cells in batch)
            if index in block.unclosed:
                raise unclosed_error(name, line)
            raise _ragged_error(name, line, ragged[index].actual_columns, width)
        if meant := [index for index in block.empty if index not in ragged]:
            is_meant = from_numpy(np.isin(np.arange(len(batch[0])), meant))
            batch[0] = pc.if_else(is_meant, pa.nulls(len(is_meant), pa.string()), batch[0])
        yield [cells[wanted.start : wanted.stop] for cells in batch]
        if (first := first + len(batch[0])) >= rows.stop:
            return


def _block(text: bytes, dialect: Dialect, final: bool) -> tuple[Block, int]:
    """The whole rows at the start of some lines, and how many bytes they took. Only `final` lines are all taken."""
    separator, delimiter = dialect.separator.encode(), dialect.delimiter.encode()
    if not dialect.quoted or _QUOTE not in text:
        return Block(text if separator == delimiter else _delimited(text, dialect), dialect), len(text)
    used = _regular_end(text, delimiter[0]) if separator == delimiter else 0
    if used and not (final and used < len(text)):
        return Block(text[:used], dialect), used
    return _quoted_anew(text, dialect, final)


def _regular_end(text: bytes, separator: int) -> int:
    """Where the last whole row ends. 0 if a row is empty, or a quote does not open a cell, close one or come double."""
    codes = np.frombuffer(b"\n%b\n" % text, np.uint8)
    quotes = np.flatnonzero(codes == _QUOTE)
    edges = np.zeros(256, bool)
    edges[[separator, _QUOTE, _LF, _CR]] = True
    before = codes[quotes[::2] - 1]
    if not (edges[before].all() and edges[codes[quotes[1::2] + 1]].all()):
        return 0
    leading = quotes[::2][(before == _LF) | (before == _CR)]
    empty_row = re.compile(rb'""%b*[\r\n]' % re.escape(bytes([separator])))
    if any(empty_row.match(codes.data, start) for start in leading[codes[leading + 1] == _QUOTE].tolist()):
        return 0
    if len(quotes) % 2 == 0:
        return len(text)
    line_ends = np.flatnonzero((codes == _LF) | (codes == _CR))
    return int(line_ends[np.searchsorted(quotes, line_ends) % 2 == 0][-1])


def _quoted_anew(text: bytes, dialect: Dialect, final: bool) -> tuple[Block, int]:
    """A cell such as `"Big" tumour` is enclosed in quotes, so that it stays as it was typed."""
    mark, separator = re.escape(dialect.separator[0].encode()), re.escape(dialect.separator.encode())
    inside, end = rb'(?:[^"]++|"")*+', rb"(?=%b|[\r\n]|\Z)" % mark
    forms = [rb'(?P<empty>(?<![^\r\n]")"(?=(?:%b)*(?:[\r\n]|\Z)))' % separator]
    forms += [rb'(?P<enclosed>%b")%b%b' % (inside, b"" if dialect.separator == " " else b" *", end)]
    forms += [rb"(?P<open>%b\Z)" % inside] * (not final) + [rb"(?P<stray>.*?)%b" % end]
    quoted_cell = rb'"(?:(?<![^\r\n]")|(?<=%b")|(?<=%b"))(?:%b)' % (mark, separator, b"|".join(forms))
    unclosed: set[int] = set()
    empty: list[int] = []
    pieces, row, position, whole = [], 0, 0, (0, 0)
    for cell in re.finditer(quoted_cell, text):
        between = text[position : cell.start()]
        if cut := max(between.rfind(_LF), between.rfind(_CR)) + 1:
            pieces.append(_delimited(between[:cut], dialect))
            row, whole = row + len(between[:cut].splitlines()), (len(pieces), position + cut)
        if cell.lastgroup == "open":
            return Block(b"".join(pieces[: whole[0]]), dialect, unclosed - {row}, empty), whole[1]
        if cell.lastgroup == "empty":
            empty.append(row)
        elif cell.lastgroup == "stray" and cell[0].count(_QUOTE) % 2:
            unclosed.add(row)
        typed = b'"%b"' % cell[0].replace(b'"', b'""') if cell.lastgroup == "stray" else cell[0].rstrip(b" ")
        pieces += _delimited(between[cut:], dialect), typed
        position = cell.end()
    return Block(b"".join([*pieces, _delimited(text[position:], dialect)]), dialect, unclosed, empty), len(text)


def _delimited(unquoted: bytes, dialect: Dialect) -> bytes:
    mark, delimiter = dialect.separator[0].encode(), dialect.delimiter.encode()
    return unquoted.replace(dialect.separator.encode(), mark).replace(mark, delimiter)


def count_lines(text: bytes) -> int:
    codes = np.frombuffer(text, np.uint8)
    return int(np.count_nonzero(codes == _LF) or np.count_nonzero(codes == _CR))


def nul_error(name: str, line: int) -> InputError:
    return InputError(
        f"{name}, line {line}: there is a NUL character, so the file is binary or damaged. Remove it, or export again. "
        "If the file is UTF-16, set `encoding` to utf-16-le or utf-16-be."
    )


def unclosed_error(name: str, line: int) -> InputError:
    return InputError(
        f"{name}, line {line}: a cell has an unclosed quote. Close it and double any quote inside it, "
        "or set `quoted` to false if quotes are ordinary characters in this file."
    )


def _ragged_error(name: str, line: int, found: int, width: int) -> InputError:
    advice = "Complete the row, or set `last_row` if notes follow the table."
    if found > width:
        advice = "Put quotes around a cell that holds the separator, or set `header_row` or `separator`."
    if found == width + 1:
        advice += " If each row starts with a name that has no header, as R writes it, set `row_names`."
    return InputError(
        f"{name}, line {line}: the row is ragged, with {counted(found, 'cell')} where the header has {width}. {advice}"
    )
