"""Finding the output rows in which a value stands."""

import re
from collections.abc import Iterator, Mapping
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.conversion import BAR
from harmolog.primitives.engine.local.output import rows_with
from harmolog.primitives.engine.rows import Indices, Mask
from harmolog.primitives.engine.steps.map import MapColumn
from harmolog.primitives.engine.trace import attributes_fed
from harmolog.primitives.errors import UnknownName
from harmolog.primitives.tables.buffers import to_numpy
from harmolog.primitives.tables.counts import commonest, counts_of
from harmolog.primitives.tables.parts import codes_of, parts_of
from harmolog.server.runs.kinds.value import ValueDecision
from harmolog.server.runs.stored import StoredOutput
from harmolog.server.sources.spelling import meant

_SOUGHT = 100_000


class Occurrences(NamedTuple):
    rows: Indices
    """From 0."""
    decisions: list[str]
    """The decisions on single values that fill these cells."""


def find_value(stored: StoredOutput, column: str, attribute: str, typed: str) -> Occurrences:
    """The value is looked for in the source first, and then in the output."""
    tables = {name: stored.source_table(name) for name in stored.datasets}
    maps = _maps(stored, column, attribute)
    raw = list(_sources(stored, tables, column, attribute))
    listed = {value for step in maps.values() for value in (*step.values, *step.left_out, *step.open)}
    # The very text needs no other spelling, so no further column is read once it is found.
    in_source = {v for name, source in raw if typed not in listed for v in _known(tables[name], source, typed)}
    lists = attribute in stored.spec.standard.by_name and stored.spec.standard.by_name[attribute].many
    written = set() if typed in listed | in_source else _known(stored.table(), attribute, typed)
    known = {*listed, *in_source, *(part for text in written for part in _values(text, lists))}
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
        found = reduce(np.union1d, (rows_with(stored.spec, tables, index, value) for index in maps))
        return Occurrences(found, [d.id for d in decided if d.value == value])
    if value in in_source and not as_written:
        rows = np.any([_made_of(stored, name, _holding(tables[name], source, value)) for name, source in raw], axis=0)
        return Occurrences(np.flatnonzero(rows), [])
    used = [d.id for d in decided if value in _values(d.target, lists) and stored.node.attributes["cells"][d.id]]
    return Occurrences(np.flatnonzero(_holding(stored.table(), attribute, value, in_lists=lists)), used)


def _known(cells: pa.Table, column: str, typed: str) -> set[str]:
    """The very text if a cell has it. Else the column's commonest, among which another spelling is looked for."""
    return {typed} if _holding(cells, column, typed).any() else set(commonest(counts_of(cells, column), _SOUGHT))


def _holding(cells: pa.Table, column: str, value: str, *, in_lists: bool = False) -> Mask:
    def has(texts: pa.Array) -> pa.Array:
        pattern = rf"(^|\|){re.escape(value)}(\||$)"
        return pc.match_substring_regex(texts, pattern) if in_lists else pc.equal(texts, value)

    parts = (codes_of(part[0], distinct=False) for part in parts_of(cells, [column]))
    return np.concatenate([to_numpy(has(texts))[codes] for codes, texts in parts])


def _made_of(stored: StoredOutput, dataset: str, rows: Mask) -> Mask:
    """The output's rows that came from any of these rows of a source."""

    def of_part(part: pa.Table) -> Mask:
        lists = part[dataset].combine_chunks()
        owners = to_numpy(pc.list_parent_indices(lists))[rows[to_numpy(lists.flatten())]]
        return np.bincount(owners, minlength=len(lists)) > 0

    return np.concatenate(list(map(of_part, parts_of(stored.table("origins"), [dataset]))))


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
