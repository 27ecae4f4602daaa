"""A table of text, and how it was read."""

from dataclasses import dataclass, field

import pyarrow as pa
from pydantic import BaseModel, ConfigDict


class Reading(BaseModel):
    """How a file is read. A field left at None is detected; a table's own reading has it filled in."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_row: int | None = None


@dataclass(frozen=True)
class Table:
    """`cells` has uniquely named string columns and no nulls: the empty cell is the empty string."""

    cells: pa.Table
    reading: Reading = field(default_factory=Reading)
    descriptions: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
