"""Finding the output rows in which a value stands."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.conversion import BAR
from harmolog.primitives.engine.local.execution import rows_with
from harmolog.primitives.engine.steps.map import MapColumn
from harmolog.primitives.engine.trace import attributes_fed
from harmolog.primitives.errors import UnknownName
from harmolog.server.runs.kinds.value import ValueDecision
from harmolog.server.runs.stored import StoredOutput
from harmolog.server.sources.spelling import meant


class Occurrences(NamedTuple):
    rows: list[int]
    """From 0."""
    decisions: list[str]
    """The decisions on single values that fill these cells."""


def find_value(stored: StoredOutput, column: str, attribute: str, typed: str) -> Occurrences:
    """The value is looked for in the source first, and then in the output."""
    tables = {name: stored.source_table(name) for name in stored.datasets}
    maps = _maps(stored, column, attribute)
    raw = list(_sources(stored, tables, column, attribute))
    written = stored.table()[attribute]
    listed = {value for step in maps.values() for value in (*step.values, *step.left_out, *step.open)}
    in_source = {value for name, source in raw for value in pc.unique(tables[name][source]).to_pylist()}
    lists = attribute in stored.spec.standard.by_name and stored.spec.standard.by_name[attribute].many
    known = {*listed, *in_source, *(part for text in pc.unique(written).to_pylist() for part in _values(text, lists))}
    value = next(iter(meant(typed, sorted(known))), None)
    if value is None:
        raise UnknownName("value", typed, known, place=f"column {column}")
    places = {(step.dataset, step.column, attribute) for step in maps.values()}
    decided = [
        d for d in stored.decisions if isinstance(d, ValueDecision) and (d.dataset, d.column, d.attribute) in places
    ]
    # Under its output name, `G1` means every cell that became G1, also where a source happens to say `G1` itself.
    as_written = column == attribute and any(d.target == value for d in decided if d.value == value)
    if value in listed and not as_written:
        rows = {row for index in maps for row in rows_with(stored.spec, tables, index, value)}
        return Occurrences(sorted(rows), [d.id for d in decided if d.value == value])
    if value in in_source and not as_written:
        origins = stored.table("origins")
        rows = {row for name, source in raw for row in _rows_from(origins[name], tables[name][source], value)}
        return Occurrences(sorted(rows), [])
    used = [d.id for d in decided if value in _values(d.target, lists) and stored.node.attributes["cells"][d.id]]
    among = pc.match_substring_regex(written, rf"(^|\|){re.escape(value)}(\||$)") if lists else pc.equal(written, value)
    return Occurrences(_where(among), used)


def _values(text: str | None, is_list: bool) -> list[str]:
    return [text or "", *((text or "").split(BAR) if is_list else ())]


def _maps(stored: StoredOutput, column: str, attribute: str) -> dict[int, MapColumn]:
    steps = stored.spec.maps
    return {i: step for i, step in steps.items() if step.attribute == attribute and column in (attribute, step.column)}


def _sources(
    stored: StoredOutput, tables: Mapping[str, pa.Table], column: str, attribute: str
) -> Iterator[tuple[str, str]]:
    """The raw columns in which to look: the one that was named, or those that are mapped to the attribute."""
    for step in _maps(stored, column, attribute).values():
        if column == attribute and step.column in tables[step.dataset].column_names:
            yield step.dataset, step.column
    for name, cells in tables.items():
        if (
            column != attribute
            and column in cells.column_names
            and attribute in attributes_fed(stored.spec, name, column)
        ):
            yield name, column


def _rows_from(origins: pa.ChunkedArray, source: pa.ChunkedArray, value: str) -> list[int]:
    origins = origins.combine_chunks()
    holding = pc.take(pc.equal(source, value), pc.list_flatten(origins))
    return list(pc.filter(pc.list_parent_indices(origins), holding).to_pylist())


def _where(mask: pa.ChunkedArray) -> list[int]:
    return list(np.flatnonzero(mask.to_numpy()).tolist())
