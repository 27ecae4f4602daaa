"""Taking apart cells that hold several values."""

from dataclasses import replace
from typing import Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from harmolog.primitives.engine.cells import Row, Trace
from harmolog.primitives.engine.conversion import BAR
from harmolog.primitives.engine.findings import Doubt, StepReport
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.lists import joined, parts_of
from harmolog.primitives.engine.names import ColumnName, Names
from harmolog.primitives.engine.rows import NO_ROW, Indices, Stack, filled, places_in_runs
from harmolog.primitives.engine.steps.step import Context, TableStep
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.buffers import from_numpy, text_array
from harmolog.primitives.wording import counted, quoted

SEPARATORS = {"": BAR, "space": " ", "tab": "\t", "newline": "\n", "comma": ",", "semicolon": ";"}
"""By a name for those that an answers file makes hard to write."""


class Split(TableStep):
    """Makes a `list` of each cell, as `A|B`, or `rows`: the nth has the nth value of each of the columns."""

    step: Literal["split"] = "split"
    columns: tuple[str, ...] = Field(min_length=1)
    separator: str = Field(BAR, min_length=1)
    into: Literal["list", "rows"]

    answer_kind = "split"

    @classmethod
    def parse(cls, names: Names, column: str, value: str, target: str) -> Self:
        if not names.several(column) or target not in ("list", "rows"):
            raise InputError("A split needs its columns in `column`, the separator in `value`, and `list` or `rows`.")
        separator = SEPARATORS.get(value.lower(), value)
        return cls(dataset=names.dataset, columns=names.several(column), separator=separator, into=target)

    def sentence(self) -> str:
        into = "a list" if self.into == "list" else "a row for each value"
        return f"Split {quoted(self.columns)} of {self.dataset} at {self.separator!r} into {into}."

    @property
    def changes_rows(self) -> bool:  # type: ignore[override]
        return self.into == "rows"

    def reads(self) -> list[ColumnName]:
        return self.own(*self.columns)

    def made_from(self) -> dict[ColumnName, list[ColumnName]]:
        return {name: [name] for name in self.reads()}

    def feeds(self, layout: Layout) -> list[str]:
        return layout.attributes_fed(self.reads())

    def doubts(self, layout: Layout) -> list[Doubt]:
        on, fed = " and ".join(self.columns), tuple(self.feeds(layout))
        says = f"The lists in {on} differ in length, so it is not known which values belong together."
        return [Doubt(f"lists in {on} pair up", says, fed)] if self.changes_rows and self.columns[1:] and fed else []

    def apply(self, stacks: list[Stack], context: Context) -> Stack:
        [stack] = stacks
        lists = {name: parts_of(stack.texts(name), self.separator) for name in self.reads()}
        if self.into == "rows":
            return self._rows(stack, lists, context)
        return replace(
            stack,
            columns=stack.columns | {n: pa.chunked_array([joined(*parts, stack.rows)]) for n, parts in lists.items()},
        )

    def _rows(self, stack: Stack, lists: dict[ColumnName, tuple[Indices, pa.Array]], context: Context) -> Stack:
        """A place that is empty in all the lists makes no row, unless its row would have no other."""
        sizes = {name: np.bincount(owners, minlength=stack.rows) for name, (owners, _) in lists.items()}
        longest = np.maximum.reduce(list(sizes.values()))
        rows, places = np.repeat(np.arange(stack.rows), longest), places_in_runs(longest)
        cells = {name: _nth(lists[name][1], size, rows, places) for name, size in sizes.items()}
        used = np.logical_or.reduce(list(map(filled, cells.values())))
        short = np.zeros(stack.rows, np.bool_)
        for name, size in sizes.items():
            short[rows[used & (places >= size[rows]) & filled(pc.utf8_trim_whitespace(stack.texts(name)))[rows]]] = True
        kept = np.flatnonzero(used | ((places == 0) & (np.bincount(rows[used], minlength=stack.rows) == 0)[rows]))
        for doubt in (doubt for doubt in self.doubts(context.layout) if doubt.name in context.layout.watched):
            stack = stack.marking(doubt.name, context.index, np.where(short, longest, NO_ROW).astype(np.int32))
        # The lists themselves are not repeated, as that would grow with the square of their length.
        long = replace(stack, columns={n: c for n, c in stack.columns.items() if n not in cells}).take(rows[kept])
        split = {name: pa.chunked_array([texts.take(from_numpy(kept))]) for name, texts in cells.items()}
        origins = long.origins | {_origin(context.index): places[kept].astype(np.int32)}
        return replace(long, columns={name: (long.columns | split)[name] for name in stack.columns}, origins=origins)

    def effect(self, report: StepReport) -> str:
        return f"{counted(report.rows_before, 'row')} became {report.rows_after:,}"

    def trace(self, index: int, name: ColumnName, row: Row) -> Trace:
        if not row.has(self.dataset, index):
            return Trace()
        cell = row.cell(name, index)
        owners, parts = parts_of(text_array([cell.result]), self.separator)
        texts = parts[row.origin[_origin(index)] :] if self.into == "rows" else joined(owners, parts, 1)
        return Trace.of(texts[0].as_py() if len(texts) else "", cell.state, [cell], [index])


def _nth(parts: pa.Array, sizes: Indices, rows: Indices, places: Indices) -> pa.Array:
    picks = np.where(places < sizes[rows], (np.cumsum(sizes) - sizes)[rows] + places, len(parts))
    return pa.concat_arrays([parts, text_array([""])]).take(from_numpy(picks))


def _origin(index: int) -> str:
    """The name of the origin that says which place in its lists the split at this index made a row from."""
    return f"/split/{index}"
