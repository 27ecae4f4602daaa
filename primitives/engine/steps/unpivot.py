"""Wide to long."""

import re
from dataclasses import replace
from typing import Literal, Self

import numpy as np
import pyarrow as pa
from pydantic import Field

from harmolog.primitives.engine.cells import Row, State, Trace
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.names import ColumnName, Names, listed_names
from harmolog.primitives.engine.rows import Stack, filled
from harmolog.primitives.engine.steps.step import Context, TableStep
from harmolog.primitives.errors import InputError
from harmolog.primitives.wording import quoted


class Unpivot(TableStep):
    """Wide to long: replaces `columns` with one row for each, which holds that column's name and its cell."""

    step: Literal["unpivot"] = "unpivot"
    columns: tuple[str, ...] = Field(min_length=1)
    name_column: str
    value_column: str
    drop_empty: bool = False
    """Whether an empty cell makes no row."""

    answer_kind = "unpivot"

    @classmethod
    def parse(cls, names: Names, column: str, value: str, target: str) -> Self:
        columns, made = names.several(column), listed_names(value)
        if not columns or len(made) != 2 or made[0] == made[1]:
            raise InputError(
                "An unpivot needs the wide columns in `column` (`bp_1 | bp_2`, or `bp_*`), and in `value` names for "
                "two new columns: one for each wide column's name and one for its cell (`visit | bp`)."
            )
        option = " ".join(re.findall("[a-z]+", target))
        if option not in ("", "keep empty", "drop empty"):
            raise InputError(f"An unpivot's target is `keep empty`, `drop empty` or nothing, not {target!r}.")
        return cls(
            dataset=names.dataset,
            columns=columns,
            name_column=names.new(made[0]),
            value_column=names.new(made[1]),
            drop_empty=option == "drop empty",
        )

    def sentence(self) -> str:
        return (
            f"Turn {quoted(self.columns)} of {self.dataset} into a row for each {'filled ' * self.drop_empty}cell, "
            f"with the column's name in {self.name_column!r} and the cell in {self.value_column!r}."
        )

    def reads(self) -> list[ColumnName]:
        return self.own(*self.columns)

    def makes(self) -> list[ColumnName]:
        return self.own(self.name_column, self.value_column)

    def takes_away(self) -> list[ColumnName]:
        return self.reads()

    def made_from(self) -> dict[ColumnName, list[ColumnName]]:
        name, value = self.makes()
        return {name: [], value: self.reads()}

    def plan(self, index: int, layout: Layout) -> None:
        super().plan(index, layout)
        if len(set(self.columns)) < len(self.columns):
            raise self.fault("It lists a column twice.")

    def apply(self, stacks: list[Stack], context: Context) -> Stack:
        """Each row becomes one row for each wide column, in the order of the columns."""
        [stack], (name, value) = stacks, self.makes()
        wide = [stack.columns[read].cast(pa.string()) for read in self.reads()]
        cells = pa.chunked_array([chunk for column in wide for chunk in column.chunks], pa.string())
        rows, which = np.divmod(np.arange(len(cells)), len(wide))
        if self.drop_empty:
            kept = filled(cells)[which * stack.rows + rows]
            rows, which = rows[kept], which[kept]
        context.tally.add(dropped=len(cells) - len(rows))
        long = self.rest(stack).take(rows).adding(name, pa.array(self.columns).take(which))
        columns = long.columns | {value: cells.take(which * stack.rows + rows)}
        return replace(long, columns=columns, origins=long.origins | {_origin(context.index): which.astype(np.int32)})

    def trace(self, index: int, name: ColumnName, row: Row) -> Trace:
        if not row.has(self.dataset, index):
            return Trace()
        wide = self.reads()[row.origin[_origin(index)]]
        cell = row.cell(wide, index)
        return cell if name.column == self.value_column else Trace(wide.column, State.FILLED, cell.sources)


def _origin(index: int) -> str:
    """The name of the origin that says which wide column the unpivot at this index made a row from."""
    return f"/unpivot/{index}"
