"""Applying a spec to new files: binding them, testing what the spec assumes of them, and replaying it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from harmolog.primitives.engine.local.binding import bind
from harmolog.primitives.engine.local.replay import Replay, replay
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.spec import Spec, SpecDataset
from harmolog.primitives.matching.assumptions import failed
from harmolog.primitives.matching.context import NO_CONTEXT, table_context
from harmolog.primitives.tables.buffers import from_numpy
from harmolog.primitives.tables.column_kinds import MAX_CATEGORIES
from harmolog.primitives.tables.profile import profile_column
from harmolog.primitives.tables.read import OpenTable, reopen
from harmolog.primitives.wording import quoted

_SAMPLED = 500


@dataclass(frozen=True)
class Applied(Replay):
    failed_assumptions: list[str]


def apply_spec(
    spec: Spec, paths: Sequence[Path], names: Sequence[str], out: Path, *, partial: bool, for_spreadsheet: bool
) -> Applied:
    """The cells that rest on a failed assumption are left empty. `names` is as for `bind`."""
    paths, failures = bind(spec, paths, names), []
    for dataset, path in zip(spec.datasets, paths, strict=True):
        file = reopen(path, dataset.reading)
        # A spec from before the guard still replays to the same bytes, but only on its own file.
        if file.reading.fingerprint != dataset.reading.fingerprint:
            spec = spec.guarding()
        for name, why in _failures(spec, dataset, file):
            emptied = quoted(dict.fromkeys(spec.maps[index].attribute for index in spec.resting_on(name)))
            failures.append(f"{path}: {why} Left empty: {emptied}. To decide it, start a run on this file.")
            spec = spec.withholding(spec.resting_on(name))
    done = replay(spec, paths, out, partial=partial, for_spreadsheet=for_spreadsheet)
    return Applied(**vars(replace(done, notes=[*failures, *done.notes])), failed_assumptions=failures)


def _failures(spec: Spec, dataset: SpecDataset, file: OpenTable) -> Iterator[tuple[ColumnName, str]]:
    """A column that is missing is for the replay to report."""
    assumed = [each for each in spec.assumptions if each.dataset == dataset.name and each.column in file.positions]
    if not assumed:
        return
    of_disease = any(each.organs for each in assumed)
    sample = _sample(file, list(file.positions if of_disease else dict.fromkeys(each.column for each in assumed)))
    described = file.descriptions
    profiles = {name: profile_column(name, cells, described.get(name, "")) for name, cells in sample.items()}
    context = table_context(dataset.name, list(profiles.values()), file.groups) if of_disease else NO_CONTEXT
    for each in assumed:
        if why := failed(each, profiles[each.column], context):
            yield ColumnName(dataset=dataset.name, column=each.column), why


def _sample(file: OpenTable, columns: list[str]) -> dict[str, pa.ChunkedArray]:
    """Evenly spaced rows of each batch, and every code in it, so that a large file need not fit in memory."""
    kept: dict[str, list[pa.Array]] = {name: [] for name in columns}
    for batch in file.stream(columns, may_be_empty=True):
        rows = from_numpy(np.arange(0, batch.num_rows, max(batch.num_rows // _SAMPLED, 1)))
        for name in columns:
            thinned = len(rows) < batch.num_rows and len(codes := batch[name].unique()) <= MAX_CATEGORIES
            kept[name] += [batch[name].take(rows), codes] if thinned else [batch[name].take(rows)]
    return {name: pa.chunked_array(parts, pa.string()) for name, parts in kept.items()}
