"""A column for each value of another: long to wide, and a list as indicator columns."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.findings import BadValues
from harmolog.primitives.engine.lists import parts_of
from harmolog.primitives.engine.names import ColumnName, Names
from harmolog.primitives.engine.rows import Indices, Stack, encode, filled
from harmolog.primitives.engine.steps.cellwise import CellwiseStep
from harmolog.primitives.engine.steps.step import Context
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.buffers import from_numpy, text_array, text_scalar, to_numpy
from harmolog.primitives.tables.table import Table
from harmolog.primitives.wording import quoted

_MOST_COLUMNS = 2_000


class Pivot(CellwiseStep):
    """Replaces each of `value_columns` with one for each of `names`, filled in the rows where `name_column` has that.

    With no `value_columns`, `name_column` holds lists, and the new columns say yes or no. The rows stay as they are.
    """

    step: Literal["pivot"] = "pivot"
    name_column: str
    value_columns: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    aliases: dict[str, str] = {}
    """What stands in a header for a name that may be a patient's text."""

    answer_kind = "pivot"

    @classmethod
    def parse(cls, names: Names, column: str, value: str, target: str) -> Self:
        name_column, values = names.own(column), names.several(value) if value else ()
        if name_column in values:
            raise InputError(f"{name_column!r} cannot both name the new columns and fill them.")
        return cls(dataset=names.dataset, name_column=name_column, value_columns=values)

    def fitted(self, table: Table) -> Self:
        names = self.names_in(table.cells[self.name_column].cast(pa.string()).combine_chunks())[1].unique()
        step = self.model_copy(update={"names": tuple(sorted(filter(None, names.to_pylist())))})
        if not 0 < (count := len(step.names) * max(len(self.value_columns), 1)) <= _MOST_COLUMNS:
            raise InputError(
                f"{self.name_column!r} would give {count:,} columns. A pivot makes 1 to {_MOST_COLUMNS:,}."
            )
        return step

    def sentence(self) -> str:
        what = f"Spread {quoted(self.value_columns)} over" if self.value_columns else "Say yes or no in"
        aliases = "".join(f" Headers say {alias} for {name!r}." for name, alias in self.aliases.items())
        return f"{what} a column for each value of {self.name_column!r} of {self.dataset}.{aliases}"

    def reads(self) -> list[ColumnName]:
        return self.own(self.name_column, *self.value_columns)

    def made_from(self) -> dict[ColumnName, list[ColumnName]]:
        return {
            self.own(f"{stem}_{self.aliases.get(name, name)}")[0]: self.own(*dict.fromkeys([stem, self.name_column]))
            for stem in self.value_columns or [self.name_column]
            for name in self.names
        }

    def makes(self) -> list[ColumnName]:
        stems = self.value_columns or [self.name_column]
        return self.own(*(f"{stem}_{self.aliases.get(name, name)}" for stem in stems for name in self.names))

    def takes_away(self) -> list[ColumnName]:
        return self.reads()

    def apply(self, stacks: list[Stack], context: Context) -> Stack:
        """A value that has no column would be lost."""
        [stack], tally = stacks, context.tally
        rows, names = self.names_in(stack.texts(self.reads()[0]))
        values = [filled(stack.columns[name]) for name in self.reads()[1:]] or [filled(names)]
        lost = np.flatnonzero(np.logical_or.reduce(values) & ~to_numpy(pc.is_in(names, text_array(self.names))))
        codes, texts = encode(pa.chunked_array([names.take(from_numpy(lost))]))
        for text, first, size in zip(texts.to_pylist(), *np.unique(codes, True, False, True)[1:], strict=True):
            heading = f"Column {self.name_column!r} of {self.dataset} has values for which the pivot has no column"
            tally.bad = tally.bad or BadValues(heading, "Give the pivot again in a run, or filter those rows.", True)
            tally.bad.add(repr(text[:200]), int(size), stack.place(self.dataset, rows[lost[first]]))
        return super().apply(stacks, context)

    def compute(self, columns: Sequence[pa.Array]) -> list[pa.Array]:
        (rows, names), count = self.names_in(columns[0]), len(columns[0])
        which = to_numpy(pc.index_in(names, text_array(self.names)).fill_null(-1))
        masks = [from_numpy(np.bincount(rows[which == at], minlength=count) > 0) for at in range(len(self.names))]
        if self.value_columns:
            return [pc.if_else(mask, cells, text_scalar("")) for cells in columns[1:] for mask in masks]
        no = pc.if_else(from_numpy(filled(columns[0])), text_scalar("no"), text_scalar(""))
        return [pc.if_else(mask, text_scalar("yes"), no) for mask in masks]

    def names_in(self, cells: pa.Array) -> tuple[Indices, pa.Array]:
        return (np.arange(len(cells)), pc.utf8_trim_whitespace(cells)) if self.value_columns else parts_of(cells)
