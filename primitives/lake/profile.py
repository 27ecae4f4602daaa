"""A small table that stands for a large one in a run: real rows, among which every distinct value occurs."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as f

from harmolog.primitives.engine.rows import filled
from harmolog.primitives.engine.spark.sources import ReadPiece, Source, files_in
from harmolog.primitives.engine.spark.tasks import Batches, Kept, ask
from harmolog.primitives.errors import UnknownName
from harmolog.primitives.lake.parts import check_out
from harmolog.primitives.lake.survey import survey
from harmolog.primitives.tables.buffers import digests, from_numpy, to_numpy
from harmolog.primitives.tables.parts import row_digests
from harmolog.primitives.tables.table import Reading
from harmolog.primitives.tables.write import write_table
from harmolog.primitives.wording import quoted

_LEAST_SAMPLE, _MOST_SAMPLE = 10_000, 500_000
# So many drawn rows for each chosen one keep the rare values from shifting the scale of a column's numbers.
_DRAWN_FOR_EACH = 10
_PIECE_BITS = 36
_FIRSTS = pa.schema([("column", pa.int32()), ("as_shape", pa.bool_()), ("text", pa.string()), ("row", pa.int64())])


@dataclass(frozen=True)
class Profiled:
    source_rows: int
    rows: int
    by_shape: list[str]
    """Columns of too many values. Of those that differ only in their digits, one is sure to occur."""
    sampled: list[str]
    """Columns of too many values even so."""
    notes: list[str]


def profile_on_spark(spark: SparkSession, path: Path, out: Path, *, key: str | None, most: int) -> Profiled:
    """`most` is how many values of a column are sure to occur. Rows are drawn by `key`, so that profiles can join."""
    check_out(out, [path])
    source = Source.of_files(spark, str(path), files_in(path), Reading())
    if key is not None and key not in source.columns:
        raise UnknownName("column", key, source.columns, place=source.name)
    survey(source)
    chosen, total = _chosen(source, most), sum(source.rows.values())
    rows = np.unique([row for _, own in chosen.values() for row in own]).astype(np.int64)
    share = min(max(_LEAST_SAMPLE, _DRAWN_FOR_EACH * len(rows)), _MOST_SAMPLE) / total
    pieces = ask(source.frame, partial(_picked, source.read, source.columns, rows, key, share))
    write_table(cells := pa.concat_tables(pieces.values()), out)
    lacking = [] if share >= 1 else [name for name in source.columns if name not in chosen or chosen[name][0]]
    by_shape, sampled = [name for name in lacking if name in chosen], [name for name in lacking if name not in chosen]
    notes = [*(f"{source.name}: {note}" for note in source.notes), *_notes(by_shape, sampled, most)]
    return Profiled(total, cells.num_rows, by_shape, sampled, notes)


def _notes(by_shape: Sequence[str], sampled: Sequence[str], most: int) -> Iterator[str]:
    if by_shape:
        yield f"Over {most:,} values in {quoted(by_shape, 100)}: those that differ only in their digits are sampled."
    if sampled:
        yield f"Over {most:,} values in {quoted(sampled, 100)}: they are sampled. If they are codes, raise --most."


def _chosen(source: Source, most: int) -> dict[str, tuple[bool, list[int]]]:
    """For each column that has few enough, the first row of each value, or else of each shape; and which of the two."""
    with closing(Kept()) as kept:
        frame, _ = kept.make(source.frame, partial(_firsts, source.read, source.columns, most), _FIRSTS)
        firsts = frame.groupBy("column", "as_shape", "text").agg(f.min("row").alias("row"))
        counted = firsts.withColumn("n", f.count("*").over(Window.partitionBy("column", "as_shape")))
        found = counted.where(f.col("n") <= most).groupBy("column", "as_shape").agg(f.collect_list("row")).collect()
    # Values come last, and so take the place of shapes.
    return {source.columns[at]: (shape, rows) for at, shape, rows in sorted(found, key=lambda each: not each[1])}


def _numbered(parts: Iterator[pa.Table], piece: int) -> Iterator[tuple[pa.Table, pa.Array]]:
    first = piece << _PIECE_BITS
    for part in parts:
        yield part, from_numpy(np.arange(first, first + part.num_rows))
        first += part.num_rows


def _firsts(read: ReadPiece, columns: Sequence[str], most: int, piece: int, batches: Batches) -> Iterator[pa.Table]:
    """A column is given up once it has too many, which the count of all the pieces then shows too."""
    found = dict.fromkeys(product(range(len(columns)), (False, True)), _FIRSTS.empty_table().select(["text", "row"]))
    for part, rows in _numbered(read(piece, batches, columns, []), piece):
        for at, column in enumerate(part.columns):
            _enter(found, at, pa.table({"text": column, "row": rows}), most)
    for (at, as_shape), own in found.items():
        yield pa.table([pa.repeat(at, len(own)), pa.repeat(as_shape, len(own)), *own.columns], _FIRSTS.names)


def _enter(found: dict[tuple[int, bool], pa.Table], at: int, cells: pa.Table, most: int) -> None:
    if wanted := [as_shape for as_shape in (False, True) if len(found[at, as_shape]) <= most]:
        values = _first_of_each(cells)
        for as_shape in wanted:
            texts = pc.replace_substring_regex(values["text"], "[0-9]", "9") if as_shape else values["text"]
            both = pa.concat_tables([found[at, as_shape], values.set_column(0, "text", texts)])
            found[at, as_shape] = _first_of_each(both)[: most + 1]


def _first_of_each(cells: pa.Table) -> pa.Table:
    firsts = cells.group_by("text", use_threads=False).aggregate([("row", "min")])
    return pa.table({"text": firsts["text"], "row": firsts["row_min"]})


def _picked(
    read: ReadPiece,
    columns: Sequence[str],
    chosen: np.ndarray,
    key: str | None,
    share: float,
    piece: int,
    batches: Batches,
) -> pa.Table:
    picked = []
    for part, rows in _numbered(read(piece, batches, columns, []), piece):
        lots = digests(rows.cast(pa.string()))
        if key is not None:
            lots = np.where(filled(part[key]), to_numpy(row_digests(part.select([key]))[0]), lots)
        picked.append(part.filter(from_numpy((lots / 2.0**64 <= share) | np.isin(to_numpy(rows), chosen))))
    return pa.concat_tables(picked)
