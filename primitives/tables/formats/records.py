"""Splitting delimited text into records, one at a time.

pyarrow reads the regular bulk of a file. This reads its top and whatever is irregular, because pyarrow and `csv` both
pass over an unclosed quote or drop a stray one without a word, and neither says on which line.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")
_LINE_END = re.compile(r"\r\n|\r|\n|\Z")
_STILL_OPEN = re.compile(r' ?"(?:[^"]++|"")*+\Z')


class Record(NamedTuple):
    """A blank line has no cells. `start` and `end` are offsets in the text."""

    cells: list[str]
    start: int
    end: int
    unclosed: bool = False


@dataclass(frozen=True)
class Dialect:
    """A separator may end in a space, as `, ` does: one space after it is then no part of the next cell."""

    separator: str
    quoted: bool = True

    @cached_property
    def boundary(self) -> re.Pattern[str]:
        return re.compile(re.escape(self.separator[0]) + (" ?" if len(self.separator) > 1 else ""))

    @cached_property
    def cell(self) -> re.Pattern[str]:
        stop = re.escape(self.separator[0]) + r"\r\n"
        padding = "" if self.separator == " " else " *"
        return re.compile(rf'"((?:[^"]++|"")*+)"{padding}(?![^{stop}])|([^{stop}]*)')


def records(text: str, dialect: Dialect, *, final: bool) -> Iterator[Record]:
    """The records of whole lines of text. Unless it is `final`, stops before one whose quote may close further on."""
    position = 0
    while position < len(text) and (line := _LINE.match(text, position)):
        if dialect.quoted and '"' in line[1]:
            record = _quoted_record(text, position, dialect, final)
        else:
            record = Record(dialect.boundary.split(line[1]) if line[1] else [], position, line.end())
        if record is None:
            return
        yield record
        position = record.end


def _quoted_record(text: str, start: int, dialect: Dialect, final: bool) -> Record | None:
    cells, position, unclosed = [], start, False
    while cell := dialect.cell.match(text, position):
        enclosed, bare = cell.groups()
        if enclosed is None and bare.startswith('"') and bare.count('"') % 2:
            if not final and _STILL_OPEN.match(text, position):
                return None
            unclosed = True
        cells.append(bare if enclosed is None else enclosed.replace('""', '"'))
        if line_end := _LINE_END.match(text, cell.end()):
            return Record(cells, start, line_end.end(), unclosed)
        boundary = dialect.boundary.match(text, cell.end())
        position = boundary.end() if boundary else len(text)
    return None


def count_lines(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")
