"""What a column holds, in a form whose size does not grow with its rows."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, ConfigDict

from harmolog.primitives.tables.column_kinds import MAX_CATEGORIES, NUMBER, judge
from harmolog.primitives.tables.column_kinds import ColumnKind as ColumnKind
from harmolog.primitives.tables.column_words import is_missing, is_placeholder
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
    profiles = [
        profile_column(name, cells, table.descriptions.get(name, ""))
        for name, cells in zip(table.cells.column_names, table.cells.columns, strict=True)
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
    values, counts = _distinct(cells)
    commonest = _commonest(values, counts, MAX_CATEGORIES)
    present = {value: count for value, count in commonest.items() if not is_missing(value)}
    numbers, weights = _numbers(values, counts, present)
    filled = pc.sum(counts).as_py() or 0
    missing = sum(commonest.values()) - sum(present.values())
    numeric = bool(weights.sum() > (filled - missing) / 2)
    kind, categorical = judge(name, present, len(values), numeric) if filled else ("empty", False)
    kind = kind if _has_values(commonest) else "empty"
    minimum, median, maximum = _summary(numbers, weights) if kind == "number" and len(numbers) else (None, None, None)
    return ColumnProfile(
        name=name,
        description=description,
        kind=kind,
        categorical=categorical,
        rows=len(cells),
        empty=len(cells) - filled,
        distinct=len(values),
        counts=commonest,
        minimum=minimum,
        median=median,
        maximum=maximum,
    )


def value_counts(cells: pa.ChunkedArray) -> dict[str, int]:
    """Every distinct non-empty value with its count: commonest first, ties in order of appearance."""
    return _commonest(*_distinct(cells), None)


def _distinct(cells: pa.ChunkedArray) -> tuple[pa.Array, pa.Array]:
    values, counts = pc.value_counts(cells).flatten()
    values = values.cast(pa.string()) if pa.types.is_dictionary(values.type) else values
    filled = pc.binary_length(values).cast(pa.bool_())
    return values.filter(filled), counts.filter(filled)


def _commonest(values: pa.Array, counts: pa.Array, limit: int | None) -> dict[str, int]:
    order = pc.array_sort_indices(counts, order="descending")[:limit]
    return dict(zip(values.take(order).to_pylist(), counts.take(order).to_pylist(), strict=True))


def _numbers(values: pa.Array, counts: pa.Array, commonest: dict[str, int]) -> tuple[np.ndarray, np.ndarray]:
    """The distinct numbers and their counts. A column whose commonest values hold no number is not searched."""
    if not any(value.strip().lstrip("+-.")[:1].isdigit() for value in commonest):
        return np.empty(0), np.empty(0)
    trimmed = pc.utf8_trim_whitespace(values)
    found = pc.match_substring_regex(trimmed, NUMBER)
    numbers = np.from_dlpack(trimmed.filter(found).cast(pa.float64()))
    finite = np.isfinite(numbers)
    return numbers[finite], np.from_dlpack(counts.filter(found))[finite]


def _summary(numbers: np.ndarray, weights: np.ndarray) -> tuple[float, float, float]:
    return float(numbers.min()), _median(numbers, weights), float(numbers.max())


def _median(numbers: np.ndarray, weights: np.ndarray) -> float:
    order = np.argsort(numbers)
    ranks = np.cumsum(weights[order])
    return float(numbers[order[np.searchsorted(ranks, [(ranks[-1] - 1) // 2, ranks[-1] // 2], "right")]].mean())
