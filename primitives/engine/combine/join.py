"""Joining two stacks on their keys, once the declared cardinality is found to hold."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.combine.combinations import Indices, combinations, filled
from harmolog.primitives.engine.combine.stack import NO_ROW, Stack
from harmolog.primitives.engine.spec.sentences import quoted
from harmolog.primitives.engine.spec.steps import ColumnName, Join, columns_read
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.buffers import from_numpy
from harmolog.primitives.wording import counted

# A join explodes when it passes both: more rows than this, and more than so many times the rows that went in.
_MOST_ROWS, _MOST_GROWTH = 100_000, 10


@dataclass(frozen=True)
class Joined:
    stack: Stack
    unmatched_left: int
    unmatched_right: int


@dataclass(frozen=True)
class Keys:
    """One side's keys, numbered alike on both sides. A blank key is numbered last, and counted as in no row."""

    codes: Indices
    sizes: Indices


def number_keys(left: list[pa.ChunkedArray], right: list[pa.ChunkedArray]) -> tuple[Keys, Keys]:
    both = [pa.chunked_array([*a.chunks, *b.cast(a.type).chunks], a.type) for a, b in zip(left, right, strict=True)]
    found = combinations(both, len(both[0]))
    whole = np.logical_and.reduce([filled(pc.utf8_trim_whitespace(column)) for column in both])
    a, b = np.split(np.where(whole, found.codes, found.count), [len(left[0])])
    return _keys(a, found.count), _keys(b, found.count)


def join(step: Join, left: Stack, right: Stack) -> Joined:
    a, b = number_keys(*_key_columns(step, left, right))
    _check(step, left, right, a, b)
    partners = b.sizes[a.codes]
    copies = partners if step.kind == "inner" else np.maximum(partners, 1)
    left_rows = np.repeat(np.arange(left.rows), copies)
    right_rows = _partner_rows(a.codes[left_rows], _places_in_runs(copies), b)
    alone = np.flatnonzero(a.sizes[b.codes] == 0)
    if step.kind == "outer":
        left_rows, right_rows = np.append(left_rows, np.full(len(alone), NO_ROW)), np.append(right_rows, alone)
    x, y = left.take(left_rows), right.take(right_rows)
    columns = x.columns | y.columns
    for own, other in carried_keys(step).items():
        name, rows = (own.dataset, own.column), left_rows if own.dataset == step.dataset else right_rows
        partner = (y if own.dataset == step.dataset else x).columns[other.dataset, other.column]
        columns[name] = pc.if_else(from_numpy(rows == NO_ROW), partner, columns[name])
    stack = Stack(x.datasets + y.datasets, columns, x.origins | y.origins)
    return Joined(stack, int((partners == 0).sum()), len(alone))


def carried_keys(step: Join) -> dict[ColumnName, ColumnName]:
    """In an outer join, a row of one side only gives its keys to the other side. For each key, the one it takes."""
    if step.kind != "outer":
        return {}
    keys = columns_read(step)
    left, right = keys[: len(step.keys)], keys[len(step.keys) :]
    return dict(zip([*left, *right], [*right, *left], strict=True))


def _keys(codes: Indices, blank: int) -> Keys:
    return Keys(codes, np.bincount(codes[codes != blank], minlength=blank + 1))


def _key_columns(step: Join, left: Stack, right: Stack) -> tuple[list[pa.ChunkedArray], list[pa.ChunkedArray]]:
    return (
        [left.columns[step.dataset, key] for key in step.keys],
        [right.columns[step.right, key] for key in step.right_keys],
    )


def _places_in_runs(lengths: Indices) -> Indices:
    """0, 1, 0, 0, 1, 2 for runs of 2, 1 and 3."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)


def _partner_rows(codes: Indices, nth: Indices, right: Keys) -> Indices:
    """For each code, the nth row on the right that has it."""
    by_key = np.append(np.argsort(right.codes, kind="stable"), NO_ROW)
    starts = np.cumsum(right.sizes) - right.sizes
    return by_key[np.where(right.sizes[codes] > 0, starts[codes] + nth, -1)]


def _check(step: Join, left: Stack, right: Stack, a: Keys, b: Keys) -> None:
    pairs = int(a.sizes @ b.sizes)
    faults = []
    if step.cardinality.startswith("one") and a.sizes.max() > 1:
        faults.append(_repeats(step.dataset, step.keys, left, a))
    if step.cardinality.endswith("one") and b.sizes.max() > 1:
        faults.append(_repeats(step.right, step.right_keys, right, b))
    if faults:
        faults.append("Add a key that tells such rows apart, filter them, or declare another cardinality.")
    if not pairs and left.rows and right.rows:
        faults.append(f"They share no key, so no row would match. {_why_apart(*_key_columns(step, left, right))}")
    if pairs > max(_MOST_ROWS, _MOST_GROWTH * (left.rows + right.rows)):
        faults.append(f"It would make {pairs:,} rows out of {left.rows:,} and {right.rows:,}. Use more exact keys.")
    if faults:
        heading = f"Cannot join {step.dataset} with {step.right} {step.cardinality} on {quoted(step.keys)}."
        raise InputError(" ".join([heading, *faults]))


def _repeats(dataset: str, columns: tuple[str, ...], stack: Stack, keys: Keys) -> str:
    first = int(np.argmax(keys.sizes[keys.codes] > 1))
    second = int(np.flatnonzero(keys.codes == keys.codes[first])[1])
    example = quoted(stack.columns[dataset, column][first].as_py() for column in columns)
    return (
        f"Keys repeat in {dataset}: {counted(int((keys.sizes > 1).sum()), 'key')} in more than one row, such as "
        f"{example} in {stack.place(dataset, first)} and {stack.place(dataset, second)}."
    )


def _why_apart(left: list[pa.ChunkedArray], right: list[pa.ChunkedArray]) -> str:
    a, b = number_keys(list(map(_loosened, left)), list(map(_loosened, right)))
    if a.sizes @ b.sizes:
        return (
            "Some differ only in letter case, space, leading zeros or a trailing .0: "
            "make a common key with a transform such as upper(trim(id)) or number(id)."
        )
    return "If they hold different people, leave out the join, and their rows are stacked."


def _loosened(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.replace_substring_regex(pc.utf8_lower(pc.utf8_trim_whitespace(column)), r"^0+|\.0+$", "")
