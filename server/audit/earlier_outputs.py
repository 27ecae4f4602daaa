"""An output that was exported and came back as a dataset: which of its rows is which."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import pyarrow.compute as pc

from harmolog.lineage.contents.blocks import read_table
from harmolog.lineage.queries.datasets import Dataset
from harmolog.lineage.queries.links import exported_from
from harmolog.server.door.work import Work
from harmolog.server.runs.stored import StoredOutput


@dataclass(frozen=True)
class EarlierOutput:
    stored: StoredOutput
    export_id: str


def earlier_output(work: Work, dataset: Dataset) -> EarlierOutput | None:
    found = exported_from(work.connection, dataset.id)
    return EarlierOutput(StoredOutput.named(work, found[1].id), found[0].id) if found else None


def output_rows(stored: StoredOutput, dataset: Dataset) -> Sequence[int] | None:
    """For each row of the dataset, the output's row. None where the file was not read back as it was written."""
    if not set(dataset.columns) <= set(stored.output.columns):
        return None
    if dataset.rows == stored.output.rows:
        return range(dataset.rows)
    # Reading skips blank rows, which a draft can have.
    cells = read_table(stored.connection, stored.node.id)
    filled = reduce(pc.or_, (pc.not_equal(column, "") for column in cells.columns))
    rows: list[int] = pc.indices_nonzero(filled).to_pylist()
    return rows if len(rows) == dataset.rows else None
