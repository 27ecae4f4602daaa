"""Running a function on each piece of a DataFrame, which is one of its partitions.

What a task finds comes back as one more row of its result. So it counts once, however often Spark runs the task.
"""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame
from pyspark.sql.functions import col, spark_partition_id
from pyspark.sql.pandas.types import from_arrow_schema

from harmolog.primitives.engine.spark.session import ignoring_pandas
from harmolog.primitives.errors import InputError

T = TypeVar("T")
Batches = Iterator[pa.RecordBatch]
Work = Callable[[int, Batches], Iterable[Any]]
"""Is given a piece's number and rows. It yields tables, and at most one other thing, which is what it found."""


def ask(frame: DataFrame, question: Callable[[int, Batches], T]) -> dict[int, T]:
    """The answer of each piece that has rows, in order."""
    found = _found(_mapped(frame, partial(_answering, question), pa.schema([])))
    return {piece: answer for piece, [answer] in found.items()}


class Kept:
    """DataFrames that are read more than once. Each keeps its pieces and their order, also if a worker is lost."""

    def __init__(self) -> None:
        self._frames: list[DataFrame] = []

    def keep(self, frame: DataFrame) -> DataFrame:
        self._frames.append(frame.persist(StorageLevel.DISK_ONLY))
        return frame

    def make(self, frame: DataFrame, work: Work, schema: pa.Schema) -> tuple[DataFrame, dict[int, Any]]:
        """The rows that the work makes, and what it found in each piece."""
        made = self.keep(_mapped(frame, work, schema))
        return made.where(col("found").isNull()).drop("found"), _found(made)

    def close(self) -> None:
        # The last first, or Spark would plan anew those that rest on one that goes.
        for frame in reversed(self._frames):
            frame.unpersist()


def _mapped(frame: DataFrame, work: Work, schema: pa.Schema) -> DataFrame:
    schema = schema.append(pa.field("found", pa.binary()))
    numbered = frame.withColumn("this_piece", spark_partition_id())
    with ignoring_pandas():
        return numbered.mapInArrow(partial(_task, work, schema), from_arrow_schema(schema))


def _found(made: DataFrame) -> dict[int, Any]:
    rows = made.where(col("found").isNotNull()).select("found").collect()
    found = dict(sorted((pickle.loads(row[0]) for row in rows), key=lambda pair: pair[0]))
    for each in found.values():
        if isinstance(each, InputError):
            raise each
    return found


def _answering(question: Callable[[int, Batches], T], piece: int, batches: Batches) -> Iterator[list[T]]:
    """In a list, since the answer may itself be a table."""
    yield [question(piece, batches)]


def _task(work: Work, schema: pa.Schema, batches: Batches) -> Batches:
    if (first := next((batch for batch in batches if batch.num_rows), None)) is None:
        return
    piece, found = first["this_piece"][0].as_py(), None
    try:
        for made in work(piece, (batch.drop_columns("this_piece") for batch in chain([first], batches))):
            if isinstance(made, pa.Table):
                yield from pa.table([*made.columns, pa.nulls(made.num_rows)], schema.names).cast(schema).to_batches()
            else:
                found = made
    except InputError as error:
        # Bad input is no failure of the task: another try would end alike.
        found = InputError(str(error))
    # Spark starts a new Python for the next task unless this one has read all its input.
    deque(batches, maxlen=0)
    yield pa.RecordBatch.from_pylist([{"found": pickle.dumps((piece, found))}], schema)
