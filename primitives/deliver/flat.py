"""The flat table as tables are made of it: each column as its distinct texts, and a code for each row."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.rows import Combinations, Indices, Mask, encode
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.buffers import digests, from_numpy, text_array, text_scalar, to_numpy
from harmolog.primitives.tables.parts import parts_of

_FEW_TEXTS = 4096
_FIRST_GROUP = re.compile(r"(?<!\\)\((?!\?)")


class Coded(NamedTuple):
    codes: Indices
    texts: pa.Array
    """The first is the empty text, and no other is."""

    def take(self, rows: Indices) -> "Coded":
        return Coded(self.codes[rows], self.texts)

    def with_default(self, text: str) -> "Coded":
        if not text:
            return self
        codes = np.where(self.codes, self.codes, len(self.texts))
        return Coded(codes, pa.concat_arrays([self.texts, text_array([text])]))

    def part(self, pattern: str | None) -> "Coded":
        """The pattern's one group in each text."""
        if pattern is None:
            return self
        try:
            found = pc.extract_regex(self.texts, _FIRST_GROUP.sub("(?P<part>", pattern, 1)).flatten()[0]
        except (pa.ArrowInvalid, IndexError):
            raise InputError(f"{pattern!r} is no pattern with one group.") from None
        return self.recoded(found.fill_null(text_scalar("")))

    def recoded(self, texts: pa.Array) -> "Coded":
        """With these texts in place of its own. The empty cell stays empty."""
        return coded([text_array([""]), texts[1:]]).take(self.codes)

    def digests(self) -> npt.NDArray[np.uint64]:
        """A hash of each cell. Ids depend on it, so it must never change."""
        if len(self.codes) < len(self.texts):
            return digests(self.texts.take(from_numpy(self.codes)))
        return digests(self.texts)[self.codes]

    def for_writing(self) -> pa.Array:
        """A writer looks at all the texts of a coded column for each batch of rows."""
        return self.array() if len(self.texts) <= _FEW_TEXTS else self.texts.take(from_numpy(self.codes))

    def array(self) -> pa.DictionaryArray:
        return pa.DictionaryArray.from_arrays(from_numpy(self.codes.astype(np.int32)), self.texts, safe=False)


def coded(chunks: Sequence[pa.Array]) -> Coded:
    """Equal texts get one code, even where a dictionary repeats them."""
    parts = [chunk.dictionary_encode() for chunk in [text_array([""]), *chunks]]
    places, texts = encode(pa.chunked_array([part.dictionary for part in parts]))
    starts = np.cumsum([0, *(len(part.dictionary) for part in parts)])
    codes = [places[start:][to_numpy(part.indices)] for part, start in zip(parts, starts, strict=False) if len(part)]
    return Coded(np.concatenate(codes)[1:], texts)


def distinct(columns: Sequence[Indices], rows: int) -> Combinations:
    found = Combinations(np.zeros(rows, np.int32), min(rows, 1))
    for column in columns if rows else ():
        codes, values = encode(pa.chunked_array([from_numpy(column.astype(np.int64) * found.count + found.codes)]))
        found = Combinations(codes, len(values))
    return found


def _chunks(cells: pa.Table, name: str) -> list[pa.Array]:
    """As they are coded. Asking a long table for the column would spell it out."""
    return [chunk for part in parts_of(cells, [name]) for chunk in part[0].chunks]


class Flat:
    def __init__(self, cells: pa.Table) -> None:
        self.rows, self.names = cells.num_rows, set(cells.column_names)
        empty = Coded(np.zeros(self.rows, np.int32), text_array([""]))
        self.column = cache(lambda name: coded(_chunks(cells, name)) if name in self.names else empty)
        self.part = cache(lambda name, pattern: self.column(name).part(pattern))

    def filled(self, names: Sequence[str]) -> Mask:
        """The rows that fill any of these attributes."""
        found = np.zeros(self.rows, np.bool_)
        for name in self.names.intersection(names):
            found |= self.column(name).codes > 0
        return found

    def holding(self, name: str, texts: Sequence[str]) -> Mask:
        column = self.column(name)
        found: Mask = np.array([text in texts for text in column.texts.to_pylist()])[column.codes]
        return found

    def look_up(self, names: Sequence[str], rows: Indices, keys: Sequence[str], others: Indices) -> Indices:
        """For each of `rows`, the first place in `others` whose `keys` equal its `names`, or -1."""
        sides = zip(keys, names, strict=True)
        both = [self._stacked(key, others, name, rows) for key, name in sides]
        found = distinct([column.codes for column in both], len(others) + len(rows))
        first = found.first_rows()[found.codes[len(others) :]]
        return np.where(first < len(others), first, -1)

    def _stacked(self, upper: str, rows: Indices, lower: str, more: Indices) -> Coded:
        if upper == lower:
            return self.column(upper).take(np.append(rows, more))
        return coded([self.column(upper).take(rows).array(), self.column(lower).take(more).array()])
