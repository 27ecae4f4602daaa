"""Checking a file's rows, and leaving out those that hold no data: empty rows, and a last row of totals."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.errors import InputError
from harmolog.primitives.tables import limits
from harmolog.primitives.tables.buffers import from_numpy, text_array, text_bytes, text_scalar, to_numpy
from harmolog.primitives.tables.column_kinds import NUMBER
from harmolog.primitives.tables.column_words import word_list
from harmolog.primitives.tables.formats.contents import Batch, Contents
from harmolog.primitives.wording import counted

_SMALL_SUM = 20


def checked(name: str, headers: Sequence[str], batches: Iterator[Batch], *, may_hold_nul: bool) -> Iterator[Batch]:
    rows = size = 0
    for batch in batches:
        for header, cells in zip(headers, batch, strict=True):
            size += (used := cells.nbytes)
            if used > limits.MAX_CELL_BYTES and pc.max(pc.binary_length(cells)).as_py() > limits.MAX_CELL_BYTES:
                row = rows + _first(pc.greater(pc.binary_length(cells), limits.MAX_CELL_BYTES))
                limit = f"the limit of {limits.MAX_CELL_BYTES // 2**20} MiB"
                raise InputError(
                    f"{name}, data row {row}, column {header!r}: the cell is longer than {limit}. Shorten it."
                )
            if may_hold_nul and 0 in text_bytes(cells):
                row = rows + _first(pc.match_substring(cells, "\0"))
                raise InputError(f"{name}, data row {row}, column {header!r}: the cell has a NUL character. Remove it.")
        rows += len(batch[0])
        limits.check_shape(name, rows, len(batch))
        limits.check_bytes(name, size - 4 * rows * len(batch))
        yield batch


def _first(found: pa.Array) -> int:
    return int(pc.index(found, True).as_py()) + 1


def unused_columns(contents: Contents) -> set[int]:
    """The positions of columns with no header and no values, which a separator at the end of each line leaves."""
    unused = {index for index, header in enumerate(contents.headers) if not header.strip()}
    for batch in contents.batches() if unused else ():
        unused = {index for index in unused if not text_bytes(batch[index]).strip()}
        if not unused:
            break
    return unused


def without_empty(batches: Iterator[Batch], notes: list[str], *, lone_column: bool) -> Iterator[Batch]:
    """In a lone column an empty row is an empty cell, so only those after its last value are left out."""
    skipped = 0
    for batch in batches:
        empty = _empty_rows(batch)
        if lone_column and not empty.all():
            if skipped:
                yield [text_array([""] * skipped)] * len(batch)
            skipped = 0
            empty[: np.flatnonzero(~empty)[-1]] = False
        if empty.any():
            skipped += int(empty.sum())
            kept = from_numpy(~empty)
            batch = [cells.filter(kept) for cells in batch]
        if len(batch[0]):
            yield batch
    if skipped:
        notes.append(f"Skipped {counted(skipped, 'empty row')}{' at the end' * lone_column}.")


def _empty_rows(batch: Batch) -> np.ndarray:
    """Each column is looked at only in the rows that are empty so far."""
    rows = None
    for cells in batch:
        cells = cells if rows is None else cells.take(from_numpy(rows))
        cells = cells.fill_null(text_scalar("")) if cells.null_count else cells
        blank = np.flatnonzero((to_numpy(pc.binary_length(cells)) == 0) | to_numpy(pc.ascii_is_space(cells)))
        if not len(rows := blank if rows is None else rows[blank]):
            break
    found = np.zeros(len(batch[0]), np.bool_)
    found[rows] = True
    return found & to_numpy(batch[0].is_valid()) if batch[0].null_count else found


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
