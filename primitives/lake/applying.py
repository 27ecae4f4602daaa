"""Applying a spec on Spark, to files and folders or to DataFrames."""

import os
import warnings
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pyspark.sql import DataFrame, SparkSession

from harmolog.primitives.applying import Applied, to_sample, unfounded, withheld, write_tables
from harmolog.primitives.engine.local.binding import bind
from harmolog.primitives.engine.local.replay import Replay, replay_of
from harmolog.primitives.engine.spark.execution import SparkExecution
from harmolog.primitives.engine.spark.sources import Source, files_in
from harmolog.primitives.engine.spark.tasks import Kept
from harmolog.primitives.engine.spec import Spec, load_spec
from harmolog.primitives.errors import InputError
from harmolog.primitives.lake.parts import Part, Staging, check_out, sha256_of
from harmolog.primitives.lake.receipt import FileFacts, Receipt, spec_sha256
from harmolog.primitives.lake.survey import Piece, survey
from harmolog.primitives.scratch import scratch_folder
from harmolog.primitives.tables.read import is_same_file
from harmolog.primitives.tables.write import FORMATS, write_table
from harmolog.primitives.wording import counted, quoted


class _Started(NamedTuple):
    execution: SparkExecution
    pieces: dict[str, list[Piece]]
    failures: list[str]

    def applied(self, done: Replay) -> Applied:
        return Applied(**vars(replace(done, notes=[*self.failures, *done.notes])), failed_assumptions=self.failures)


def apply_to_spark(
    source: DataFrame | Mapping[str, DataFrame], spec: Spec | str | os.PathLike[str], *, partial: bool = False
) -> tuple[DataFrame, Applied]:
    """The harmonized Spark DataFrame, as text, and what `harmolog apply --json` would say of it.

    A spec of several datasets takes a DataFrame for each, by its name. The work is done at once, and the workers hold
    the result. What is open is left empty, with a warning.
    """
    spec = spec if isinstance(spec, Spec) else load_spec(Path(spec))
    names = spec.layout().datasets
    frames = dict(source) if isinstance(source, Mapping) else {names[0]: source}
    if frames.keys() != set(names) or not all(isinstance(frame, DataFrame) for frame in frames.values()):
        raise InputError(f"The spec needs a Spark DataFrame for each of {quoted(names)}. Give them as a dict.")
    with closing(Kept()) as kept:
        sources = {name: Source.of_frame(kept, f"dataset {name!r}", frames[name]) for name in names}
        started = _start(spec.guarding(), sources, kept, partial)
        # What the checks learnt holds for these pieces only, so Spark must never plan the rows anew.
        frame = started.execution.frame().localCheckpoint()
    done = started.applied(replay_of(started.execution, sources))
    if done.open_cells or done.open or done.failed_assumptions:
        why = "; ".join([*done.failed_assumptions, *done.open][:10]) or "values that await an answer"
        warnings.warn(f"This is a draft, with {counted(done.open_cells, 'cell')} left empty: {why}", stacklevel=2)
    return frame, done


def apply_on_spark(
    spark: SparkSession,
    spec: Spec,
    paths: Sequence[Path],
    names: Sequence[str],
    out: Path,
    *,
    parts: str | None = None,
    partial: bool = False,
    for_spreadsheet: bool = False,
) -> tuple[Applied, Receipt]:
    """`parts` is the format of a folder of parts. An output that is named like no file is one, of Parquet."""
    if parts and spec.tables:
        raise InputError("This spec makes a standard's own tables, which are not written in parts. Leave out --parts.")
    parts = parts or (None if spec.tables or out.suffix.lower().removeprefix(".") in FORMATS else "parquet")
    check_out(out, paths, is_folder=bool(parts or spec.tables))
    sources = _sources(spark, spec, paths, names)
    own = all(is_same_file(file.path, d.reading) for d in spec.datasets for file in sources[d.name].files)
    with closing(Kept()) as kept, scratch_folder(Path(os.path.realpath(out)).parent) as folder:
        started = _start(spec if own else spec.guarding(), sources, kept, partial)
        staging = Staging(folder, started.execution.schema, parts, for_spreadsheet)
        written = started.execution.take(staging.write)
        done, outputs = _place(spec, staging, written, replay_of(started.execution, sources), out)
    return started.applied(done), _receipt(spec, started, sources, done, outputs)


def _sources(spark: SparkSession, spec: Spec, paths: Sequence[Path], names: Sequence[str]) -> dict[str, Source]:
    """A folder is bound to a dataset by its name, or else by its first file."""
    found = [(str(path), files_in(path)) for path in paths]
    given = {files[0].path: (name, files) for name, files in found}
    firsts = bind(spec, [files[0].path for _, files in found], names)
    return {d.name: Source.of_files(spark, *given[f], d.reading) for d, f in zip(spec.datasets, firsts, strict=True)}


def _start(spec: Spec, sources: Mapping[str, Source], kept: Kept, partial: bool) -> _Started:
    pieces: dict[str, list[Piece]] = {}
    failures: list[str] = []
    for name, source in sources.items():
        pieces[name] = survey(source, columns := to_sample(spec.assumptions, name, source))
        if pieces[name]:
            sample = {c: [cells for piece in pieces[name] for cells in piece.sample[c]] for c in columns}
            spec = withheld(spec, unfounded(spec.assumptions, name, source, sample), failures)
    return _Started(SparkExecution(spec, sources, kept, partial=partial), pieces, failures)


def _place(
    spec: Spec, staging: Staging, parts: Sequence[Part], done: Replay, out: Path
) -> tuple[Replay, list[FileFacts]]:
    if staging.format:
        return done, [FileFacts(name=str(p.path), rows=p.rows, sha256=p.sha256) for p in staging.place(parts, out)]
    if not spec.tables:
        write_table(staging.batches(parts), out, for_spreadsheet=staging.for_spreadsheet)
        return done, [FileFacts(name=str(out), rows=done.rows, sha256=sha256_of(out))]
    done = write_tables(spec, staging.batches(parts).read_all(), done, out, for_spreadsheet=staging.for_spreadsheet)
    files = (out / table.file for table in spec.tables)
    return done, [FileFacts(name=str(path), rows=None, sha256=sha256_of(path)) for path in files if path.exists()]


def _receipt(
    spec: Spec, started: _Started, sources: Mapping[str, Source], done: Replay, outputs: list[FileFacts]
) -> Receipt:
    run = started.execution
    return Receipt(
        spec_sha256=spec_sha256(spec),
        inputs={
            name: [
                FileFacts(name=file.name, rows=piece.rows, sha256=piece.sha256)
                for file, piece in zip(source.files, started.pieces[name], strict=True)
            ]
            for name, source in sources.items()
        },
        outputs=outputs,
        rows=done.rows,
        open_cells=done.open_cells,
        partial=run.findings.partial,
        checks=run.checking.findings(),
        open=done.open,
        withheld=[index for index, step in run.spec.maps.items() if step.withheld],
        usage={index: dict(run.findings.tallies[index].usage) for index in spec.maps},
    )
