"""Replaying a spec on files, with no database, model or network."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from harmolog.primitives.engine.local.checking import NeedsAllRows
from harmolog.primitives.engine.local.execution import Execution
from harmolog.primitives.engine.rows import Stack
from harmolog.primitives.engine.spec import Spec
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.read import OpenTable, reopen
from harmolog.primitives.tables.write import format_of, write_table
from harmolog.primitives.wording import quoted

_BATCH_ROWS = 60_000


@dataclass(frozen=True)
class Replay:
    rows: int
    open_cells: int
    notes: list[str]
    open: list[str]
    """The spec's open questions, and the checks that failed. With any, the output is a draft."""


def replay(
    spec: Spec, paths: Sequence[Path], out: Path, *, partial: bool = False, for_spreadsheet: bool = False
) -> Replay:
    """Writes all of the output or nothing. `paths` are in the order of the spec's datasets, as `bind` gives them."""
    try:
        streams = not any(step.needs_all_rows for step in spec.steps)
        return _replay(Execution(spec, partial=partial, streams=streams), paths, out, for_spreadsheet)
    except NeedsAllRows:
        return _replay(Execution(spec, partial=partial), paths, out, for_spreadsheet)


def _replay(execution: Execution, paths: Sequence[Path], out: Path, for_spreadsheet: bool) -> Replay:
    spec = execution.spec
    _check_paths(paths, out)
    files = {dataset.name: reopen(path, dataset.reading) for dataset, path in zip(spec.datasets, paths, strict=True)}
    with ThreadPoolExecutor(1) as reader:
        sources = {
            name: _read_ahead(reader, _parts(file, execution.check_columns(name, file.reading.columns, file.name)))
            for name, file in files.items()
        }
        batches = pa.RecordBatchReader.from_batches(execution.schema, _batches(execution, sources))
        write_table(batches, out, for_spreadsheet=for_spreadsheet)
    return Replay(execution.rows, execution.open_cells, list(_notes(execution, files)), execution.questions())


def _notes(execution: Execution, files: dict[str, OpenTable]) -> Iterator[str]:
    for dataset, file in files.items():
        yield from (f"{file.name}: {note}" for note in file.notes)
        if strangers := execution.strangers(dataset, file.reading.columns):
            yield f"The spec does not mention {quoted(strangers)} of {file.name}: left out."
    yield from (report.summary for report in execution.reports())
    yield from execution.notes()
    if unsettled := execution.spec.open:
        yield f"The spec is a draft: no attribute is settled for {quoted(name.column for name in unsettled)}."
    yield from (f"The spec is a draft: its run has an open question on {subject}." for subject in execution.spec.asks)


def _check_paths(paths: Sequence[Path], out: Path) -> None:
    for path in paths:
        if _same_file(path, out):
            raise InputError(f"The output {out} would replace its own source {path}. Name another file.")
    format_of(out)


def _same_file(a: Path, b: Path) -> bool:
    try:
        return Path(a).samefile(b)
    except OSError:
        return False


def _parts(file: OpenTable, columns: list[str]) -> Iterator[pa.Table]:
    """The columns in parts, at least one, each large enough that work on its distinct values pays."""
    reader = file.stream(columns)
    schema, held, rows = reader.schema, [], 0
    for batch in reader:
        held.append(batch)
        rows += batch.num_rows
        if rows >= _BATCH_ROWS:
            yield pa.Table.from_batches(held, schema)
            held, rows = [], 0
    yield pa.Table.from_batches(held, schema)


def _read_ahead(reader: Executor, parts: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """Parses the next part on another core while this one is mapped and written."""
    coming = reader.submit(next, parts, None)
    while (part := coming.result()) is not None:
        coming = reader.submit(next, parts, None)
        yield part


def _batches(execution: Execution, sources: dict[str, Iterator[pa.Table]]) -> Iterator[pa.RecordBatch]:
    """After a fault the reading goes on, so that the refusal, which discards the unfinished file, lists them all."""
    for stacks in _stacks(execution, sources):
        for batch in map(execution.batch, execution.checked(stacks)):
            if not execution.findings.refused:
                yield batch
    execution.finish()


def _stacks(execution: Execution, sources: dict[str, Iterator[pa.Table]]) -> Iterator[list[Stack]]:
    if not execution.checking.streams:
        yield execution.shaped([Stack.of(dataset, _whole(parts)) for dataset, parts in sources.items()])
        return
    for dataset, parts in sources.items():
        first_row = 0
        for part in parts:
            yield execution.shaped([Stack.of(dataset, part, first_row)])
            first_row += part.num_rows


def _whole(parts: Iterator[pa.Table]) -> pa.Table:
    tables = list(parts)
    return pa.Table.from_batches([batch for table in tables for batch in table.to_batches()], tables[0].schema)
