"""The records of delimited text, which pyarrow reads a block at a time, so that memory does not grow with the file."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as pacsv

from harmolog.primitives.errors import InputError
from harmolog.primitives.tables import limits
from harmolog.primitives.tables.buffers import from_numpy, text_array, text_bytes, to_numpy
from harmolog.primitives.tables.formats.contents import Batch
from harmolog.primitives.wording import counted

BLOCK_BYTES = 2 * 2**20
# A wide table gets larger blocks, or the fixed cost of each column in each block would grow as their square.
_BYTES_PER_COLUMN = 2**12
_ENCLOSED = '"(?:[^"]|"")*"'
_BLANK = " \t\xa0\x1a"


@dataclass(frozen=True)
class Dialect:
    separator: str
    """It may end in a space, as `, ` does: one space after it is then no part of the next cell."""
    quoted: bool = True
    version: int | None = None

    @property
    def delimiter(self) -> str:
        """What stands for the separator in a block. pyarrow takes a single byte."""
        return self.separator[0] if self.separator.isascii() else "\x1f"

    @property
    def mark(self) -> str:
        return re.escape(self.separator[0])

    def cell(self, never_first: str = "") -> str:
        return f'(?:{_ENCLOSED}|[^"{never_first}{self.mark}\r\n][^{self.mark}\r\n]*|)'

    def is_blank(self, row: str) -> bool:
        return not (re.sub(f'"[{_BLANK}]*"(?!")', "", row) if self.quoted else row).strip(_BLANK + self.delimiter)


def read_rows(name: str, chunks: Iterable[bytes], dialect: Dialect, line: int = 1) -> Iterator[tuple[int, list[str]]]:
    """Each row with its line and as many cells as it has. For short texts, and the top of a file."""
    blocks = _blocks(name, chunks, dialect, 0, lambda: line)
    for block in blocks:
        (lone,), wider = _parse(block, dialect, 1)
        rows = [[cell] if cell else [] for cell in lone.to_pylist()]
        for width in {row.actual_columns for row in wider.values()}:
            limits.check_shape(name, 1, width)
            batch, others = _parse(block, dialect, width)
            for index, cells in enumerate(zip(*(column.to_pylist() for column in batch), strict=True)):
                if index in wider and index not in others:
                    rows[index] = [cell or "" for cell in cells]
        for row in rows:
            yield line, row
            line += 1 + count_lines("".join(row).encode())


def read_batches(name: str, chunks: Iterable[bytes], dialect: Dialect, width: int, rows: range) -> Iterator[Batch]:
    """The given rows of the file, counted from 0. One that is ragged is refused."""
    first, line = 0, 1
    blocks = _blocks(name, chunks, dialect, max(BLOCK_BYTES, width * _BYTES_PER_COLUMN), lambda: line)
    for block in blocks:
        batch, ragged = _parse(block, dialect, width)
        wanted = range(max(rows.start - first, 0), min(rows.stop - first, len(batch[0])))
        for index, row in ragged.items():
            if index in wanted and not dialect.is_blank(row.text):
                above = index + sum(count_lines(text_bytes(cells[:index])) for cells in batch)
                raise _ragged_error(name, line + above, row.actual_columns, width)
        yield [cells[wanted.start : wanted.stop] for cells in batch]
        line += count_lines(block) if b'"' in block else len(batch[0])
        if (first := first + len(batch[0])) >= rows.stop:
            return


def _parse(block: bytes, dialect: Dialect, width: int) -> tuple[Batch, dict[int, pacsv.InvalidRow]]:
    """Every row, and those that do not have `width` cells. The batch holds empty cells for these."""
    names, ragged = [str(index) for index in range(width)], {}
    # pyarrow would drop a byte-order mark from the first cell.
    lead = int(block.startswith("\ufeff".encode()))

    def set_aside(row: pacsv.InvalidRow) -> str:
        ragged[row.number - 1 - lead] = row
        return "skip"

    quoted = dialect.quoted and b'"' in block
    table = pacsv.read_csv(
        pa.BufferReader(b"\n" * lead + block),
        pacsv.ReadOptions(column_names=names, skip_rows=lead, use_threads=False, block_size=len(block) + 2),
        pacsv.ParseOptions(
            delimiter=dialect.delimiter,
            quote_char='"' if quoted else False,
            newlines_in_values=quoted,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pacsv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            check_utf8=False,
            null_values=[""],
            strings_can_be_null=quoted,
            quoted_strings_can_be_null=False,
        ),
    )
    batch = [cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks() for cells in table]
    if quoted:
        batch = _with_empty_rows_marked(batch)
    if ragged:
        fitting = np.isin(np.arange(len(table) + len(ragged)), list(ragged), invert=True)
        places, empty = from_numpy(np.cumsum(fitting) * fitting), text_array([""])
        batch = [pa.concat_arrays([empty, cells]).take(places) for cells in batch]
    return batch, ragged


def _with_empty_rows_marked(batch: Batch) -> Batch:
    """Outputs spell a row of empty cells `"",,`; bare separators are only spacing. Bare empty cells come as nulls."""
    texts = [pa.Array.from_buffers(cells.type, len(cells), [None, *cells.buffers()[1:]]) for cells in batch]
    meant = to_numpy(batch[0].is_valid()) & (to_numpy(pc.binary_length(texts[0])) == 0)
    if meant.any():
        meant &= np.all([to_numpy(cells.is_null()) for cells in batch[1:]], axis=0)
        texts[0] = pc.if_else(from_numpy(meant), pa.nulls(len(meant), pa.string()), texts[0])
    return texts


def _blocks(
    name: str, chunks: Iterable[bytes], dialect: Dialect, size: int, line: Callable[[], int]
) -> Iterator[bytes]:
    """Whole rows, `size` bytes or more at a time. `line` says where the next starts, for a message."""
    held: list[bytes] = []
    for chunk in chain(chunks, [None]):
        held.append(chunk or b"")
        if chunk is not None and sum(map(len, held)) < max(size, 2 * len(held[0]) * (len(held) > 1)):
            continue
        text = b"".join(held)
        if chunk is None and text and not text.endswith(b"\n"):
            text += b"\n"
        if (nul := text.find(0)) >= 0:
            raise nul_error(name, line() + count_lines(text[:nul]))
        # A last CR may be the first half of CRLF.
        end = max(text.rfind(b"\n"), text.rfind(b"\r", 0, -1)) + 1
        block, rest = _whole_rows(text[:end], dialect)
        if block:
            yield _delimited(block, dialect)
        held = [rest + text[end:]]
        if len(held[0]) > limits.MAX_ROW_BYTES or (chunk is None and rest):
            raise _quote_error(name, line(), dialect) if rest else _long_row_error(name, line())


def _whole_rows(lines: bytes, dialect: Dialect) -> tuple[bytes, bytes]:
    """Parts the lines at the first row whose quotes do not close, which pyarrow would read past without a word."""
    if not dialect.quoted or b'"' not in lines:
        return lines, b""
    following = f"(?: {dialect.cell()}|{dialect.cell(' ')})" if len(dialect.separator) > 1 else dialect.cell()
    rows = rf"\A(?:{dialect.cell()}(?:{dialect.mark}{following})*[\r\n])*"
    offsets = pa.py_buffer(np.array([0, len(lines)], np.int32))
    text = pa.Array.from_buffers(pa.string(), 1, [None, offsets, pa.py_buffer(lines)])
    rest = text_bytes(pc.replace_substring_regex(text, rows, ""))
    whole = lines[: len(lines) - len(rest)]
    if rest and dialect.version == 1:
        more, rest = _whole_rows(_as_version_1(rest, dialect), Dialect(dialect.separator))
        whole += more
    return whole, rest


def _as_version_1(lines: bytes, dialect: Dialect) -> bytes:
    """Stored files must give the cells that they gave: `"Big" mass` as typed, and `"x" ` without its space."""
    mark, separator = dialect.mark, re.escape(dialect.separator)
    start, end, spaces = f"(?:(?<![^{mark}\r\n])|(?<={separator}))", f"(?=[{mark}\r\n])", " *" * (mark != r"\ ")
    cell = rf'{start}(?:(?>({_ENCLOSED})){spaces}{end}|("(?:[^"]|"")*+\Z)|(".*?){end})'
    return re.sub(cell, lambda m: m[1] or m[2] or '"{}"'.format(m[3].replace('"', '""')), lines.decode()).encode()


def _delimited(block: bytes, dialect: Dialect) -> bytes:
    if dialect.separator == dialect.delimiter:
        return block
    separator = dialect.mark + " ?" * (len(dialect.separator) > 1)
    if not dialect.quoted or b'"' not in block:
        return re.sub(separator, dialect.delimiter, block.decode()).encode()
    cell = f"({dialect.cell()})(?:{separator}|([\r\n]))"
    return re.sub(cell, lambda m: m[1] + (m[2] or dialect.delimiter), block.decode()).encode()


def count_lines(text: bytes) -> int:
    codes = np.frombuffer(text, np.uint8)
    return int(np.count_nonzero(codes == ord("\n")) or np.count_nonzero(codes == ord("\r")))


def nul_error(name: str, line: int) -> InputError:
    return InputError(
        f"{name}, line {line}: there is a NUL character, so the file is binary or damaged. Remove it, or export again. "
        "If the file is UTF-16 or UTF-32, set `encoding`, as to utf-16-le."
    )


def _quote_error(name: str, line: int, dialect: Dialect) -> InputError:
    return InputError(
        f"{name}, line {line}: a cell has an unclosed quote, or text after its closing quote. Enclose the whole cell "
        "and double any quote inside it. For a table, set `quoted` to false if quotes are ordinary characters, "
        f"or `separator` if that is not {dialect.separator!r}."
    )


def _long_row_error(name: str, line: int) -> InputError:
    return InputError(f"{name}, line {line}: the row is longer than the limit of {limits.MAX_ROW_BYTES // 2**20} MiB.")


def _ragged_error(name: str, line: int, found: int, width: int) -> InputError:
    advice = "Complete the row, or set `last_row` if notes follow the table, or `separator`."
    if found > width:
        advice = "Put quotes around a cell that holds the separator, or set `header_row` or `separator`."
    if found == width + 1:
        advice += " If each row starts with a name that has no header, as R writes it, set `row_names`."
    return InputError(
        f"{name}, line {line}: the row is ragged, with {counted(found, 'cell')} where the header has {width}. {advice}"
    )
