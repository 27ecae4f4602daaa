"""The harmonized table, from a spec and its sources."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from harmolog.primitives.engine.materialize.execution import Execution
from harmolog.primitives.engine.materialize.origins import origins_of
from harmolog.primitives.engine.materialize.reports import StepReport
from harmolog.primitives.engine.spec.spec import Spec


@dataclass(frozen=True)
class Output:
    coded: pa.Table
    """Each column as its distinct texts and a position among them for each row, which is faster to write and store."""
    origins: pa.Table
    """Row for row with `cells`. The column named after a dataset lists that row's source rows in it, from 0."""
    usage: dict[int, dict[str, int]]
    """By a map step's index, the output cells that each listed value governs; under "", all the others."""
    open_cells: int
    """Cells left empty for want of an answer."""
    reports: list[StepReport]
    notes: list[str]

    @cached_property
    def cells(self) -> pa.Table:
        names = self.coded.column_names
        return self.coded.cast(pa.schema([(name, pa.string()) for name in names])) if names else self.coded


def materialize(spec: Spec, tables: Mapping[str, pa.Table], *, partial: bool = False) -> Output:
    """Refuses tables that the spec does not fit, listing every fault. `partial` leaves such cells empty instead."""
    execution = Execution(spec, partial=partial)
    stacks = list(execution.stacks_of(tables))
    batches = [execution.cells(stack) for stack in stacks]
    execution.faults.refuse()
    origins = origins_of(execution.layout.datasets, stacks)
    return Output(
        # A table of no columns keeps its count of rows only when it is cut from another.
        coded=pa.Table.from_batches(batches) if execution.schema.names else origins.select([]),
        origins=origins,
        usage={index: dict(usage) for index, usage in execution.filler.usage.items()},
        open_cells=execution.filler.open_cells,
        reports=execution.reports(),
        notes=execution.notes(),
    )
