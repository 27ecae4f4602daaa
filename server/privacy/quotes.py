"""The cells that a person's words quote."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.tables.counts import counts_of
from harmolog.primitives.tables.parts import LongTable, parts_of
from harmolog.primitives.tables.spill import set_aside

_LONGEST_QUOTE = 40
"""In words."""
_OPENING_WORD = r"^\W*\S+((\s+\S+){4})"


@dataclass(frozen=True)
class Quote:
    column: str
    cell: str
    words: str
    """What is quoted, in lower case and less the marks at its ends."""
    is_whole: bool
    """If not, it is one word of the cell that could be a name or a record number."""


class Quotable:
    """A table's distinct cells, made ready to be searched for in many texts."""

    def __init__(self, cells: pa.Table | LongTable) -> None:
        distinct = ((name, part[0]) for name in cells.column_names for part in parts_of(counts_of(cells, name)))
        parts = (part for name, texts in distinct for part in _parts(name, texts.combine_chunks()))
        self._quotes = set_aside(parts) if isinstance(cells, LongTable) else pa.concat_tables(parts).combine_chunks()

    def quoted_in(self, texts: Iterable[str], shortest: int) -> list[Quote]:
        spans = pa.array(list({span for text in texts for span in _spans(text) if len(span) >= shortest}), pa.string())
        found = (part.filter(pc.is_in(part["words"], spans)) for part in parts_of(self._quotes))
        return [Quote(**row) for part in found for row in part.to_pylist()]


def _parts(name: str, cells: pa.Array) -> Iterator[pa.Table]:
    def quotes(cells: pa.Array, words: pa.Array, is_whole: bool) -> pa.Table:
        same = {"column": pa.repeat(name, len(cells)), "is_whole": pa.repeat(is_whole, len(cells))}
        return pa.table({"cell": cells, "words": pc.utf8_lower(words), **same})

    yield quotes(cells, pc.replace_substring_regex(cells, r"^[^\pL\pN]+|[^\pL\pN]+$", ""), True)
    cells = cells.filter(pc.match_substring_regex(cells, r"[\s,]"))
    # A sentence starts with a capital whatever its first word is.
    lists = pc.split_pattern_regex(pc.replace_substring_regex(cells, _OPENING_WORD, r"\1"), r"[^\pL\pN]+")
    telling = pc.match_substring_regex(words := pc.list_flatten(lists), r"^\p{Lu}\pL\pL|\d{5}")
    yield quotes(cells.take(pc.list_parent_indices(lists).filter(telling)), words.filter(telling), False)


def _spans(text: str) -> Iterator[str]:
    words = list(re.finditer(r"\w+", text))
    return (text[a.start() : b.end()].lower() for n, a in enumerate(words) for b in words[n : n + _LONGEST_QUOTE])


def whole(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(words)}(?!\w)", re.IGNORECASE)
