"""When two cells disagree, and when two texts are nearly the same."""

import re
import unicodedata
import zlib
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.rows import NO_ROW, Indices, filled
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.buffers import from_numpy, to_numpy
from harmolog.primitives.tables.column_words import is_missing
from harmolog.primitives.units.numbers import parse_number

# Signs that only part words do not count. Those of `ER+`, `-1` and `<5` do.
_WORD = re.compile(r"[^\W\d_]+|\d+(?:[.,]\d+)*|[+<>=≤≥]|(?<!\w)-(?=\d)|(?<=\w)-(?!\s*\w)")
_SHORTEST_MISTYPED = 6
_ENDING = 2

Words = tuple[str, ...]


def mark(*texts: str) -> int:
    return zlib.crc32("\0".join(texts).encode()) >> 1


def disagreements(taken: pa.Array, others: pa.Array, attribute: Attribute) -> Indices:
    """A mark for each row in which the cell that is not taken says something else. `Unknown` says nothing."""

    @cache
    def compared(a: str, b: str) -> int:
        equal = attribute.type in ("integer", "number") and parse_number(a) == parse_number(b)
        return NO_ROW if equal or is_missing(b) else mark(a, b)

    rows = np.flatnonzero(filled(taken) & filled(others) & to_numpy(pc.not_equal(taken, others)))
    marks = np.full(len(taken), NO_ROW, np.int32)
    marks[rows] = list(map(compared, *(cells.take(from_numpy(rows)).to_pylist() for cells in (taken, others))))
    return marks


def words(text: str) -> Words:
    """What is left of a text when its case, its spacing and the zeros of a fraction are put aside."""
    found = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    return tuple(re.sub(r"\.0+$", "", word) for word in found)


def nearly_same(a: Words, b: Words) -> bool:
    """Whether the words of two texts are the same but for a slip in a long one. `atypical` is no slip for `typical`."""
    from rapidfuzz.distance import OSA

    return len(a) == len(b) > 0 and all(
        x == y or (x.isalpha() and x[0] == y[0] and len(x) >= _SHORTEST_MISTYPED and OSA.distance(x, y) == 1)
        for x, y in zip(a, b, strict=True)
    )


def begins_alike(start: Words, text: Words) -> bool:
    """Whether a text starts with these words, or with other forms of the long ones, as `withdrew` is of `withdrawn`."""
    from rapidfuzz.distance import Prefix

    return 0 < len(start) <= len(text) and all(
        x == y or Prefix.similarity(x, y) >= max(_SHORTEST_MISTYPED, min(len(x), len(y)) - _ENDING)
        for x, y in zip(start, text, strict=False)
    )
