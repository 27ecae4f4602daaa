"""What people wrote under "Other, specify", put in the place of `Other`."""

import re
from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.conversion import BAR
from harmolog.primitives.engine.lists import joined, parts_of
from harmolog.primitives.engine.names import ColumnName, Names
from harmolog.primitives.engine.rows import Indices, Mask, encode, filled
from harmolog.primitives.engine.steps.cellwise import CellwiseStep
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.buffers import from_numpy, text_scalar, to_numpy
from harmolog.primitives.tables.column_words import is_missing, word_list

AS_WRITTEN = "other"


class Fold(CellwiseStep):
    """Puts the text of `specified` in the place of `Other` in `column`. Where that has no `Other`, it is added."""

    step: Literal["fold"] = "fold"
    column: str
    specified: str
    other: str = AS_WRITTEN
    """The value that stands for `Other`, where that is a code."""

    answer_kind = "fold"

    @classmethod
    def parse(cls, names: Names, column: str, value: str, target: str) -> Self:
        if not value or names.own(column) == names.own(value):
            raise InputError("A fold needs the column of choices in `column`, and that of the other texts in `value`.")
        return cls(
            dataset=names.dataset, column=names.own(column), specified=names.own(value), other=target or AS_WRITTEN
        )

    def sentence(self) -> str:
        return (
            f"In {self.column!r} of {self.dataset}, put the text of {self.specified!r} in the place of {self.other!r}."
        )

    def reads(self) -> list[ColumnName]:
        return self.own(self.column, self.specified)

    def made_from(self) -> dict[ColumnName, list[ColumnName]]:
        return {self.reads()[0]: self.reads()}

    def takes_away(self) -> list[ColumnName]:
        return self.own(self.specified)

    def compute(self, columns: Sequence[pa.Array]) -> list[pa.Array]:
        chosen, written = columns
        codes, texts = encode(pa.chunked_array([written]))
        said = ~np.array([is_missing(text) for text in texts.to_pylist()], np.bool_)[codes]
        rows = from_numpy(np.flatnonzero(said))
        owners, parts = choices_in(chosen.take(rows))
        kept = np.flatnonzero(~is_other(parts, self.other) & filled(parts))
        values = pa.concat_arrays([parts.take(from_numpy(kept)), written.take(rows)])
        folded = joined(np.append(owners[kept], np.arange(len(rows))), values, len(rows))
        return [pc.replace_with_mask(chosen, from_numpy(said), folded)]


def choices_in(cells: pa.Array) -> tuple[Indices, pa.Array]:
    return parts_of(pc.if_else(pc.match_substring(cells, BAR), cells, pc.replace_substring(cells, ";", BAR)))


def is_other(texts: pa.Array, other: str = AS_WRITTEN) -> Mask:
    """`Other`, `Other (please specify)` and their like, but not `Other Asian`."""
    if other != AS_WRITTEN:
        return to_numpy(pc.equal(pc.utf8_lower(texts), text_scalar(other)))
    others, asking = ("|".join(map(re.escape, sorted(word_list(name)))) for name in ("other", "open_ended"))
    return to_numpy(pc.match_substring_regex(texts, rf"(?i)^({others})([^\pL\pN]+(please|{asking}))*[^\pL\pN]*$"))
