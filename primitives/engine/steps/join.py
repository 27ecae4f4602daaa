"""Joining two stacks on their keys, once the declared cardinality is found to hold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self, get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from harmolog.primitives.engine.cells import Row, Trace
from harmolog.primitives.engine.findings import StepReport, Tally
from harmolog.primitives.engine.layout import Layout
from harmolog.primitives.engine.names import ColumnName, Names
from harmolog.primitives.engine.rows import NO_ROW, Indices, Mask, Stack, combinations, has_key, places_in_runs
from harmolog.primitives.engine.steps.step import Context, TableStep
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.tables.buffers import from_numpy
from harmolog.primitives.wording import counted, quoted

Cardinality = Literal["one-to-one", "many-to-one", "one-to-many", "many-to-many"]

_SIDE = r"(one|many|1|n|m)"
_CARDINALITY = re.compile(rf"\b{_SIDE}[-_ ]*(?:to|:)[-_ ]*{_SIDE}\b")
_JOIN_KINDS: dict[str, Literal["left", "inner", "outer"]] = {"": "left", "left": "left", "inner": "inner"}
_JOIN_KINDS |= {"outer": "outer", "full": "outer", "full outer": "outer", "left outer": "left"}
_KEPT = {"left": "unmatched rows of the first", "inner": "matched rows", "outer": "all rows"}
# A join explodes when it passes both: more rows than this, and more than so many times the rows that went in.
_MOST_ROWS, _MOST_GROWTH = 100_000, 10


@dataclass(frozen=True)
class Keys:
    """One side's keys, numbered alike on both sides. A blank key is numbered last, and counted as in no row."""

    codes: Indices
    sizes: Indices


@dataclass(frozen=True)
class Repeats:
    keys: int
    example: Stack
    """The first two rows of the first such key."""


@dataclass(frozen=True)
class Census:
    """How the keys of two sides fit. Pairs are of the left and the right."""

    rows: tuple[int, int]
    unmatched: tuple[int, int]
    pairs: int
    repeats: tuple[Repeats | None, Repeats | None]


class Join(TableStep):
    """Puts the rows of `right` beside those of `dataset` that have the same keys. A blank key never joins."""

    step: Literal["join"] = "join"
    right: str
    keys: tuple[str, ...] = Field(min_length=1)
    right_keys: tuple[str, ...] = Field(min_length=1)
    cardinality: Cardinality
    kind: Literal["left", "inner", "outer"] = "left"
    """Which rows without a partner stay: those of `dataset`, none, or all."""

    answer_kind = "join"
    needs_all_rows = True

    @classmethod
    def parse(cls, names: Names, column: str, value: str, target: str) -> Self:
        right, right_text = _right_side(names, value)
        keys = names.several(column)
        right_keys = right.several(right_text) if right_text.strip() else tuple(map(right.own, keys))
        if not keys or len(keys) != len(right_keys):
            raise InputError(
                "A join needs its keys in `column`, and as many on the right: `id + visit`, `labs: pid + day`."
            )
        sides = _CARDINALITY.search(target)
        kind = " ".join(word for word in re.findall(r"\w+", _CARDINALITY.sub("", target)) if word != "join")
        if sides is None or kind not in _JOIN_KINDS:
            raise InputError(
                f"A join's target is one of {', '.join(get_args(Cardinality))}, and then left, inner or outer if "
                f"you wish; not {target!r}."
            )
        words = "-to-".join("one" if side in ("one", "1") else "many" for side in sides.groups())
        cardinality = next(known for known in get_args(Cardinality) if known == words)
        return cls(
            dataset=names.dataset,
            right=right.dataset,
            keys=keys,
            right_keys=right_keys,
            cardinality=cardinality,
            kind=_JOIN_KINDS[kind],
        )

    def sentence(self) -> str:
        keys = (repr(a) if a == b else f"{a!r} = {b!r}" for a, b in zip(self.keys, self.right_keys, strict=False))
        on = " and ".join(keys)
        return f"Join {self.dataset} with {self.right} on {on}, {self.cardinality}, keeping {_KEPT[self.kind]}."

    def datasets(self) -> list[str]:
        return [self.dataset, self.right]

    def reads(self) -> list[ColumnName]:
        return [*self.own(*self.keys), *(ColumnName(dataset=self.right, column=key) for key in self.right_keys)]

    def selects_by(self) -> list[ColumnName]:
        return self.reads()

    def equates(self) -> list[tuple[ColumnName, ColumnName]]:
        return list(zip(self.own(*self.keys), self.reads()[len(self.keys) :], strict=False))

    def made_from(self) -> dict[ColumnName, list[ColumnName]]:
        """In an outer join, a row of one side only gives its keys to the other side."""
        pairs = self.equates() if self.kind == "outer" else []
        return {a: [b] for a, b in pairs} | {b: [a] for a, b in pairs}

    def plan(self, index: int, layout: Layout) -> None:
        super().plan(index, layout)
        left, right = map(layout.stack_of, self.datasets())
        if left is right:
            raise self.fault("They are one dataset, or are joined already.")
        if len(self.keys) != len(self.right_keys):
            raise self.fault("It needs as many keys on the right as on the left.")
        layout.stacks.remove(right)
        left.extend(right)

    def apply(self, stacks: list[Stack], context: Context) -> Stack | None:
        left, right = stacks
        a, b = number_keys(self.key(0, left), self.key(1, right))
        partners, alone = b.sizes[a.codes], np.flatnonzero(a.sizes[b.codes] == 0)
        unmatched, repeats = (int((partners == 0).sum()), len(alone)), (_repeats(left, a), _repeats(right, b))
        census = Census((left.rows, right.rows), unmatched, int(a.sizes @ b.sizes), repeats)
        if not self.admits(census, stacks, context.tally):
            return None
        copies = partners if self.kind == "inner" else np.maximum(partners, 1)
        left_rows = np.repeat(np.arange(left.rows), copies)
        right_rows = _partner_rows(a.codes[left_rows], places_in_runs(copies), b)
        if self.kind == "outer":
            left_rows, right_rows = np.append(left_rows, np.full(len(alone), NO_ROW)), np.append(right_rows, alone)
        return self.beside(left.take(left_rows), right.take(right_rows), left_rows == NO_ROW, right_rows == NO_ROW)

    def key(self, side: int, stack: Stack) -> list[pa.ChunkedArray]:
        """The left side is 0."""
        return [stack.columns[pair[side]] for pair in self.equates()]

    def admits(self, census: Census, samples: Sequence[Stack], tally: Tally) -> bool:
        """Counts the rows that find no partner, or else refuses. `samples` are some rows of each side, or all."""
        if faults := self._faults(census, samples):
            heading = f"Cannot join {self.dataset} with {self.right} {self.cardinality} on {quoted(self.keys)}."
            tally.refusal = " ".join([heading, *faults])
            return False
        left, right = census.unmatched
        dropped = left * (self.kind == "inner") + right * (self.kind != "outer")
        tally.add(unmatched_left=left, unmatched_right=right, dropped=dropped)
        return True

    def beside(self, x: Stack, y: Stack, no_left: Mask, no_right: Mask) -> Stack:
        """The joined rows, from each side's part in them."""
        columns, absent = x.columns | y.columns, {self.dataset: no_left, self.right: no_right}
        columns |= {
            own: pc.if_else(from_numpy(absent[own.dataset]), columns[other], columns[own])
            for own, [other] in self.made_from().items()
        }
        return Stack(x.datasets + y.datasets, columns, x.origins | y.origins, x.groups | y.groups)

    def effect(self, report: StepReport) -> str:
        return (
            f"{super().effect(report)}; unmatched: {counted(report.unmatched_left, 'row')} of {self.dataset} "
            f"and {report.unmatched_right:,} of {self.right}"
        )

    def trace(self, index: int, name: ColumnName, row: Row) -> Trace:
        return row.cell(name if row.has(name.dataset, index) else self.made_from()[name][0], index)

    def _faults(self, census: Census, samples: Sequence[Stack]) -> list[str]:
        (left, right), declared = census.rows, self.cardinality.split("-to-")
        faults = [
            self._repeated(at, found) for at, found in enumerate(census.repeats) if found and declared[at] == "one"
        ]
        if faults:
            faults.append("Add a key that tells such rows apart, filter them, or declare another cardinality.")
        if not census.pairs and left and right:
            why = _why_apart(self.key(0, samples[0]), self.key(1, samples[1]))
            faults.append(f"They share no key, so no row would match. {why}")
        if census.pairs > max(_MOST_ROWS, _MOST_GROWTH * (left + right)):
            faults.append(f"It would make {census.pairs:,} rows out of {left:,} and {right:,}. Use more exact keys.")
        return faults

    def _repeated(self, side: int, repeats: Repeats) -> str:
        dataset, rows = self.datasets()[side], repeats.example
        example = quoted(column[0].as_py() for column in self.key(side, rows))
        return (
            f"Keys repeat in {dataset}: {counted(repeats.keys, 'key')} in more than one row, such as "
            f"{example} in {rows.place(dataset, 0)} and {rows.place(dataset, 1)}."
        )


def _right_side(names: Names, value: str) -> tuple[Names, str]:
    """The dataset and the keys of `labs`, `labs: id` or `labs.id`."""
    cuts = [(value[: mark.start()], value[mark.end() :]) for mark in re.finditer("[:.]", value)]
    for dataset, keys in [(value, ""), *reversed(cuts)]:
        found = names.find_dataset(dataset.strip("[] "))
        if found:
            return names.seen_from(found), keys.strip()
    raise UnknownName("dataset", value.partition(":")[0], names.columns)


def number_keys(left: list[pa.ChunkedArray], right: list[pa.ChunkedArray]) -> tuple[Keys, Keys]:
    both = [pa.chunked_array([*a.chunks, *b.cast(a.type).chunks], a.type) for a, b in zip(left, right, strict=True)]
    found = combinations(both, len(both[0]))
    whole = has_key(both)
    a, b = np.split(np.where(whole, found.codes, found.count), [len(left[0])])
    return _keys(a, found.count), _keys(b, found.count)


def _keys(codes: Indices, blank: int) -> Keys:
    return Keys(codes, np.bincount(codes[codes != blank], minlength=blank + 1))


def _partner_rows(codes: Indices, nth: Indices, right: Keys) -> Indices:
    """For each code, the nth row on the right that has it."""
    by_key = np.append(np.argsort(right.codes, kind="stable"), NO_ROW)
    starts = np.cumsum(right.sizes) - right.sizes
    return by_key[np.where(right.sizes[codes] > 0, starts[codes] + nth, -1)]


def _repeats(stack: Stack, keys: Keys) -> Repeats | None:
    if not (count := int((keys.sizes > 1).sum())):
        return None
    first = np.argmax(keys.sizes[keys.codes] > 1)
    return Repeats(count, stack.take(np.flatnonzero(keys.codes == keys.codes[first])[:2]))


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
