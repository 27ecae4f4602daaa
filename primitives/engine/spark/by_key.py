"""The steps that need all rows. Spark brings together those that belong together, and puts them back in order."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as f

from harmolog.primitives.engine.rows import MERGED, NO_ROW, Stack, key_texts
from harmolog.primitives.engine.spark.streams import Pass, Recipe, Stream
from harmolog.primitives.engine.spark.tasks import Batches, Kept
from harmolog.primitives.engine.steps.grouping import GroupingStep
from harmolog.primitives.engine.steps.join import Census, Join, Repeats
from harmolog.primitives.engine.steps.step import in_order
from harmolog.primitives.tables.buffers import from_numpy, to_numpy
from harmolog.primitives.tables.parts import MOST_PART_ROWS, in_whole_groups

Key = Callable[[Pass, Stack], Sequence[pa.ChunkedArray]]
_PIECE_BITS = 36
_LEAST_PIECE_ROWS = 50_000


@dataclass(frozen=True)
class _Side:
    """Stacks as a DataFrame: `row`, `key`, which is null where it has a blank, and their columns and origins.

    Each name starts with the side's letter.
    """

    letter: str
    empty: Stack
    doubts: Sequence[str]
    """Which steps mark a batch depends on its cells, so the marks travel by their doubt."""

    @classmethod
    def of(cls, letter: str, stream: Stream, index: int, run: Pass) -> "_Side":
        order = [at for at, _ in in_order(run.steps)]
        doubts = {doubt.name for at in order[: order.index(index)] for doubt in run.steps[at].doubts(run.layout)}
        return cls(letter, replace(stream.empty.unmarked(), groups={}), sorted(doubts & run.layout.watched))

    def table(self, stack: Stack, key: Sequence[pa.ChunkedArray], first: int) -> pa.Table:
        numbers = [*(stack.origins[name] for name in self.empty.origins), *map(stack.marks, self.doubts)]
        own = [*(stack.columns[name] for name in self.empty.columns), *map(from_numpy, numbers)]
        return pa.table([from_numpy(np.arange(first, first + stack.rows)), key_texts(key), *own], self.schema.names)

    @property
    def schema(self) -> pa.Schema:
        types = [pa.string()] * len(self.empty.columns) + [pa.int32()] * (len(self.empty.origins) + len(self.doubts))
        fields = [("row", pa.int64()), ("key", pa.string()), *enumerate(types)]
        return pa.schema([(f"{self.letter}{name}", type) for name, type in fields])

    def stack(self, part: pa.Table) -> Stack:
        """Nulls are a row that has no partner on this side."""
        own = (part[f"{self.letter}{at}"] for at in count())
        columns = {name: next(own).cast(pa.string()).fill_null("") for name in self.empty.columns}
        numbers = (to_numpy(column.fill_null(NO_ROW)) for column in own)
        stack = Stack(self.empty.datasets, columns, {name: next(numbers) for name in self.empty.origins})
        for doubt in self.doubts:
            # No step has such an index, and the sides of a join must not share one.
            stack = stack.marking(doubt, -ord(self.letter), next(numbers))
        return stack

    def load(self, stream: Stream, key: Key, run: Pass, kept: Kept) -> DataFrame:
        frame, found = kept.make(stream.frame, partial(self._keyed, stream.recipe, key), self.schema)
        for tallies in found.values():
            run.add(tallies)
        return frame

    def _keyed(self, recipe: Recipe, key: Key, piece: int, batches: Batches) -> Iterator[Any]:
        (run, stacks), first = recipe.start(piece, batches), piece << _PIECE_BITS
        for stack in stacks:
            yield self.table(stack, key(run, stack), first)
            first += stack.rows
        yield run.found()


def in_groups(step: GroupingStep, index: int, stream: Stream, run: Pass, kept: Kept) -> Stream:
    """Each group is at the place of its first row, and whole in one batch."""
    if _is_merged(stream.empty):
        return stream.then(index, run)
    side = _Side.of("a", stream, index, run)
    rows = side.load(stream, lambda own, stack: step.key(index, stack, own.layout), run, kept)
    place = f.min("arow").over(Window.partitionBy("akey", f.when(f.isnull("akey"), f.col("arow"))))
    if _is_merged(run.after(index, stream.empty)) and _is_grouped_again(index, stream, run):
        # Merged rows hold on to those that they are made of, and so cannot travel: all of them are one batch.
        place = f.lit(0).cast("long")
    placed = rows.withColumn("place", place).drop("akey")
    frame = kept.keep(_in_ranges(placed, rows.count(), "place").sortWithinPartitions("place", "arow"))
    recipe = replace(stream.recipe, open=lambda _, batches: map(side.stack, whole_groups(batches, "place")), steps=())
    return Stream(frame, recipe, stream.empty).then(index, run)


def _in_ranges(frame: DataFrame, rows: int, *order: Any) -> DataFrame:
    """Spark does not merge the small pieces of a DataFrame that is kept, and each would cost a task in every pass."""
    most = int(frame.sparkSession.conf.get("spark.sql.shuffle.partitions"))
    return frame.repartitionByRange(min(most, max(2, -(-rows // _LEAST_PIECE_ROWS))), *order)


def _is_merged(stack: Stack) -> bool:
    return any(origin.startswith(MERGED) for origin in stack.groups)


def _is_grouped_again(index: int, stream: Stream, run: Pass) -> bool:
    own = [at for at, s in in_order(run.steps) if isinstance(s, GroupingStep) and s.dataset in stream.empty.datasets]
    return own[-1] != index


def whole_groups(batches: Batches, key: str) -> Iterator[pa.Table]:
    return (part for part in in_whole_groups(_parts(batches), key) if part.num_rows)


def _parts(batches: Batches) -> Iterator[pa.Table]:
    return (pa.Table.from_batches([batch]) for batch in batches)


def joined(step: Join, index: int, streams: Sequence[Stream], run: Pass, kept: Kept) -> Stream | None:
    """None where the join is refused."""
    a, b = sides = [_Side.of(letter, stream, index, run) for letter, stream in zip("ab", streams, strict=True)]
    left, right = frames = [
        side.load(streams[at], partial(_join_key, step, at), run, kept) for at, side in enumerate(sides)
    ]
    census, tally = _census(step, sides, frames), run.findings.tallies[index]
    samples = [side.empty if census.pairs else _head(side, frames[at]) for at, side in enumerate(sides)]
    if not step.admits(census, samples, tally):
        return None
    order = f.asc_nulls_last("arow"), f.asc("brow")
    pairs = left.join(right, f.col("akey") == f.col("bkey"), step.kind).drop("akey", "bkey")
    rows = census.pairs + sum(census.unmatched) - tally.counts["dropped"]
    frame = kept.keep(_in_ranges(pairs, rows, *order).sortWithinPartitions(*order))
    tally.add(rows_before=census.rows[0], rows_after=rows)
    recipe = replace(streams[0].recipe, open=partial(_beside, step, a, b), steps=())
    nothing = np.zeros(0, np.bool_)
    return Stream(frame, recipe, step.beside(a.empty, b.empty, nothing, nothing))


def _join_key(step: Join, side: int, run: Pass, stack: Stack) -> list[pa.ChunkedArray]:
    return step.key(side, stack)


def _beside(step: Join, a: _Side, b: _Side, piece: int, batches: Batches) -> Iterator[Stack]:
    for part in _parts(batches):
        yield step.beside(a.stack(part), b.stack(part), *(to_numpy(part[row].is_null()) for row in ("arow", "brow")))


def _head(side: _Side, rows: DataFrame, most: int = MOST_PART_ROWS) -> Stack:
    return side.stack(rows.orderBy(f"{side.letter}row").limit(most).toArrow())


def _census(step: Join, sides: Sequence[_Side], frames: Sequence[DataFrame]) -> Census:
    a, b = (
        rows.groupBy(f"{x}key").agg(f.count("*").alias(f"{x}n"), f.min(f"{x}row").alias(f"{x}first"))
        for x, rows in zip("ab", frames, strict=True)
    )
    sums = ["sum(an * bn) AS pairs"]
    for x, other in ("ab", "ba"):
        repeated = f"FILTER (WHERE {x}n > 1 AND {x}key IS NOT NULL)"
        sums += [f"sum({x}n) AS {x}rows", f"sum({x}n) FILTER (WHERE {other}n IS NULL) AS {x}alone"]
        sums += [f"count(*) {repeated} AS {x}repeats", f"min_by({x}key, {x}first) {repeated} AS {x}example"]
    row = a.join(b, f.col("akey") == f.col("bkey"), "outer").selectExpr(*sums).first()
    found = {name: value or 0 for name, value in row.asDict().items()}
    left, right = (
        Repeats(found[f"{x}repeats"], _head(side, rows.where(f.col(f"{x}key") == found[f"{x}example"]), 2))
        if found[f"{x}repeats"] and declared == "one"
        else None
        for x, side, rows, declared in zip("ab", sides, frames, step.cardinality.split("-to-"), strict=True)
    )
    return Census((found["arows"], found["brows"]), (found["aalone"], found["balone"]), found["pairs"], (left, right))
