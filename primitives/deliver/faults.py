"""What finished tables lack. It is tested on them, since it is not true or false of any flat row alone."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from harmolog.primitives.deliver.tables import MadeTable
from harmolog.primitives.engine.local.checking import Finding
from harmolog.primitives.engine.rows import Mask
from harmolog.primitives.engine.steps.check import fingerprint
from harmolog.primitives.wording import counted


@dataclass(frozen=True)
class Gap:
    """A required attribute that some rows of a table lack."""

    attribute: str
    table: str
    rows: int
    says: str
    is_key: bool = False
    nullable: bool = False

    @property
    def finding(self) -> Finding:
        """For the list of checks. It has no fingerprints, since a default answers it."""
        name = f"{self.attribute} is in every row of {self.table}"
        return Finding(name=name, attributes=(self.attribute,), rows=self.rows, status="open", says=self.says)


def gaps(tables: Mapping[str, MadeTable], waiting: Mapping[str, int]) -> list[Gap]:
    """One for each attribute, unless its cells that await an answer may yet close it."""
    found = {gap.attribute: gap for made in reversed(list(tables.values())) for gap in _gaps(made)}
    return [gap for gap in found.values() if gap.rows > waiting.get(gap.attribute, 0)]


def _gaps(made: MadeTable) -> Iterator[Gap]:
    table = made.table
    if table.every_row and table.merges == "key":
        for name in (name for name in table.key if name not in made.flat.names):
            says = f"Each row of {table.file} is known by its {name}, and no column fills that. Name the one that does."
            yield Gap(name, table.name, max(made.flat.rows, 1), says, is_key=True)
    for column in (column for column in table.columns if column.required and column.attributes):
        if rows := int(np.count_nonzero(made.column(column).codes == 0)):
            share = f"{rows:,} of {counted(made.rows, 'row')}"
            says = f"The standard requires {column.name}, and {share} of {table.file} lack it."
            yield Gap(column.attributes[0], table.name, rows, says, nullable=column.nullable)


def table_faults(tables: Mapping[str, MadeTable]) -> Iterator[Finding]:
    """What is wrong with tables as a whole, so that no answer on rows can mend it."""
    yield from _broken_links(tables)
    for made in tables.values():
        table = made.table
        if table.every_row and table.key and not (table.optional or table.where or made.rows or any(_gaps(made))):
            name, says = f"{table.name} has rows", f"{table.file} has no row, so there is nothing to hand in."
            yield _finding(name, table.key, says)


def _finding(name: str, attributes: tuple[str, ...], says: str) -> Finding:
    marks = (fingerprint(name, says),)
    return Finding(name=name, attributes=attributes, rows=0, status="open", says=says, unanswered=marks, required=True)


def _broken_links(tables: Mapping[str, MadeTable]) -> Iterator[Finding]:
    """The links that lead nowhere although the flat rows passed, as when a check dropped the row that was linked to."""
    for made in tables.values():
        for attributes, other, broken in _links(made):
            if rows := int(np.count_nonzero(broken)):
                says = (
                    f"In {counted(rows, 'row')} of {made.table.file}, the link to {other} leads to no row. "
                    "Filter those rows out too, or take back what removed theirs."
                )
                yield _finding(f"{made.table.name} links to {other}", attributes, says)


def _links(made: MadeTable) -> Iterator[tuple[tuple[str, ...], str, Mask]]:
    flat = made.flat
    for column in (column for column in made.table.columns if column.id_of and column.by):
        named = flat.filled(column.by)[made.firsts] | column.required
        yield column.by, column.id_of or "", named & (made.linked(column) < 0)
    for each in made.table.references:
        found = flat.look_up(each.attributes, made.taken, each.to, made.others[each.table].taken)
        yield each.attributes, each.table, flat.filled(each.attributes)[made.taken] & (found < 0)


def unplaced(tables: Mapping[str, MadeTable]) -> list[str]:
    """Notes on the flat rows that no table takes, and on the cells that are too long for their columns."""
    cut = [
        f"{made.table.file} takes {column.longest} characters in {column.name}: cut in {counted(cells, 'row')}."
        for made in tables.values()
        for column in made.table.columns
        if (cells := made.cut(column))
    ]
    rows = np.count_nonzero(np.all([made.row_of < 0 for made in tables.values()], axis=0)) if tables else 0
    return [f"No table takes {counted(int(rows), 'harmonized row')}, for want of a key or of any cell."] * bool(
        rows
    ) + cut
