"""Telling a last row of totals from a patient's row."""

import math
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.tables.buffers import text_array, to_numpy
from harmolog.primitives.tables.column_kinds import NUMBER
from harmolog.primitives.tables.column_words import word_list
from harmolog.primitives.tables.formats.contents import Batch, Contents

_SMALL_SUM = 20


def without_totals(batches: Iterator[Batch], contents: Contents, notes: list[str]) -> Iterator[Batch]:
    """Leaves out a last row called Total, but only if it adds up: `Total` is also a kind of gastrectomy."""
    last = next(batches, None)
    if last is None:
        return
    for batch in batches:
        yield last
        last = batch
    filled = {index: cell for index, cells in enumerate(last) if (cell := (cells[-1].as_py() or "").strip())}
    label = filled.pop(position := min(filled)) if filled else ""
    if filled and label.rstrip(":").lower() in word_list("totals"):
        if _stands_apart(last, position, len(filled)) and _adds_up(filled, contents):
            notes.append(f"Skipped the last row, {label!r}, which holds the sums of the rows above it.")
            last = [cells[:-1] for cells in last]
        else:
            notes.append(f"The last row starts with {label!r} and was kept. If it is a summary, set `last_row`.")
    yield last


def _stands_apart(batch: Batch, position: int, sums: int) -> bool:
    """One small sum can be right by chance, so it counts only under labels that each name one row."""
    *labels, label = batch[position].to_pylist()
    return label not in labels and (sums > 1 or len(set(labels)) == len(labels))


def _adds_up(totals: dict[int, str], contents: Contents) -> bool:
    claimed = _numbers(text_array(totals.values()))
    sums, counts = np.zeros(len(totals)), np.zeros(len(totals))
    for batch in contents.batches():
        numbers = [_numbers(batch[index]) for index in totals]
        sums += [column.sum() for column in numbers]
        counts += [np.count_nonzero(column) for column in numbers]
    if len(claimed) < len(totals) or counts.max() < (3 if len(totals) > 1 or claimed[0] > _SMALL_SUM else 6):
        return False
    # The sums include the last row itself.
    return all(math.isclose(found, 2 * total, rel_tol=1e-4) for found, total in zip(sums, claimed, strict=True))


def _numbers(cells: pa.Array) -> np.ndarray:
    cells = pc.replace_substring(pc.utf8_trim_whitespace(cells), ",", ".")
    return to_numpy(cells.filter(pc.match_substring_regex(cells, NUMBER)).cast(pa.float64()))
