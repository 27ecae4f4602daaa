"""Tables and standards, as a notebook gives them."""

import logging
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.matching.context import TableContext, table_context
from harmolog.primitives.standards import load
from harmolog.primitives.standards.standard import Standard
from harmolog.primitives.tables import read
from harmolog.primitives.tables.frames import from_frame, to_frame
from harmolog.primitives.tables.profile import ColumnProfile, profile_column, profile_table
from harmolog.primitives.tables.table import Reading, Table

Target = str | os.PathLike[str] | Standard | pd.DataFrame

_PROFILE_FIELDS = ["kind", "categorical", "rows", "empty", "distinct", "minimum", "median", "maximum", "description"]


def read_table(
    path: str | os.PathLike[str],
    *,
    encoding: str | None = None,
    separator: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
) -> pd.DataFrame:
    """A file as a DataFrame of text, in which `NA`, `0012` and the empty cell stay as they were written.

    What is not given is detected. Descriptions of the columns, where the file has them, go in `attrs["descriptions"]`,
    and their group headers in `attrs["groups"]`.
    """
    reading = Reading(encoding=encoding, separator=separator, sheet=sheet, header_row=header_row)
    table = read.read_table(Path(path), reading)
    frame = with_notes(to_frame(table.cells), table.notes)
    frame.attrs["descriptions"] = dict(table.descriptions)
    frame.attrs["groups"] = dict(table.groups)
    return frame


def profile(source: pd.DataFrame) -> pd.DataFrame:
    """One row for each column: its kind, its counts and, for numbers, its range."""
    rows = [
        [each.name, *(getattr(each, field) for field in _PROFILE_FIELDS)] for each in profile_table(as_table(source))
    ]
    return pd.DataFrame(rows, columns=["column", *_PROFILE_FIELDS])


def load_standard(target: Target = "gdc") -> Standard:
    """The standard that "gdc", the path of a dictionary or table, or a DataFrame stands for."""
    if isinstance(target, Standard):
        return target
    if isinstance(target, pd.DataFrame):
        return load.standard_from_table(as_table(target), "table")
    if isinstance(target, str | os.PathLike):
        return load.load_standard(target if isinstance(target, str) else Path(target))
    raise InputError(f"A target is 'gdc', a path, a Standard or a DataFrame, and this is a {type(target).__name__}.")


def as_table(source: pd.DataFrame) -> Table:
    if not isinstance(source, pd.DataFrame):
        raise InputError(f"A DataFrame was expected, not a {type(source).__name__}. To read a file, use read_table.")
    descriptions, groups = (dict(source.attrs.get(name, {})) for name in ("descriptions", "groups"))
    return replace(from_frame(source), descriptions=descriptions, groups=groups)


def cells_of(table: Table, column: str) -> pa.ChunkedArray:
    if column not in table.cells.column_names:
        raise UnknownName("column", column, table.cells.column_names, place="the source")
    return table.cells[column]


def profile_of(table: Table, column: str) -> ColumnProfile:
    return profile_column(column, cells_of(table, column), table.descriptions.get(column, ""))


def context_of(table: Table) -> TableContext:
    return table_context("", profile_table(table), table.groups)


def with_notes(frame: pd.DataFrame, notes: Iterable[str]) -> pd.DataFrame:
    """The frame, with what its maker should be told kept in `attrs["notes"]` and logged."""
    frame.attrs["notes"] = list(dict.fromkeys(notes))
    for note in frame.attrs["notes"]:
        logging.getLogger("harmolog").warning(note)
    return frame
