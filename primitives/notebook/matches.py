"""Matching columns and values on DataFrames."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.matching.columns.match import match_columns
from harmolog.primitives.matching.context import TableContext, table_context
from harmolog.primitives.matching.methods import Method
from harmolog.primitives.matching.numbers.quantities import source_unit
from harmolog.primitives.matching.numbers.units import infer_unit
from harmolog.primitives.matching.results import MAX_CANDIDATES, Matches
from harmolog.primitives.matching.values.match import match_column_values
from harmolog.primitives.notebook.decisions import ColumnMapping, Decision, as_frame, decision_of, read_decisions
from harmolog.primitives.notebook.inputs import (
    Target,
    as_table,
    cells_of,
    context_of,
    load_standard,
    profile_of,
    with_notes,
)
from harmolog.primitives.standards.standard import Attribute, Standard
from harmolog.primitives.tables.profile import profile_table, value_counts
from harmolog.primitives.tables.table import Table
from harmolog.primitives.units.dates import canonical_order
from harmolog.primitives.units.units import convertible


def match_schema(source: pd.DataFrame, target: Target = "gdc", *, method: str | Method = "mix") -> pd.DataFrame:
    """One row for each column. Only an accepted column has an `attribute`; to settle an open one, fill that in."""
    standard = load_standard(target)
    found = _match_columns(as_table(source), standard, method)
    frame = as_frame([decision_of("column", match.source, match) for match in found.matches], standard)
    return with_notes(frame.drop(columns=["kind", "value", "target"]), found.notes)


def top_matches(
    source: pd.DataFrame, column: str, target: Target = "gdc", *, k: int = 10, method: str | Method = "mix"
) -> pd.DataFrame:
    """The `k` likeliest attributes for one column, best first, each with its score and reason."""
    if not isinstance(k, int) or not 1 <= k <= MAX_CANDIDATES:
        raise InputError(f"k must be a whole number from 1 to {MAX_CANDIDATES}, not {k!r}.")
    table, column = as_table(source), str(column)
    cells_of(table, column)
    # The other headers tell which part of this one is the name of a form.
    found = _match_columns(table, load_standard(target), method)
    candidates = found.matches[table.cells.column_names.index(column)].candidates[:k]
    rows = [(column, each.target, each.score, each.reason) for each in candidates]
    return with_notes(pd.DataFrame(rows, columns=["column", "attribute", "score", "reason"]), found.notes)


def _match_columns(table: Table, standard: Standard, method: str | Method) -> Matches:
    profiles = profile_table(table)
    return match_columns(profiles, standard, method=method, context=table_context("", profiles, table.groups))


def match_values(
    source: pd.DataFrame,
    target: Target,
    column_mapping: ColumnMapping,
    *,
    units: Mapping[str, str] | None = None,
    method: str | Method = "mix",
) -> pd.DataFrame:
    """A row for each mapped or open column, then for its unit and its values. To settle a row, fill in its `target`.

    `units` gives the unit of a column's numbers, or `day-first` or `month-first` for its dates.
    """
    table, standard, units = as_table(source), load_standard(target), units or {}
    columns = [each for each in read_decisions(column_mapping, standard) if each.kind == "column"]
    mapped = [each.column for each in columns if each.attribute]
    if stray := [name for name in units if name not in mapped]:
        raise UnknownName("mapped column", stray[0], mapped, place="the mapping, so it can have no unit")
    decisions: list[Decision] = []
    notes: list[str] = []
    context = context_of(table)
    for each in columns:
        if each.attribute:
            attribute = standard.attribute(each.attribute)
            unit = unit_decision(table, context, each.column, attribute, units.get(each.column))
            values, said = value_decisions(table, context, each.column, attribute, unit, method)
            decisions += [replace(each, status="accepted"), *([unit] if unit else []), *values]
            notes += said
        elif each.is_open:
            decisions.append(each)
    return with_notes(as_frame(decisions, standard), notes)


def unit_decision(
    table: Table, context: TableContext, column: str, attribute: Attribute, given: str | None
) -> Decision | None:
    """The unit that is given, once it is checked, or else the matcher's."""
    if not given:
        counts = value_counts(cells_of(table, column))
        match = infer_unit(profile_of(table, column), counts, attribute, table.cells, context=context)
        return decision_of("unit", column, match, attribute.name) if match else None
    if attribute.type == "date":
        given = canonical_order(given)
    elif not attribute.unit or not convertible(given := source_unit(given, attribute), attribute.unit):
        takes = f"is in {attribute.unit}" if attribute.unit else "has no unit"
        raise InputError(f"Column {column!r} cannot be converted from {given!r}: {attribute.name} {takes}.")
    return Decision("unit", column, attribute.name, target=given, status="accepted")


def value_decisions(
    table: Table,
    context: TableContext,
    column: str,
    attribute: Attribute,
    unit: Decision | None,
    method: str | Method = "mix",
) -> tuple[list[Decision], tuple[str, ...]]:
    """The decisions and the notes. Numbers cannot be judged while their unit is open."""
    if unit and unit.is_open:
        return [], ()
    counts = value_counts(cells_of(table, column))
    found = match_column_values(
        profile_of(table, column), counts, attribute, unit=unit.target if unit else None, method=method, context=context
    )
    return [decision_of("value", column, match, attribute.name) for match in found.matches], found.notes
