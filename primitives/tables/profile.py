"""What a column holds, in a form whose size does not grow with its rows."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, ConfigDict

from harmolog.primitives.tables.buffers import to_numpy
from harmolog.primitives.tables.column_kinds import MAX_CATEGORIES, NUMBER, judge
from harmolog.primitives.tables.column_kinds import ColumnKind as ColumnKind
from harmolog.primitives.tables.column_words import is_missing, is_placeholder
from harmolog.primitives.tables.counts import Counts, commonest, counts_of, total
from harmolog.primitives.tables.parts import parts_of
from harmolog.primitives.tables.table import Table


class ColumnProfile(BaseModel):
    """`counts` holds the commonest non-empty values, commonest first; `distinct` counts all of them."""

    model_config = ConfigDict(frozen=True)

    name: str
    description: str = ""
    kind: ColumnKind
    categorical: bool
    rows: int
    empty: int
    distinct: int
    counts: dict[str, int]
    minimum: float | None = None
    median: float | None = None
    maximum: float | None = None

    @property
    def is_complete(self) -> bool:
        return len(self.counts) == self.distinct

    @property
    def has_values(self) -> bool:
        return _has_values(self.counts)


def _has_values(counts: dict[str, int]) -> bool:
    """A column of nothing but words for a missing value is empty."""
    return not all(map(is_placeholder, counts))


def profile_table(table: Table) -> list[ColumnProfile]:
    cells = table.cells
    profiles = [
        profile_of_counts(name, counts_of(cells, name), cells.num_rows, table.descriptions.get(name, ""))
        for name in cells.column_names
    ]
    return [
        profile.model_copy(
            update={"categorical": False, "kind": "text" if profile.kind == "category" else profile.kind}
        )
        if profile.name in table.reading.identifiers
        else profile
        for profile in profiles
    ]


def profile_column(name: str, cells: pa.ChunkedArray, description: str = "") -> ColumnProfile:
    return profile_of_counts(name, counts_of(pa.table({name: cells}), name), len(cells), description)


def profile_of_counts(name: str, counts: Counts, rows: int, description: str = "") -> ColumnProfile:
    listed = commonest(counts, MAX_CATEGORIES)
    present = {value: count for value, count in listed.items() if not is_missing(value)}
    filled = total(counts)
    missing = sum(listed.values()) - sum(present.values())
    # A column whose commonest values hold no number is not searched.
    searched = any(value.strip().lstrip("+-.")[:1].isdigit() for value in present)
    numbers = sum(int(weights.sum()) for _, weights in _numbers(counts)) if searched else 0
    numeric = numbers > (filled - missing) / 2
    kind, categorical = judge(name, present, counts.num_rows, numeric) if filled else ("empty", False)
    kind = kind if _has_values(listed) else "empty"
    minimum, median, maximum = _summary(counts) if kind == "number" and numbers else (None, None, None)
    return ColumnProfile(
        name=name,
        description=description,
        kind=kind,
        categorical=categorical,
        rows=rows,
        empty=rows - filled,
        distinct=counts.num_rows,
        counts=listed,
        minimum=minimum,
        median=median,
        maximum=maximum,
    )


def value_counts(cells: pa.ChunkedArray) -> dict[str, int]:
    """Every distinct non-empty value with its count: commonest first, ties in order of appearance."""
    return commonest(counts_of(pa.table({"": cells}), ""))


def _numbers(counts: Counts) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The distinct numbers and their counts."""
    for part in parts_of(counts):
        trimmed = pc.utf8_trim_whitespace(part["value"])
        found = pc.match_substring_regex(trimmed, NUMBER)
        numbers = to_numpy(trimmed.filter(found).cast(pa.float64()))
        finite = np.isfinite(numbers)
        yield numbers[finite], to_numpy(part["count"].filter(found))[finite]


def _summary(counts: Counts) -> tuple[float, float, float]:
    numbers, weights = map(np.concatenate, zip(*_numbers(counts), strict=True))
    return float(numbers.min()), _median(numbers, weights), float(numbers.max())


def _median(numbers: np.ndarray, weights: np.ndarray) -> float:
    order = np.argsort(numbers)
    ranks = np.cumsum(weights[order])
    return float(numbers[order[np.searchsorted(ranks, [(ranks[-1] - 1) // 2, ranks[-1] // 2], "right")]].mean())
