"""The cells that a person's words quote."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection

from harmolog.lineage.queries.datasets import Dataset
from harmolog.primitives.tables.profile import ColumnProfile, profile_table
from harmolog.primitives.tables.table import Table
from harmolog.server.sources.datasets import load_table

# In characters and in words. A shorter cell, such as an age, cannot be told from the words around it.
_SHORTEST_QUOTE, _LONGEST_QUOTE = 3, 40


@dataclass(frozen=True)
class Quote:
    dataset: Dataset
    profile: ColumnProfile
    cell: str
    words: str
    """The cell in lower case, less the marks at its ends."""


def quotes_of(connection: Connection, dataset: Dataset, texts: Iterable[str]) -> Iterator[Quote]:
    spans = pa.array(list({span for text in texts for span in _spans(text)}), pa.string())
    if dataset.erased or not len(spans):
        return
    table = load_table(connection, dataset)
    for name in table.cells.column_names:
        cells = pc.unique(table.cells[name]).cast(pa.string())
        words = pc.replace_substring_regex(pc.utf8_lower(cells), r"^[^\pL\pN]+|[^\pL\pN]+$", "")
        quoted = pc.is_in(words, spans)
        if found := list(zip(cells.filter(quoted).to_pylist(), words.filter(quoted).to_pylist(), strict=True)):
            (profile,) = profile_table(Table(table.cells.select([name]), table.reading))
            yield from (Quote(dataset, profile, *pair) for pair in found)


def _spans(text: str) -> Iterator[str]:
    words = list(re.finditer(r"\w+", text))
    spans = (text[a.start() : b.end()].lower() for n, a in enumerate(words) for b in words[n : n + _LONGEST_QUOTE])
    return (span for span in spans if len(span) >= _SHORTEST_QUOTE)


def whole(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(words)}(?!\w)", re.IGNORECASE)
