"""A codebook's sheets. Some list variables, some list codes, and others, such as a cover, say nothing."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.documents import inside
from harmolog.primitives.standards.readers.code_lists import Allowed
from harmolog.primitives.standards.readers.codebook_columns import Roles, find_roles, role_named
from harmolog.primitives.standards.source import Source
from harmolog.primitives.tables.formats.layout import NoCells
from harmolog.primitives.tables.read import read_table
from harmolog.primitives.tables.table import Reading, Table

Row = Sequence[str]
CodeLists = dict[str, dict[str, str]]
"""By the name of a list or of a variable, in lower case."""

_JUDGED_ROWS = 300
_MOST_COLUMNS, _COVER_COLUMNS = 60, 2
_MOST_SHEETS = 100


@dataclass(frozen=True)
class Sheet:
    name: str | None
    roles: Roles
    rows: list[Row]

    def keys(self, row: Row) -> list[str]:
        """What a variable's list of codes may be called."""
        return [row[index].lower() for role in ("values", "format", "name", "unknown") for index in self.roles[role]]


def open_codebook(source: Source) -> tuple[list[Sheet], CodeLists]:
    """No sheets for a table of data, nor for a workbook that starts with one."""
    first = source.table
    if first is None or (first.cells.num_columns > _COVER_COLUMNS and not _roles(first)):
        return [], {}
    sheets: list[Sheet] = []
    lists: CodeLists = {}
    for table in (first, *_other_sheets(source, first)):
        with inside(f"Sheet {table.reading.sheet!r}") if len(first.sheets) > 1 else nullcontext():
            if sheets and (found := _code_lists(table)):
                lists |= found
            elif roles := _roles(table):
                sheets.append(Sheet(table.reading.sheet, roles, _rows(table)))
    return sheets, lists


def _other_sheets(source: Source, first: Table) -> Iterator[Table]:
    if len(first.sheets) > _MOST_SHEETS:
        raise InputError(f"It has {len(first.sheets):,} sheets; the limit for a codebook is {_MOST_SHEETS}.")
    for name in first.sheets:
        if source.path and name != first.reading.sheet:
            with suppress(NoCells):
                yield read_table(source.path, Reading(sheet=name))


def _roles(table: Table) -> Roles | None:
    if table.cells.num_columns > _MOST_COLUMNS:
        return None
    top = (column.to_pylist() for column in table.cells[:_JUDGED_ROWS].columns)
    return find_roles(table.cells.column_names, [[cell.strip() for cell in column if cell.strip()] for column in top])


def _rows(table: Table) -> list[Row]:
    rows = ([cell.strip() for cell in row.values()] for row in table.cells.to_pylist())
    return [row for row in rows if any(row) and row != table.cells.column_names]


def _code_lists(table: Table) -> CodeLists:
    """Each row has a code and, beside it, its label. The list's name is left of them, at least in its first row."""
    roles = list(map(role_named, table.cells.column_names))
    at = next((index for index in range(1, len(roles) - 1) if roles[index] == "values"), None)
    if at is None or "type" in roles or not all(row[at] for row in _rows(table)):
        return {}
    named, name = roles.index("name") if "name" in roles[:at] else 0, ""
    lists: dict[str, Allowed] = {}
    for row in _rows(table):
        name = row[named].lower() or name
        lists.setdefault(name, Allowed()).add(row[at], row[at + 1])
    several = any(len(allowed.codes) > 1 for allowed in lists.values())
    return {name: allowed.codes for name, allowed in lists.items() if name and several}
