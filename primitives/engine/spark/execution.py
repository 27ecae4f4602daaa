"""A spec's passes over sources in pieces. The last makes the output, and those before learn what its checks need."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial as bound
from functools import reduce
from itertools import combinations
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa
from pyspark.sql import DataFrame

from harmolog.primitives.engine.findings import Tally
from harmolog.primitives.engine.local.checking import Checking, Mapped
from harmolog.primitives.engine.local.execution import overlap_note
from harmolog.primitives.engine.sheet import Sheet
from harmolog.primitives.engine.spark import by_key
from harmolog.primitives.engine.spark.all_rows import Comparisons, Known
from harmolog.primitives.engine.spark.sources import Source
from harmolog.primitives.engine.spark.streams import Pass, Recipe, Stream, stream_of
from harmolog.primitives.engine.spark.tasks import Batches, Kept, ask
from harmolog.primitives.engine.spec import Spec
from harmolog.primitives.engine.steps.grouping import GroupingStep
from harmolog.primitives.engine.steps.join import Join
from harmolog.primitives.engine.steps.step import RowStep, in_order
from harmolog.primitives.errors import InputError

T = TypeVar("T")
_PIECE_BITS = 32


class _PieceChecking(Checking):
    """Spark brings the pieces' cells together, so none are set aside here."""

    def learn(self, sheet: Sheet) -> None:
        self.sheet = sheet


class _Sums(NamedTuple):
    tallies: list[Tally]
    checked: int
    rows: int
    waiting: Counter[str]


@dataclass(frozen=True)
class _Mapping:
    """The tasks of one stack."""

    recipe: Recipe
    first_piece: int
    known: Sequence[Known] = ()
    alike: Mapping[int, Mapping[int, Counter[str]]] = field(default_factory=dict)
    """By piece and check, the failing rows of earlier pieces that are like some of its own. Answers count on."""
    together: Mapping[int, str | None] = field(default_factory=dict)

    def _start(self, piece: int, batches: Batches) -> tuple[Pass, _PieceChecking, Iterator[Mapped]]:
        (run, stacks), number = self.recipe.start(piece, batches), self.first_piece + piece
        known: list[Any] = [each.of(number) for each in self.known]
        run.checking = checking = _PieceChecking(run.steps, run.layout, run.findings.tallies, known)
        checking.assume({index: self.together.get(index) for index in checking.checks})
        for index, seen in self.alike.get(number, {}).items():
            run.findings.tallies[index].alike.update(seen)
        return run, checking, map(run.checked, stacks)

    def compared(self, comparisons: Comparisons, piece: int, batches: Batches) -> Iterator[pa.Table | int]:
        (_, checking, parts), rows = self._start(piece, batches), 0
        for _ in parts:
            yield comparisons.table(sheet := checking.sheet, self.first_piece + piece, rows)
            rows += sheet.rows
        yield rows

    def failing(self, checks: Sequence[int], piece: int, batches: Batches) -> dict[int, Tally]:
        run, _, parts = self._start(piece, batches)
        deque(parts, maxlen=0)
        return {index: replace(run.findings.tallies[index], unanswered=[]) for index in checks}

    def made(self, piece: int, batches: Batches, sums: list[_Sums]) -> Batches:
        """After a fault the reading goes on, so that the refusal lists them all."""
        run, checking, parts = self._start(piece, batches)
        yield from (batch for batch in map(run.batch, parts) if not run.findings.refused)
        if any(known.rows.get(self.first_piece + piece) != checking.rows for known in self.known):
            raise InputError("The rows changed between two passes, so their checks do not hold. Try again.")
        sums.append(_Sums(run.found(), checking.rows, run.rows, run.waiting))

    def taken(self, take: Callable[[Batches], T], piece: int, batches: Batches) -> tuple[T, _Sums]:
        sums: list[_Sums] = []
        return take(self.made(piece, batches, sums)), sums[0]

    def tables(self, piece: int, batches: Batches) -> Iterator[pa.Table | _Sums]:
        sums: list[_Sums] = []
        yield from (pa.Table.from_batches([batch]) for batch in self.made(piece, batches, sums))
        yield sums[0]

    def texts(self, attributes: Sequence[str], piece: int, batches: Batches) -> Iterator[pa.Table]:
        for mapped in self._start(piece, batches)[2]:
            yield pa.table({name: mapped.cells[name].coded() for name in attributes})


class SparkExecution(Pass):
    """Shapes the sources and learns what the checks need. Then take the output once, with `take` or `frame`."""

    def __init__(self, spec: Spec, sources: Mapping[str, Source], kept: Kept, *, partial: bool) -> None:
        super().__init__(spec, partial=partial)
        self._kept = kept
        self._streams = [stream_of(name, sources[name], self) for name in self.layout.datasets]
        for index, _ in in_order(self.steps):
            self._shape(index)
        self._mappings = [_Mapping(stream.recipe, at << _PIECE_BITS) for at, stream in enumerate(self._streams)]
        self._overlapping: list[str] = []
        if not self.findings.refused:
            self._learn()
            self._overlapping = list(self._find_overlaps())

    def take(self, take: Callable[[Batches], T]) -> list[T]:
        """What `take` gives for each piece, in order. It runs on a worker, perhaps twice, and must read to the end."""
        found = [each for frame, stack in self._each() for each in ask(frame, bound(stack.taken, take)).values()]
        self._finish([sums for _, sums in found])
        return [taken for taken, _ in found]

    def frame(self) -> DataFrame:
        """It lasts as long as what is kept."""
        schema = _texts(len(self.schema))
        made = [self._kept.make(frame, stack.tables, schema) for frame, stack in self._each()]
        self._finish([sums for _, found in made for sums in found.values()])
        return _stacked([frame for frame, _ in made]).toDF(*self.layout.columns)

    def _each(self) -> list[tuple[DataFrame, _Mapping]]:
        return [(stream.frame, stack) for stream, stack in zip(self._streams, self._mappings, strict=True)]

    def _shape(self, index: int) -> None:
        step, streams = self.steps[index], self._streams
        if not (isinstance(step, RowStep) and step.needs_all_rows):
            self._streams = [stream.then(index, self) for stream in streams]
            return
        taken = [stream for name in step.datasets() for stream in streams if name in stream.empty.datasets]
        made = None
        if len(taken) < len(step.datasets()) or not {n for s in taken for n in s.empty.columns} >= {*step.reads()}:
            # An earlier step has refused, or this one does now.
            step.run([stream.empty for stream in taken], self.context(index))
        elif isinstance(step, Join):
            made = by_key.joined(step, index, taken, self, self._kept)
        elif isinstance(step, GroupingStep):
            made = by_key.in_groups(step, index, taken[0], self, self._kept)
        else:
            raise step.fault("Spark cannot bring its rows together. Apply the spec with --engine local.")
        replaced: dict[int, Stream | None] = {id(stream): None if at else made for at, stream in enumerate(taken)}
        self._streams = [kept for stream in streams if (kept := replaced.get(id(stream), stream))]

    def _learn(self) -> None:
        checks = self.checking.checks
        self._compare()
        if answered := [index for index, check in checks.items() if check.answers()]:
            self._count_failing(answered)
        if any(check.empty or check.drop for check in checks.values()):
            self._compare()

    def _compare(self) -> None:
        """Of the cells as they are mapped, and the second time as answers leave them."""
        conditions = [check.condition for check in self.checking.checks.values() if check.compares_rows]
        if not conditions:
            return
        comparisons, frames, rows = (
            Comparisons(list(filter(None, conditions)), self.layout.attributes),
            [],
            dict[int, int](),
        )
        for frame, stack in self._each():
            cells, counts = self._kept.make(frame, bound(stack.compared, comparisons), comparisons.schema)
            rows |= {stack.first_piece + piece: count for piece, count in counts.items()}
            frames.append(cells)
        known = comparisons.learn(_stacked(frames), rows)
        self._mappings = [replace(stack, known=[*stack.known, known]) for stack in self._mappings]

    def _count_failing(self, checks: Sequence[int]) -> None:
        sums, alike = {index: Tally() for index in checks}, {}
        for frame, stack in self._each():
            for piece, found in ask(frame, bound(stack.failing, checks)).items():
                alike[stack.first_piece + piece] = {
                    index: +Counter({text: sums[index].alike[text] for text in own.alike})
                    for index, own in found.items()
                }
                for index, own in found.items():
                    sums[index].add(**own.counts)
                    if not self.checking.checks[index].together(sums[index].counts):
                        sums[index].alike.update(own.alike)
        together = {index: self.checking.checks[index].together(tally.counts) for index, tally in sums.items()}
        self._mappings = [replace(stack, alike=alike, together=together) for stack in self._mappings]

    def _find_overlaps(self) -> Iterator[str]:
        names = [name for name, attribute in self.layout.attributes.items() if attribute.identifier]
        if not names or len(self._streams) < 2 or self.spec.sorts_rows:
            return
        schema = _texts(len(names))
        frames = [self._kept.make(frame, bound(stack.texts, names), schema)[0] for frame, stack in self._each()]
        for name, column in zip(names, schema.names, strict=True):
            values = [frame.select(column).where(f"{column} != ''") for frame in frames]
            for (a, ours), (b, theirs) in combinations(zip(self.layout.stacks, values, strict=True), 2):
                if count := ours.intersect(theirs).count():
                    yield overlap_note(name, a[0], b[0], count)

    def overlaps(self) -> Iterator[str]:
        return iter(self._overlapping)

    def _finish(self, pieces: Sequence[_Sums]) -> None:
        for sums in pieces:
            self.add(sums.tallies)
            self.checking.rows += sums.checked
            self.rows += sums.rows
            self.waiting += sums.waiting
        self.open_cells = self.waiting.total()
        self.findings.refuse()
        self.checking.finish()


def _texts(columns: int) -> pa.Schema:
    """By number, since Spark reads dots and backticks in a name, and tells no case apart."""
    return pa.schema([(f"c{at}", pa.string()) for at in range(columns)])


def _stacked(frames: Sequence[DataFrame]) -> DataFrame:
    return reduce(lambda above, below: above.unionAll(below), frames)
