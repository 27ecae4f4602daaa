"""A table of text, and how it was read."""

from dataclasses import dataclass, field
from typing import Literal

import pyarrow as pa
from pydantic import BaseModel, ConfigDict, Field

READER_VERSION = 2
"""Raised whenever a file that was read before would now give other cells. Version 1 left merged cells empty, gave
some dates and declared missing values as numbers, took no name from a row of group headers, and missed the formats
and errors of a sheet whose XML has a prefix."""

DoubtKind = Literal["encoding", "decimal", "percent", "date"]


class Reading(BaseModel):
    """How a file is read. A field left at None is detected; a table's own reading has it filled in."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: str | None = None
    """csv (any delimited text), xlsx, xlsb, xls, ods, parquet, dta, sav, por, xpt or sas7bdat."""
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    """Counted from 1, as a spreadsheet does. 0 means that the file has no header."""
    skip_rows: int | None = None
    """How many rows under the header describe the columns and hold no data."""
    last_row: int | None = None
    """The last row that holds data, where notes follow the table."""
    quoted: bool | None = None
    """Whether double quotes enclose cells. If not, they are ordinary characters."""
    row_names: bool | None = None
    """Whether each row starts with a name that has no header, as R writes it."""
    member: str | None = None
    """The file to read in a zip archive."""
    keep_all_rows: bool = False
    """Whether to keep empty rows and a last row of totals."""
    empty_marks: tuple[str, ...] | None = None
    """Texts that the exporting program wrote in place of an empty cell."""
    keep_codes: bool = False
    """Whether to leave codes as they are, though they have labels."""
    labels: dict[str, dict[str, str]] = Field(default={}, repr=False)
    """For each coded column, what its codes stand for."""
    descriptions: dict[str, str] = Field(default={}, repr=False)
    """What a dictionary says of each column."""
    identifiers: tuple[str, ...] = ()
    """Columns that a dictionary marks as identifying a person. They are never categorical."""
    columns: tuple[str, ...] = Field(default=(), repr=False)
    """The columns that were found. They lead to the header in another export of the table."""
    fingerprint: str | None = Field(default=None, repr=False)
    """Tells the file that was read from another export, whose dialect has to be detected anew."""
    version: int | None = Field(default=None, repr=False)
    """Of the reader, which reads the same file again as that version did. Version 1 did not record itself."""


class Doubt(BaseModel):
    """Cells of one column that the file leaves open to several readings. The table holds them as they were found."""

    model_config = ConfigDict(frozen=True)

    kind: DoubtKind
    column: str
    cause: str
    """A sentence for the curator. It quotes no cell."""
    choices: tuple[str, ...]
    """The ways to read the column, such as `thousands` and `decimals`. One of them holds for all its cells."""
    readings: dict[str, tuple[str, ...]]
    """For each text in doubt, what it is under each of `choices`."""
    every_cell: bool = False
    """Whether the whole column is in doubt. `readings` then holds only examples."""


@dataclass(frozen=True)
class Table:
    """`cells` has uniquely named string columns and no nulls: the empty cell is the empty string."""

    cells: pa.Table
    """Or a `LongTable`, where that was allowed."""
    reading: Reading = field(default_factory=Reading)
    descriptions: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    groups: dict[str, str] = field(default_factory=dict)
    """For each column that stands under a group header, that header."""
    doubts: tuple[Doubt, ...] = ()
    sheets: tuple[str, ...] = ()
    """Those that its workbook shows."""
