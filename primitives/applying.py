"""Applying a spec to new files: binding them, testing what the spec assumes of them, and replaying it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from harmolog.primitives.deliver.faults import gaps, table_faults, unplaced
from harmolog.primitives.deliver.folder import check_folder, files_of, write_folder
from harmolog.primitives.deliver.tables import make_tables
from harmolog.primitives.engine.local.binding import bind
from harmolog.primitives.engine.local.replay import Opened, Read, Replay, read_parts, replay, replay_into
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.spec import Spec
from harmolog.primitives.matching.assumptions import HEAD, failed, failed_groups
from harmolog.primitives.matching.context import NO_CONTEXT, table_context
from harmolog.primitives.tables.assumptions import Assumptions
from harmolog.primitives.tables.buffers import from_numpy
from harmolog.primitives.tables.column_kinds import MAX_CATEGORIES
from harmolog.primitives.tables.parts import codes_of
from harmolog.primitives.tables.profile import profile_column
from harmolog.primitives.tables.read import OpenTable, is_same_file
from harmolog.primitives.wording import quoted

_SAMPLED = 500


class Sample(NamedTuple):
    spread: pa.Array
    """Evenly spaced cells, and every code, so that a large file need not fit in memory."""
    head: pa.Array
    """The first cells of a file's first part."""


@dataclass(frozen=True)
class Applied(Replay):
    failed_assumptions: list[str]


def apply_spec(
    spec: Spec, paths: Sequence[Path], names: Sequence[str], out: Path, *, partial: bool, for_spreadsheet: bool
) -> Applied:
    """The cells that rest on a failed assumption are left empty. `names` is as for `bind`."""
    paths, failures = bind(spec, paths, names), list[str]()
    for dataset, path in zip(spec.datasets, paths, strict=True):
        # A spec from before the guard still replays to the same bytes, but only on its own file.
        if not is_same_file(path, dataset.reading):
            spec = spec.guarding()
    testing, write = _Testing(spec), _deliver if spec.tables else replay
    while True:
        try:
            done = write(spec, paths, out, partial=partial, for_spreadsheet=for_spreadsheet, read=testing.read)
            return Applied(**vars(replace(done, notes=[*failures, *done.notes])), failed_assumptions=failures)
        except _Unfounded as found:
            spec = withheld(spec, found.failures, failures)


def withheld(spec: Spec, failures: Sequence[tuple[ColumnName, str]], told: list[str]) -> Spec:
    """Without the cells that rest on these columns. A sentence for each is added to `told`."""
    for name, why in failures:
        emptied = quoted(dict.fromkeys(spec.maps[index].attribute for index in spec.resting_on(name)))
        told.append(f"{why} Left empty: {emptied}. To decide it, start a run on this file.")
        spec = spec.withholding(spec.resting_on(name))
    return spec


@dataclass
class _Unfounded(Exception):
    """Ends a replay before its output is kept."""

    failures: list[tuple[ColumnName, str]]


def _deliver(
    spec: Spec, paths: Sequence[Path], out: Path, *, partial: bool, for_spreadsheet: bool, read: Read
) -> Replay:
    """Replays the flat table, and writes the folder of the tables that are made of it."""
    check_folder(out, paths)
    done, batches = replay_into(spec, paths, lambda made: [each.cells for each in made], partial=partial, read=read)
    return write_tables(spec, pa.Table.from_batches(batches), done, out, for_spreadsheet=for_spreadsheet)


def write_tables(spec: Spec, flat: pa.Table, done: Replay, out: Path, *, for_spreadsheet: bool) -> Replay:
    tables = make_tables(spec, flat, done.waiting)
    write_folder(files_of(tables, for_spreadsheet=for_spreadsheet), out, [table.file for table in spec.tables])
    lacking = [*(gap.says for gap in gaps(tables, done.waiting)), *(fault.says for fault in table_faults(tables))]
    return replace(done, notes=[*done.notes, *unplaced(tables), *lacking], open=[*done.open, *lacking])


class _Testing:
    """Tests the assumptions on the rows that the replay reads anyway, so that a sound file is read only once."""

    def __init__(self, spec: Spec) -> None:
        self._untested = list(spec.assumptions)

    def read(self, dataset: str, file: OpenTable, columns: Sequence[str]) -> Iterator[pa.Table]:
        sample: dict[str, list[Sample]] = {name: [] for name in to_sample(self._untested, dataset, file)}
        for part in read_parts(dataset, file, list(dict.fromkeys([*columns, *sample]))):
            for name, kept in sample.items():
                kept.append(sample_of(part[name], first=not kept))
            yield part.select(columns)
        failures = unfounded(self._untested, dataset, file, sample)
        self._untested = [each for each in self._untested if each.dataset != dataset]
        if failures:
            raise _Unfounded(failures)


def to_sample(assumptions: Sequence[Assumptions], dataset: str, file: Opened) -> Sequence[str]:
    """A column that is missing is for the replay to report."""
    assumed = [each for each in assumptions if each.dataset == dataset and each.column in file.columns]
    wanted = {*(each.column for each in assumed), *(each.groups.key for each in assumed if each.groups)}
    return [column for column in file.columns if column in wanted or any(each.organs for each in assumed)]


def unfounded(
    assumptions: Sequence[Assumptions], dataset: str, file: Opened, sample: Mapping[str, Sequence[Sample]]
) -> list[tuple[ColumnName, str]]:
    assumed, described = [a for a in assumptions if a.dataset == dataset and a.column in sample], file.descriptions
    spread = {column: pa.chunked_array([each.spread for each in kept]) for column, kept in sample.items()}
    profiles = {column: profile_column(column, cells, described.get(column, "")) for column, cells in spread.items()}
    of_disease = any(each.organs for each in assumed)
    context = table_context(dataset, list(profiles.values()), file.groups) if of_disease else NO_CONTEXT
    groups = {each.column: each.groups for each in assumed if each.groups and each.groups.key in sample}
    whys = failed_groups(groups, {column: kept[0].head.to_pylist() for column, kept in sample.items()})
    whys |= {each.column: why for each in assumed if (why := failed(each, profiles[each.column], context))}
    return [(ColumnName(dataset=dataset, column=column), f"{file.name}: {why}") for column, why in whys.items()]


def sample_of(column: pa.ChunkedArray, *, first: bool) -> Sample:
    codes, texts = codes_of(column)
    picks = codes[:: max(len(codes) // _SAMPLED, 1)]
    if len(picks) < len(codes) and len(texts) <= MAX_CATEGORIES:
        picks = np.append(picks, np.arange(len(texts)))
    return Sample(texts.take(from_numpy(picks)), texts.take(from_numpy(codes[: HEAD * first])))
