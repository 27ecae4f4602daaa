"""The harmonized rows: one run's for the table `output`, and each dataset's newest for `pooled`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc
from sqlmodel import col

from harmolog.lineage.contents.blocks import read_table
from harmolog.lineage.decisions.lookup import find_decisions
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.server.runs.kinds.registry import typed
from harmolog.server.runs.stored import StoredOutput


@dataclass(frozen=True)
class Part:
    """What one output gives."""

    stored: StoredOutput
    datasets: tuple[str, ...]
    cells: pa.Table

    @cached_property
    def stale_columns(self) -> set[str]:
        """Those that the run's present decisions could fill otherwise."""
        stored = self.stored
        since = col(DecisionRow.run) == stored.run.id, col(DecisionRow.seq) > stored.node.attributes["revision"]
        changed = find_decisions(stored.connection, *since) + [d for d in stored.decisions if d.standing != "current"]
        if any(not typed(decision).stays_in_attribute for decision in changed):
            return set(self.cells.column_names)
        return {decision.attribute for decision in changed if decision.attribute}


def whole(stored: StoredOutput) -> Part:
    """Always with a `dataset` column, so that one query serves a run of one file and a run of several."""
    stored.require_held("A query on harmonized rows")
    cells = read_table(stored.connection, stored.node.id)
    if "dataset" not in cells.column_names:
        cells = cells.add_column(0, "dataset", pa.repeat(", ".join(stored.datasets), cells.num_rows))
    return Part(stored, tuple(stored.datasets), cells)


def newest_parts(outputs: Iterable[StoredOutput]) -> list[Part]:
    """Each dataset once, from the first output that has it. Rows that were joined cannot be told apart by dataset."""
    parts: list[Part] = []
    taken: set[str] = set()
    for stored in outputs:
        if stored.erased or not (wanted := tuple(name for name in stored.datasets if name not in taken)):
            continue
        part = whole(stored)
        if wanted != part.datasets:
            labels = part.cells["dataset"].cast(pa.string())
            if set(pc.unique(labels).to_pylist()) != set(part.datasets):
                continue
            part = Part(stored, wanted, part.cells.filter(pc.is_in(labels, pa.array(wanted))))
        parts.append(part)
        taken.update(wanted)
    return parts


def stacked(parts: Sequence[Part]) -> pa.Table:
    """A column that a part lacks is empty in its rows."""
    if len(parts) == 1:
        return parts[0].cells
    texts = [part.cells.cast(pa.schema((name, pa.string()) for name in part.cells.column_names)) for part in parts]
    table = pa.concat_tables(texts, promote_options="default")
    return pa.table([column.fill_null("") for column in table.columns], table.column_names)
