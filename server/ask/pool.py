"""The rows that make the table `output`: one run's, or those of each dataset's newest output."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from harmolog.server.ask.output import output_cells
from harmolog.server.runs.stored import StoredOutput


@dataclass(frozen=True)
class Part:
    """What one output gives."""

    stored: StoredOutput
    datasets: tuple[str, ...]
    cells: pa.Table


def whole(stored: StoredOutput) -> Part:
    return Part(stored, tuple(stored.datasets), output_cells(stored))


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
    names = list(dict.fromkeys(name for part in parts for name in part.cells.column_names))
    return pa.concat_tables(pa.table([_column(part.cells, name) for name in names], names) for part in parts)


def _column(cells: pa.Table, name: str) -> pa.ChunkedArray | pa.Array:
    return cells[name].cast(pa.string()) if name in cells.column_names else pa.repeat("", cells.num_rows)
