"""Replacing codes with their labels, and an export's marks for no value with the empty cell."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.tables.buffers import text_array, text_scalar
from harmolog.primitives.tables.formats.contents import Batch
from harmolog.primitives.tables.table import Reading
from harmolog.primitives.wording import counted, quoted


def decoded(batches: Iterator[Batch], names: Sequence[str], reading: Reading) -> Iterator[Batch]:
    marks = dict.fromkeys(reading.empty_marks or (), "")
    labels = {} if reading.keep_codes else reading.labels
    changes = [marks | _distinct_labels(labels.get(name, {})) for name in names]
    lookups = [(text_array(change), text_array(change.values())) if change else None for change in changes]
    for batch in batches:
        yield [_replaced(cells, lookup) for cells, lookup in zip(batch, lookups, strict=True)]


def decoding_notes(names: Sequence[str], reading: Reading) -> list[str]:
    notes = [
        f"Cells that hold {mark}, the export's mark for no value, are empty." for mark in reading.empty_marks or ()
    ]
    if coded := [name for name in names if reading.labels.get(name)]:
        columns = f"{counted(len(coded), 'column')} ({quoted(coded, 5)})"
        kept = f"The codes of {columns} were kept, though they have labels."
        replaced = f"Codes were replaced by their labels in {columns}. A code with no label stays as it is."
        notes.append(kept if reading.keep_codes else replaced)
    elif reading.labels:
        notes.append("None of the coded fields of the dictionary is a column of this file, so nothing was decoded.")
    return notes


def _distinct_labels(labels: Mapping[str, str]) -> dict[str, str]:
    """Two codes with one label are still two values. A program that reads codes as decimals writes 1 as 1.0."""
    uses = Counter(labels.values())
    texts = {
        code: label if uses[label] == 1 else f"{label} ({code})"
        for code, label in labels.items()
        if label.strip() and code
    }
    return {f"{code}.0": text for code, text in texts.items() if code.lstrip("-").isdigit()} | texts


def _replaced(cells: pa.Array, lookup: tuple[pa.Array, pa.Array] | None) -> pa.Array:
    if cells.null_count:
        cells = cells.fill_null(text_scalar(""))
    if lookup is None:
        return cells
    old, new = lookup
    return pc.coalesce(new.take(pc.index_in(cells, old)), cells)
