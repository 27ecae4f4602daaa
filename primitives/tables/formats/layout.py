"""Finding the header among a sheet's first rows, and what the rows around it say."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.column_words import is_missing, word_list
from harmolog.primitives.tables.formats.contents import Request
from harmolog.primitives.tables.headers import plain_name
from harmolog.primitives.tables.table import Reading

Row = Sequence[str]
Merged = Sequence[int]
"""Merged cells: the row and the column of the first, and those of the last, from 0."""

TOP_ROWS = 200

_FIGURE = re.compile(r"\s*[-+<>]?[.,]?\d[\d.,:/T-]*\s*")
_YEAR = re.compile(r"(19|20)\d\d")
_CBIOPORTAL_TYPES = {"STRING", "NUMBER", "BOOLEAN"}
_GDC_MARK = "'--"
_OLD_GDC_MARK, _OLD_GDC_HEADERS = "--", {"case_id", "project_id"}


class NoCells(InputError):
    """A file or a sheet with nothing in it."""


@dataclass(frozen=True)
class Layout:
    header_row: int
    skip_rows: int
    headers: list[str]
    empty_marks: tuple[str, ...]
    descriptions: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    groups: dict[int, str] = field(default_factory=dict)

    def recorded_in(self, reading: Reading, **choices: object) -> Reading:
        found = {"header_row": self.header_row, "skip_rows": self.skip_rows, "empty_marks": self.empty_marks}
        return reading.model_copy(update=found | choices)


def top_size(reading: Reading) -> int:
    """How many rows `find_layout` needs."""
    return TOP_ROWS + (reading.header_row or 0) + (reading.skip_rows or 0)


def find_layout(name: str, rows: Sequence[Row], request: Request, merged: Sequence[Merged] = ()) -> Layout:
    given = request.reading
    if not any(map(_filled, rows)):
        raise NoCells(f"{name} is empty: it has no header and no rows. Export the table again.")
    number = _header_row(rows, request.earlier) if given.header_row is None else given.header_row
    if number > len(rows) or (number and not _filled(rows[number - 1])):
        raise InputError(f"{name} has no header on row {number}: that row is empty. Check `header_row`.")
    headers = list(rows[number - 1]) if number else [""] * usual_width(rows)
    above, below = rows[: max(number - 1, 0)], rows[number:]
    skip, meaning = _rows_under_header(below, request.earlier) if given.skip_rows is None else (given.skip_rows, "")
    described = _cbioportal_descriptions(above)
    groups = _groups(above, headers, merged) if given.version != 1 else {}
    if groups:
        # A name that is merged down over both rows stands in the upper one.
        headers = [cell if cell.strip() else over for cell, over in zip(headers, above[-1], strict=True)]
    groups = {index: group for index, group in groups.items() if group != headers[index].strip()}
    notes = _notes_above(above, bool(described), bool(groups))
    if skip:
        notes.append(f"Skipped {_rows(number + 1, number + skip)} under the header{meaning}.")
        described = described or {index: cell.strip() for index, cell in enumerate(below[0] if below else ())}
    if number and not _is_worded(headers):
        notes.append(
            f"Row {number} was taken as the header but looks like data. If there is none, set `header_row` to 0."
        )
    marks = _empty_marks(headers, below, request.earlier) if given.empty_marks is None else given.empty_marks
    return Layout(number, skip, headers, marks, described, notes, groups)


def _header_row(rows: Sequence[Row], earlier: Reading) -> int:
    return 0 if earlier.header_row == 0 else find_header(rows, earlier.columns) + 1


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row) for row in rows if len(row) > 1 and not is_comment(row))
    return widths.most_common(1)[0][0] if widths else max(map(len, rows), default=1)


def is_comment(row: Row) -> bool:
    return bool(row) and row[0].startswith("#")


def find_header(rows: Sequence[Row], expected: Sequence[str] = ()) -> int:
    """The header's index. It is the first row with text, unless that is plainly a comment or a title."""
    if (known := row_naming(rows, expected)) is not None:
        return known
    first = _after_comments(rows)
    width = usual_width(rows[first:])
    full = max((_filled(row) for row in rows[first:] if len(row) == width), default=0)
    if first + 1 < len(rows) and _spans(rows[first], rows[first + 1], rows[first + 2 :]):
        return first + 1
    if _variety(rows[first]) == full:
        return first
    for index in range(first + 1, min(len(rows), first + 50)):
        row, above = rows[index], rows[first:index]
        if _variety(row) * 2 > full and _is_worded(row) and _is_preamble(above, row, rows[index + 1 :], full):
            return index
    return first


def row_naming(rows: Sequence[Row], expected: Sequence[str]) -> int | None:
    names = set(map(plain_name, expected))
    shared = [len(names.intersection(map(plain_name, row))) for row in rows[:50]] if len(names) > 1 else []
    return shared.index(max(shared)) if shared and max(shared) > len(names) / 2 else None


def _after_comments(rows: Sequence[Row]) -> int:
    filled = [index for index, row in enumerate(rows) if _filled(row)]
    plain = next((index for index in filled if not is_comment(rows[index])), None)
    if plain is None:
        return filled[0] if filled else 0
    if any(_is_cbioportal_types(row) for row in rows[:plain]):
        return plain
    # A header may start with # too: `#,name`, `# of nodes`, `#CHROM`.
    width = len(rows[plain])
    wide = [
        index for index in filled if index < plain and len(rows[index]) == width and _filled(rows[index]) * 2 > width
    ]
    row, below = rows[plain], rows[plain + 1 :]
    if not wide or (_is_worded(row) and _stands_out(row, below) and not _is_like_data(row, below)):
        return plain
    return plain if width == 1 and rows[wide[0]][0].startswith("# ") else wide[0]


def _is_preamble(above: Sequence[Row], header: Row, below: Sequence[Row], full: int) -> bool:
    gap = max((index for index, row in enumerate(above) if not _filled(row)), default=0)
    if not all(_variety(row) < _variety(header) for row in above[:gap]):
        return False
    if not all(_variety(row) * 2 <= full or row[0].rstrip().endswith(":") for row in above[gap:]):
        return False
    if _is_like_data(header, below):
        return False
    if _stands_out(header, below):
        return True
    titles = all(_filled(row) <= 1 for row in above)
    return _filled(header) == full and ((titles and full >= 3) or (gap > 0 and (titles or bool(below))))


def _spans(row: Row, header: Row, below: Sequence[Row]) -> bool:
    """Whether the row holds group headers: some of its words reach over several columns of a header under it."""
    reaching = zip(row, row[1:], header[1:], strict=False)
    return (
        len(row) == len(header)
        and any(left.strip() and cell.strip() in ("", left.strip()) and name.strip() for left, cell, name in reaching)
        and all(cell.strip() or name.strip() for cell, name in zip(row[1:-1], header[1:-1], strict=True))
        and heads_figures(header, below)
        and not _is_units(header, below)
    )


def heads_figures(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row is plainly a header: words that are unlike the rows below, some of them above figures."""
    columns = (_column(below, index) for index, cell in enumerate(row[:100]) if not is_missing(cell))
    return _is_worded(row) and any(map(_mostly_figures, columns)) and not _is_like_data(row, below)


def _groups(above: Sequence[Row], headers: Row, merged: Sequence[Merged]) -> dict[int, str]:
    """Each column's words in the rows just above the header. They reach to the next, or as far as they are merged."""
    groups: dict[int, list[str]] = {}
    start = next((index for index, cell in enumerate(headers) if cell.strip()), 0)
    for number, row in reversed(list(enumerate(above))):
        labels = {index: cell.strip() for index, cell in enumerate(row) if cell.strip()}
        ends = {left: right for top, left, bottom, right in merged if top <= number <= bottom}
        first = min(labels, default=0)
        is_title = len(labels) == 1 and first <= start and ends.get(first, len(row)) >= len(row) - 1
        if len(row) != len(headers) or is_comment(row) or is_title or not _is_worded(row) or labels[first][-1] == ":":
            break
        for index, following in pairwise([*labels, len(row)]):
            for column in range(index, ends.get(index, index) + 1 if ends else following):
                groups.setdefault(column, []).insert(0, labels[index])
    return {column: ", ".join(dict.fromkeys(words)) for column, words in groups.items()}


def _is_like_data(row: Row, below: Sequence[Row]) -> bool:
    """Whether a cell comes again in its column, but for its digits. A header that is printed again doesn't count."""
    others = [other for other in below[:50] if len(other) == len(row) and list(other) != list(row)]
    return any(
        not is_missing(cell) and _pattern(cell) in {_pattern(other[index]) for other in others}
        for index, cell in enumerate(row[:100])
        if not _YEAR.fullmatch(cell)
    )


def _pattern(cell: str) -> str:
    return re.sub(r"\d+", "0", cell.strip())


def _stands_out(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row is unlike those below it: words above figures, or new words above values that repeat."""
    unlike = alike = 0
    for index, cell in enumerate(row[:100]):
        column = _column(below, index)
        if not column or is_missing(cell):
            continue
        if cell in column or _FIGURE.fullmatch(cell):
            alike += 1
        elif _mostly_figures(column) or len(set(column)) * 2 <= len(column):
            unlike += 1
    return unlike > 2 * alike


def _column(rows: Sequence[Row], index: int) -> list[str]:
    return [row[index] for row in rows[:50] if index < len(row) and not is_missing(row[index])]


def _mostly_figures(cells: Sequence[str]) -> bool:
    return sum(bool(_FIGURE.fullmatch(cell)) for cell in cells) * 2 > len(cells)


def _is_worded(row: Row) -> bool:
    """Whether the row could be a header. Years can name columns; other figures seldom do."""
    cells = [cell for cell in row if cell.strip()]
    figures = [cell for cell in cells if _FIGURE.fullmatch(cell) and not _YEAR.fullmatch(cell)]
    return len(figures) * 4 < len(cells)


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _variety(row: Row) -> int:
    return len({cell.strip() for cell in row} - {""})


def _is_cbioportal_types(row: Row) -> bool:
    return is_comment(row) and {cell.strip("# ").upper() for cell in row} - {""} <= _CBIOPORTAL_TYPES and row[0] != "#"


def _cbioportal_descriptions(above: Sequence[Row]) -> dict[int, str]:
    """cBioPortal's lines give each column a display name, a description, a type and a priority."""
    types = next((index for index, row in enumerate(above) if _is_cbioportal_types(row)), 0)
    lines = [[cell.strip("# ") for cell in row] for row in above[max(types - 2, 0) : types]]
    return {
        index: long if short.lower() in long.lower() else f"{short}. {long}".removesuffix(". ")
        for index, (short, long) in enumerate(zip(lines[0], lines[-1], strict=False) if lines else ())
    }


def _rows_under_header(below: Sequence[Row], earlier: Reading) -> tuple[int, str]:
    for count, row in enumerate(below[:2], 1):
        if sum(cell.startswith("CDE_ID:") for cell in row) * 2 > len(row):
            return count, ": TCGA's other names for the columns, and their CDE ids"
    if below and _is_units(below[0], below[1:]):
        return 1, ": units, which became the columns' descriptions"
    count = earlier.skip_rows or 0
    described = [_stands_out(row, below[count:]) and not _is_like_data(row, below[count:]) for row in below[:count]]
    return (count, ", as in the file that the spec was made from") if described and all(described) else (0, "")


def _is_units(row: Row, below: Sequence[Row]) -> bool:
    """A dash stands for no unit. A row of nothing else must also leave its first cell empty."""
    marked = {index: cell.strip(" ()[]").lower() for index, cell in enumerate(row) if cell.strip()}
    units = {index: cell for index, cell in marked.items() if cell.strip("-")} or ({} if 0 in marked else marked)
    if not all(cell in word_list("units") or cell == "-" for cell in units.values()):
        return False
    columns = [[other[index] for other in below if index < len(other) and other[index]] for index in units]
    # A lone letter, such as M or Y, is more often a patient's value.
    telling = any(len(cell) > 1 or not cell.isalpha() for cell in units.values())
    return telling and sum(map(_mostly_figures, columns)) * 2 > len(units) and not _is_like_data(row, below)


def _empty_marks(headers: Row, below: Sequence[Row], earlier: Reading) -> tuple[str, ...]:
    marks = (_GDC_MARK, _OLD_GDC_MARK) if _OLD_GDC_HEADERS.issubset(headers) else (_GDC_MARK,)
    found = [mark for mark in marks if any(mark in row for row in below)]
    return tuple(dict.fromkeys([*found, *(earlier.empty_marks or ())]))


def _notes_above(above: Sequence[Row], described: bool, grouped: bool) -> list[str]:
    if not above:
        return []
    first = next((cell.strip() for row in above for cell in row if cell.strip()), "")
    what = f"starting {first[:60]!r}" if first else "empty"
    what = "cBioPortal's # lines, which became the columns' descriptions" if described else what
    what += ", with the columns' group headers" * grouped
    return [f"The header is row {len(above) + 1}. Skipped {_rows(1, len(above))} above it ({what})."]


def _rows(first: int, last: int) -> str:
    return f"row {first}" if first == last else f"rows {first} to {last}"
