"""What is counted once, as an output is made: each attribute's values beside its sources', and a delivery's changes."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection

from harmolog.lineage.graph.reading import read_payload
from harmolog.lineage.queries.links import subjects_of
from harmolog.primitives.tables.column_kinds import NUMBER
from harmolog.primitives.tables.counts import commonest, counts_of, total
from harmolog.primitives.tables.parts import LongTable
from harmolog.server.door.operation import Result
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.delivery import last_delivery
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.loading import load_run
from harmolog.server.runs.state import RunState
from harmolog.server.runs.stored import StoredOutput
from harmolog.server.runs.updating import Update, updates

_BARS, _MOST_BINNED, _LONGEST = 6, 50_000, 300


class Distribution(Result):
    column: str
    filled: int
    distinct: int
    bars: list[tuple[str, int]]
    """The commonest values, or ranges where they are many numbers. None where no text comes twice."""


class Comparison(Result):
    output: Distribution
    sources: list[Distribution]
    """As the run's steps leave them."""


def record_distributions(draft: Draft, output_id: str, cells: pa.Table | LongTable) -> None:
    """Not in the output's own payload, which the lineage of any one cell takes along."""
    with draft.work.call("count_values", {}, used=[output_id]) as call:
        call.result = {
            "distributions": [each.model_dump(mode="json") for each in _compared(cells, draft.state)],
            # As text, because jsonb does not keep the order of keys.
            "updates": [each.model_dump_json() for each in updates(draft.state)],
        }


def _counted(connection: Connection, output_id: str) -> dict[str, Any]:
    """Empty for an output of release 0.1."""
    results = subjects_of(connection, [output_id], "wasDerivedFrom", "result")
    return read_payload(connection, results[0]) if results else {}


def distributions_of(stored: StoredOutput) -> list[Comparison]:
    if counted := _counted(stored.connection, stored.node.id):
        return [Comparison(**each) for each in counted["distributions"]]
    return _compared(stored.cells, load_run(stored.connection, stored.run))


def updates_of(frame: RunState, output_id: str | None) -> list[Update]:
    """What changed since each dataset's last delivery, as of an output. Working it out reads both runs whole."""
    following = [name for name in frame.datasets if last_delivery(frame, name)]
    counted = _counted(frame.connection, output_id) if following and output_id else {}
    if following and "updates" not in counted:
        return list(updates(load_run(frame.connection, frame.run)))
    return [each for each in map(Update.model_validate_json, counted.get("updates", ())) if each.dataset in following]


def _compared(cells: pa.Table | LongTable, state: RunState) -> list[Comparison]:
    mappings = [mapping for mapping in state.mappings() if mapping.column in state.columns(mapping.dataset)]
    return [
        Comparison(
            output=_of_output(cells, name),
            sources=[_of_source(state, mapping) for mapping in mappings if mapping.attribute == name],
        )
        for name in cells.column_names
    ]


def _of_output(cells: pa.Table | LongTable, name: str) -> Distribution:
    counts = counts_of(cells, name)
    filled, distinct = total(counts), counts.num_rows
    common = commonest(counts, _BARS + 1) if filled > distinct or distinct <= _MOST_BINNED else {}
    return _distribution(name, filled, distinct, commonest(counts) if _is_binned(common, distinct) else common)


def _of_source(state: RunState, mapping: RunDecision) -> Distribution:
    profile = state.profile(mapping.dataset, mapping.column)
    counts = state.counts(mapping) if _is_binned(profile.counts, profile.distinct) else profile.counts
    return _distribution(mapping.column, profile.rows - profile.empty, profile.distinct, counts)


def _distribution(column: str, filled: int, distinct: int, counts: Mapping[str, int]) -> Distribution:
    bars = [(text[:_LONGEST], count) for text, count in list(counts.items())[:_BARS]]
    if _is_binned(counts, distinct) and len(counts) == distinct:
        bars = _ranges(_numbers(counts))
    elif filled == distinct > _BARS:
        bars = []
    return Distribution(column=column, filled=filled, distinct=distinct, bars=bars)


def _is_binned(counts: Mapping[str, int], distinct: int) -> bool:
    """A few words, such as those for a missing value, do not keep numbers from being that."""
    return _BARS < distinct <= _MOST_BINNED and len(_numbers(counts)) > len(counts) / 2


def _numbers(counts: Mapping[str, int]) -> list[tuple[float, int]]:
    return [(float(text), count) for text, count in counts.items() if re.match(NUMBER, text) and len(text) < 16]


def _ranges(numbers: list[tuple[float, int]]) -> list[tuple[str, int]]:
    values, weights = np.array(numbers).T
    low, width = values.min(), float(np.ptp(values)) / _BARS or 1.0
    sizes = np.bincount(np.minimum((values - low) // width, _BARS - 1).astype(int), weights)
    places = max(0, 1 - int(np.floor(np.log10(width))))
    edges = [f"{low + n * width:,.{places}f}" for n in range(_BARS + 1)]
    return [(f"{edges[n]} to {edges[n + 1]}", int(size)) for n, size in enumerate(sizes)]
