"""Replaying a spec on files, with no database, model or network."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial as bound
from pathlib import Path
from typing import Protocol

import pyarrow as pa

from harmolog.primitives.engine.local.execution import Execution, Made, Source, T, execute
from harmolog.primitives.engine.spec import Spec
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.parts import coded
from harmolog.primitives.tables.read import OpenTable, reopen
from harmolog.primitives.tables.write import CODED_TEXT, format_of, write_table
from harmolog.primitives.wording import quoted

Read = Callable[[str, OpenTable, Sequence[str]], Iterator[pa.Table]]
"""Gives some columns of a dataset's file."""


@dataclass(frozen=True)
class Replay:
    rows: int
    open_cells: int
    notes: list[str]
    open: list[str]
    """The spec's open questions, and the checks that failed. With any, the output is a draft."""
    waiting: dict[str, int]
    """The open cells, by attribute."""


def read_parts(dataset: str, file: OpenTable, columns: Sequence[str]) -> Iterator[pa.Table]:
    return coded(file.parts(columns))


def replay(
    spec: Spec,
    paths: Sequence[Path],
    out: Path,
    *,
    partial: bool = False,
    for_spreadsheet: bool = False,
    read: Read = read_parts,
) -> Replay:
    """Writes all of the output or nothing. `paths` are in the order of the spec's datasets, as `bind` gives them."""
    check_paths(paths, out)
    schema = pa.schema([(name, CODED_TEXT) for name in spec.layout().columns])

    def write(made: Iterator[Made]) -> None:
        batches = pa.RecordBatchReader.from_batches(schema, (each.cells for each in made))
        write_table(batches, out, for_spreadsheet=for_spreadsheet)

    return replay_into(spec, paths, write, partial=partial, read=read)[0]


def replay_into(
    spec: Spec, paths: Sequence[Path], take: Callable[[Iterator[Made]], T], *, partial: bool, read: Read
) -> tuple[Replay, T]:
    files = {dataset.name: reopen(path, dataset.reading) for dataset, path in zip(spec.datasets, paths, strict=True)}
    sources = {name: Source(file.name, file.columns, bound(read, name, file)) for name, file in files.items()}
    execution, taken = execute(spec, sources, take, partial=partial)
    return replay_of(execution, files), taken


class Opened(Protocol):
    """What is known of a source beside its cells."""

    @property
    def name(self) -> str: ...
    @property
    def columns(self) -> Sequence[str]: ...
    @property
    def notes(self) -> list[str]: ...
    @property
    def descriptions(self) -> dict[str, str]: ...
    @property
    def groups(self) -> dict[str, str]: ...


def replay_of(execution: Execution, files: Mapping[str, Opened]) -> Replay:
    notes = list(_notes(execution, files))
    return Replay(execution.rows, execution.open_cells, notes, execution.questions(), dict(execution.waiting))


def _notes(execution: Execution, files: Mapping[str, Opened]) -> Iterator[str]:
    for dataset, file in files.items():
        yield from (f"{file.name}: {note}" for note in dict.fromkeys(file.notes))
        if strangers := execution.strangers(dataset, file.columns):
            yield f"The spec does not mention {quoted(strangers)} of {file.name}: left out."
    yield from (report.summary for report in execution.reports())
    yield from execution.notes()
    if unsettled := execution.spec.open:
        yield f"The spec is a draft: no attribute is settled for {quoted(name.column for name in unsettled)}."
    yield from (f"The spec is a draft: its run has an open question on {subject}." for subject in execution.spec.asks)


def check_paths(paths: Sequence[Path], out: Path) -> None:
    for path in paths:
        if _same_file(path, out):
            raise InputError(f"The output {out} would replace its own source {path}. Name another file.")
    format_of(out)


def _same_file(a: Path, b: Path) -> bool:
    try:
        return Path(a).samefile(b)
    except OSError:
        return False
