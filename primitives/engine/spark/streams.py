"""A stack's rows in pieces, with the steps that each task has yet to run on them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate

import pyarrow as pa
from pyspark.sql import DataFrame

from harmolog.primitives.engine.findings import Tally
from harmolog.primitives.engine.local.checking import Mapped
from harmolog.primitives.engine.local.execution import Execution
from harmolog.primitives.engine.rows import Stack
from harmolog.primitives.engine.spark.sources import ReadPiece, Source
from harmolog.primitives.engine.spark.tasks import Batches
from harmolog.primitives.engine.spec import Spec
from harmolog.primitives.engine.steps.step import Context, RowStep
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.parts import coded

_MOST_ROWS = 2**31 - 1

Open = Callable[[int, Batches], Iterator[Stack]]


class Pass(Execution):
    """A task's pass over its piece, or the driver's sum of them."""

    def context(self, index: int) -> Context:
        return Context(index, self.layout, self.findings.tallies[index])

    def after(self, index: int, stack: Stack) -> Stack:
        [made] = self.steps[index].run([stack], self.context(index))
        return made

    def checked(self, stack: Stack) -> Mapped:
        [mapped] = self.checking.run([self.with_cells(stack)])
        return mapped

    def found(self) -> list[Tally]:
        """What the driver needs. No answer is given here, so a few fingerprints stand for all."""
        return [replace(t, unanswered=t.unanswered[:1], alike=type(t.alike)()) for t in self.findings.tallies]

    def add(self, tallies: Sequence[Tally]) -> None:
        """Give it the pieces in order, so that examples are the first rows."""
        for ours, theirs in zip(self.findings.tallies, tallies, strict=True):
            ours.absorb(theirs)


@dataclass(frozen=True)
class Recipe:
    """How a task comes by its rows. Unlike a DataFrame, it can be sent to one."""

    spec: Spec
    partial: bool
    open: Open
    steps: tuple[int, ...] = ()

    def start(self, piece: int, batches: Batches) -> tuple[Pass, Iterator[Stack]]:
        run, stacks = Pass(self.spec, partial=self.partial), self.open(piece, batches)
        for index in self.steps:
            stacks = map(partial(run.after, index), stacks)
        return run, stacks


@dataclass(frozen=True)
class Stream:
    frame: DataFrame
    """Its pieces, and the rows in each, are in the order that the local engine gives."""
    recipe: Recipe
    empty: Stack
    """What the steps make of no rows, which shows the columns and origins."""

    def then(self, index: int, run: Pass) -> "Stream":
        recipe = replace(self.recipe, steps=(*self.recipe.steps, index))
        return Stream(self.frame, recipe, run.after(index, self.empty))


def stream_of(dataset: str, source: Source, run: Pass) -> Stream:
    if sum(source.rows.values()) > _MOST_ROWS:
        raise InputError(f"{source.name} has more than the limit of {_MOST_ROWS:,} rows. Take it in parts.")
    columns = run.check_columns(dataset, source.columns, source.name)
    firsts = dict(zip(source.rows, accumulate(source.rows.values(), initial=0), strict=False))
    plain = any(isinstance(step, RowStep) for step in run.steps)
    recipe = Recipe(run.spec, run.findings.partial, partial(_stacks, dataset, source.read, columns, firsts, plain))
    return Stream(source.frame, recipe, Stack.of(dataset, pa.schema([(c, pa.string()) for c in columns]).empty_table()))


def _stacks(
    dataset: str,
    read: ReadPiece,
    columns: Sequence[str],
    firsts: Mapping[int, int],
    plain: bool,
    piece: int,
    batches: Batches,
) -> Iterator[Stack]:
    parts, first = read(piece, batches, columns, []), firsts[piece]
    for part in parts if plain else coded(parts):
        yield Stack.of(dataset, part, first)
        first += part.num_rows
