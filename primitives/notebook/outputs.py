"""The harmonized DataFrame, from a mapping or a spec."""

import os
import warnings
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from harmolog.primitives.checks.gather import checks_for
from harmolog.primitives.engine.builder import Mapped, SpecPart, UnitChoice, Unmapped, ValueChoice, build_spec
from harmolog.primitives.engine.local.output import materialize
from harmolog.primitives.engine.spec import Spec, SpecDataset, load_spec
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.matching.context import TableContext
from harmolog.primitives.notebook.decisions import ColumnMapping, Decision, read_decisions
from harmolog.primitives.notebook.inputs import Target, as_table, cells_of, context_of, load_standard, with_notes
from harmolog.primitives.notebook.matches import unit_decision, value_decisions
from harmolog.primitives.standards.standard import Attribute, Standard
from harmolog.primitives.tables.frames import to_frame
from harmolog.primitives.tables.profile import value_counts
from harmolog.primitives.tables.table import Table

_DATASET = "source"
_QUESTIONS_SHOWN = 10


def materialize_mapping(
    source: pd.DataFrame | list[pd.DataFrame],
    mapping: ColumnMapping | Spec | str | os.PathLike[str],
    target: Target = "gdc",
    waive: Collection[str] = (),
) -> pd.DataFrame:
    """The harmonized table, as text, with one column for each attribute.

    `mapping` is what `match_values` or `match_schema` gave, a dict of column to attribute, or a spec or its path.
    A spec has its own target, and takes a DataFrame for each of its datasets. What is still open is left empty, with a
    warning, and listed in `attrs["open"]`. So are the cells that fail a check, unless `waive` has its name.
    """
    frames = source if isinstance(source, list) else [source]
    tables = [as_table(frame) for frame in frames]
    if isinstance(mapping, Spec | str | os.PathLike):
        return _output(mapping if isinstance(mapping, Spec) else load_spec(Path(mapping)), tables, waive)
    standard = load_standard(target)
    _check_count(tables, 1)
    spec = _spec(tables[0], read_decisions(mapping, standard), standard)
    output = _output(spec.model_copy(update={"steps": (*spec.steps, *checks_for(spec, standard))}), tables, waive)
    output.index = frames[0].index
    return output


def _check_count(tables: Sequence[Table], expected: int) -> None:
    if len(tables) != expected:
        raise InputError(f"The mapping is for {expected} table(s), and {len(tables)} came with it.")


def _output(spec: Spec, tables: Sequence[Table], waive: Collection[str]) -> pd.DataFrame:
    _check_count(tables, len(spec.datasets))
    checks = {check.name: index for index, check in spec.checks.items()}
    if unknown := [name for name in waive if name not in checks]:
        raise UnknownName("check", unknown[0], checks)
    waived = [checks[name] for name in waive]
    spec = spec.model_copy(update={"steps": tuple(s for index, s in enumerate(spec.steps) if index not in waived)})
    output = materialize(spec, {each.name: table.cells for each, table in zip(spec.datasets, tables, strict=True)})
    failures = [f"{check.name}: {check.says}" for check in output.checks if check.status == "open"]
    frame = with_notes(to_frame(output.cells), [*output.notes, *failures])
    frame.attrs["open"] = questions = output.questions
    if questions:
        shown = "; ".join(questions[:_QUESTIONS_SHOWN]) + ("; ..." if len(questions) > _QUESTIONS_SHOWN else "")
        warnings.warn(f"This is a draft: {len(questions)} open question(s) were left empty: {shown}", stacklevel=3)
    return frame


def _spec(table: Table, decisions: Sequence[Decision], standard: Standard) -> Spec:
    columns = [each for each in decisions if each.kind == "column"]
    sources, context = _sources(columns), context_of(table)
    _check_belonging(decisions, columns)
    parts: list[SpecPart] = [Unmapped(_DATASET, each.column, open=True) for each in columns if each.is_open]
    for name, column in sources.items():
        mapped, attribute = Mapped(_DATASET, column, name), standard.attribute(name)
        own = [each for each in decisions if (each.column, each.attribute) == (column, name)]
        unit = _unit(table, context, column, attribute, [each for each in own if each.kind == "unit"])
        values = _values(table, context, column, attribute, unit, [each for each in own if each.kind == "value"])
        parts += [mapped, *(ValueChoice(mapped, each.value, each.target, each.is_open) for each in values)]
        parts += [UnitChoice(mapped, unit.target or None, unit.is_open)] if unit else []
    return build_spec(standard, [SpecDataset(name=_DATASET)], parts, [(_DATASET, each.column) for each in columns]).spec


def _sources(columns: Sequence[Decision]) -> dict[str, str]:
    """For each attribute, the one column that fills it."""
    sources: dict[str, str] = {}
    for each in columns:
        if each.attribute and sources.setdefault(each.attribute, each.column) != each.column:
            raise InputError(
                f"Columns {sources[each.attribute]!r} and {each.column!r} are both mapped to {each.attribute}. "
                "Map one of them, or combine them into one column first."
            )
    return sources


def _check_belonging(decisions: Sequence[Decision], columns: Sequence[Decision]) -> None:
    """Rows of a column that is mapped elsewhere, or that has no row of its own, would otherwise be lost."""
    mapped = {(each.column, each.attribute) for each in columns}
    for each in decisions:
        if mapped.isdisjoint([(each.column, each.attribute), (each.column, "")]):
            raise InputError(
                f"The mapping has a {each.kind} row for {each.column!r} and attribute {each.attribute!r}, but no "
                "row of kind 'column' for that pair. Add one, remove the row, or call match_values again."
            )


def _unit(
    table: Table, context: TableContext, column: str, attribute: Attribute, given: Sequence[Decision]
) -> Decision | None:
    """A unit that a person erased is open again, and one that was never looked for is inferred now."""
    answer = next((each.target for each in given if each.target), None)
    if given and not answer:
        return replace(given[0], status="open")
    return unit_decision(table, context, column, attribute, answer)


def _values(
    table: Table,
    context: TableContext,
    column: str,
    attribute: Attribute,
    unit: Decision | None,
    given: Sequence[Decision],
) -> list[Decision]:
    """The given decisions for the values that the column holds, and the matcher's own where none are given."""
    if attribute.type == "category" and given:
        if wrong := [each.target for each in given if each.target and each.target not in attribute.values]:
            raise UnknownName("permissible value", wrong[0], attribute.values, place=attribute.name)
        fresh = [Decision("value", column, value=text, status="open") for text in value_counts(cells_of(table, column))]
    else:
        # What the matcher said of a number holds for one unit only, and the unit may have been edited since.
        fresh, _ = value_decisions(table, context, column, attribute, unit)
        given = [each for each in given if not each.is_untouched]
    held = value_counts(cells_of(table, column)) if given else {}
    return list({each.value: each for each in [*fresh, *_agreeing(given)] if each.value in held or not given}.values())


def _agreeing(decisions: Sequence[Decision]) -> Sequence[Decision]:
    targets: dict[str, str] = {}
    for each in decisions:
        if targets.setdefault(each.value, each.target) != each.target:
            raise InputError(
                f"The mapping sends {each.value!r} of {each.column!r} to both {targets[each.value]!r} and "
                f"{each.target!r}. Keep one of the rows."
            )
    return decisions
