"""Rows on their way through a spec, with the source row behind each, and their distinct combinations of cells."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.errors import UnknownName
from harmolog.primitives.tables.buffers import from_numpy, text_scalar, to_numpy

Indices = npt.NDArray[np.integer]
Mask = npt.NDArray[np.bool_]
NO_ROW = -1
MERGED = "/merge/"
"""How the name starts of an origin that says which mapped rows a row is made of."""
_MARK = "\0"


@dataclass(frozen=True)
class Stack:
    """One dataset, or several that are joined. Stacks that no join connects stand one under another in the output."""

    datasets: tuple[str, ...]
    columns: dict[ColumnName, pa.ChunkedArray]
    origins: dict[str, Indices]
    """For each dataset, each row's source row, or NO_ROW. A step may add what it needs to trace a row."""
    groups: "dict[str, Members]" = field(default_factory=dict)
    """Where rows are made of several: by the origin that numbers their groups, the rows that went in."""

    @classmethod
    def of(cls, dataset: str, cells: pa.Table, first_row: int = 0) -> "Stack":
        columns = {ColumnName(dataset=dataset, column=name): cells[name] for name in cells.column_names}
        return cls((dataset,), columns, {dataset: np.arange(first_row, first_row + cells.num_rows, dtype=np.int32)})

    @property
    def rows(self) -> int:
        return len(self.origins[self.datasets[0]])

    def texts(self, name: ColumnName) -> pa.Array:
        return self.columns[name].cast(pa.string()).combine_chunks()

    def table(self, dataset: str) -> pa.Table:
        return pa.table({name.column: cells for name, cells in self.columns.items() if name.dataset == dataset})

    def adding(self, name: ColumnName, cells: pa.Array) -> "Stack":
        return replace(self, columns=self.columns | {name: pa.chunked_array([cells])})

    def take(self, rows: Indices) -> "Stack":
        """These rows, in this order. NO_ROW gives a row of empty cells."""
        picks = pa.array(rows, mask=rows == NO_ROW)
        columns = {name: column.take(picks).fill_null("") for name, column in self.columns.items()}
        # NO_ROW is -1, which picks the mark appended here.
        origins = {name: np.append(origin, np.int32(NO_ROW))[rows] for name, origin in self.origins.items()}
        return replace(self, columns=columns, origins=origins)

    def grouped(self, origin: str, groups: "Combinations") -> "Stack":
        """A row with no cells for each group. It stands at its first source row, and has the marks of all."""
        origins: dict[str, Indices] = {origin: np.arange(groups.count, dtype=np.int32)}
        for name, rows in self.origins.items():
            if name in self.datasets or _MARK in name:
                origins[name] = np.full(groups.count, NO_ROW, np.int32)
                # Unsigned, NO_ROW is the greatest.
                pick, view = (np.maximum, np.int32) if _MARK in name else (np.minimum, np.uint32)
                pick.at(origins[name].view(view), groups.codes, rows.astype(view))
        return Stack(self.datasets, {}, origins, {origin: Members(self.unmarked(), groups)})

    def where(self, name: ColumnName, test: Callable[[pa.ChunkedArray], Mask]) -> Mask:
        """The rows whose cell passes the test, or that were merged from one whose cell does."""
        for origin, members in self.groups.items():
            if origin.startswith(MERGED):
                return members.groups.any(members.stack.where(name, test))[self.origins[origin]]
        return test(self.columns[name].cast(pa.string())) if name in self.columns else np.zeros(self.rows, np.bool_)

    def marking(self, doubt: str, step: int, marks: Indices) -> "Stack":
        """With a step's mark on each row, which is NO_ROW or else a digest of what it doubts there."""
        return replace(self, origins=self.origins | {f"{_MARK}{step}{_MARK}{doubt}": marks})

    def marks(self, doubt: str) -> Indices:
        own = [marks for name, marks in self.origins.items() if name.endswith(f"{_MARK}{doubt}")]
        found: Indices = np.maximum.reduce([np.full(self.rows, NO_ROW, np.int32), *own])
        return found

    def unmarked(self) -> "Stack":
        return replace(self, origins={name: rows for name, rows in self.origins.items() if _MARK not in name})

    def place(self, dataset: str, row: int) -> str:
        """Where a person finds this row: its number among the data rows of a source."""
        source = next(name for name in (dataset, *self.datasets) if self.origins[name][row] != NO_ROW)
        return f"row {self.origins[source][row] + 1}" + ("" if source == dataset else f" of {source}")


@dataclass(frozen=True)
class Members:
    stack: Stack
    groups: "Combinations"


def origins_of(datasets: Sequence[str], stacks: Sequence[Stack]) -> pa.Table:
    """A list of source rows for each dataset, and then a number for each origin that a step added.

    For a step that makes one row of several, that is a list of their origins.
    """
    names = dict.fromkeys([*datasets, *(name for stack in stacks for name in stack.origins)])
    rows = {
        name: np.concatenate([stack.origins.get(name, np.full(stack.rows, NO_ROW, np.int32)) for stack in stacks])
        for name in names
    }
    columns = {name: _as_sets(r) if name in datasets else pa.array(r, mask=r == NO_ROW) for name, r in rows.items()}
    nested = [dict(pair for origin in stack.groups for pair in _of_members(stack, origin).items()) for stack in stacks]
    starts = np.cumsum([0, *(stack.rows for stack in stacks)])
    for name, type in {name: lists.type for own in nested for name, lists in own.items()}.items():
        plain = columns[name] if name in datasets else pa.nulls(starts[-1], type)
        columns[name] = pa.concat_arrays(
            [own.get(name, plain[a:b]) for own, (a, b) in zip(nested, pairwise(starts), strict=True)]
        )
    return pa.Table.from_arrays(list(columns.values()), names=list(columns))


def _of_members(stack: Stack, origin: str) -> dict[str, pa.Array]:
    members, groups = stack.groups[origin].stack, stack.groups[origin].groups
    # A join may have left a row with no group, and NO_ROW picks the empty one that is added here.
    count = groups.count + 1
    picks, each = from_numpy(stack.origins[origin] % count), origins_of(members.datasets, [members])
    structs = pa.StructArray.from_arrays([column.combine_chunks() for column in each.columns], each.column_names)
    order = from_numpy(np.argsort(groups.codes, kind="stable"))
    found = {origin: pa.ListArray.from_arrays(offsets_of(groups.codes, count), structs.take(order))}
    for dataset in members.datasets:
        lists = structs.field(dataset)
        owners = groups.codes[to_numpy(pc.list_parent_indices(lists))].astype(np.int64)
        pairs = np.sort(owners << 32 | to_numpy(lists.flatten()))
        pairs = pairs[np.diff(pairs, prepend=-1) != 0]
        found[dataset] = pa.ListArray.from_arrays(offsets_of(pairs >> 32, count), from_numpy(pairs.astype(np.int32)))
    return {name: lists.take(picks) for name, lists in found.items()}


def offsets_of(owners: Indices, count: int) -> pa.Array:
    """Where the list of each owner starts, once the items are sorted by their owners."""
    return from_numpy(np.append(0, np.cumsum(np.bincount(owners, minlength=count))).astype(np.int32))


def places_in_runs(lengths: Indices) -> Indices:
    """0, 1, 0, 0, 1, 2 for runs of 2, 1 and 3."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)


def rows_from(origins: pa.Table, dataset: str, row: int) -> list[int]:
    """The output rows that came from this source row. All rows count from 0."""
    if dataset not in origins.column_names:
        raise UnknownName("dataset", dataset, origins.column_names)
    sets = origins[dataset].combine_chunks()
    found: list[int] = pc.list_parent_indices(sets).filter(pc.equal(pc.list_flatten(sets), row)).to_pylist()
    return found


def _as_sets(rows: Indices) -> pa.ListArray:
    present = rows != NO_ROW
    offsets = np.append(0, np.cumsum(present)).astype(np.int32)
    return pa.ListArray.from_arrays(from_numpy(offsets), from_numpy(rows[present]))


@dataclass(frozen=True)
class Combinations:
    codes: Indices
    """For each row, the number of its combination. They are numbered in the order in which they first occur."""
    count: int

    def first_rows(self) -> Indices:
        return np.flatnonzero(np.diff(np.maximum.accumulate(self.codes), prepend=-1))

    def sizes(self) -> Indices:
        return np.bincount(self.codes, minlength=self.count)

    def any(self, rows: Mask) -> Mask:
        """The combinations that one of these rows has."""
        found: Mask = np.bincount(self.codes[rows], minlength=self.count) > 0
        return found


def combinations(columns: Sequence[pa.ChunkedArray], rows: int) -> Combinations:
    found = Combinations(np.zeros(rows, np.int64), min(rows, 1))
    for position, column in enumerate(columns):
        codes, values = encode(column)
        if position:
            codes, values = encode(pa.chunked_array([from_numpy(found.codes.astype(np.int64) * len(values) + codes)]))
        found = Combinations(codes, len(values))
    return found


def encode(column: pa.ChunkedArray) -> tuple[Indices, pa.Array]:
    """Each cell's position among the column's distinct values, and those values."""
    chunks = pc.dictionary_encode(column).chunks
    if not chunks:
        return np.zeros(0, np.int32), pa.nulls(0, column.type)
    return np.concatenate([to_numpy(chunk.indices) for chunk in chunks]), chunks[-1].dictionary


def filled(column: pa.Array | pa.ChunkedArray) -> Mask:
    return to_numpy(pc.not_equal(column, text_scalar("")))


def has_key(key: Sequence[pa.Array | pa.ChunkedArray]) -> Mask:
    """A row with a blank among the cells of its key belongs with no other."""
    found: Mask = np.logical_and.reduce([filled(pc.utf8_trim_whitespace(cells)) for cells in key])
    return found


def key_texts(key: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    """Each row's key as one text, or null where it has none."""
    return pc.if_else(from_numpy(has_key(key)), pc.binary_join_element_wise(*key, text_scalar("\0")), None)
