"""A spec: all that a replay needs, and nothing that needs a database."""

from typing import Literal

from harmolog.primitives.engine.spec.steps import ColumnName, Part, Step
from harmolog.primitives.standards.standard import Standard
from harmolog.primitives.tables.table import Reading


class SpecDataset(Part):
    name: str
    reading: Reading = Reading()


class Spec(Part):
    """How to turn the datasets into one table of the standard's attributes."""

    format: Literal["harmolog-spec"] = "harmolog-spec"
    version: Literal[1] = 1
    standard: Standard
    """The standard, cut down to the attributes of the output, in the output's order."""
    datasets: tuple[SpecDataset, ...]
    steps: tuple[Step, ...]
    left_out: tuple[ColumnName, ...] = ()
    """Columns that feed no attribute."""
    open: tuple[ColumnName, ...] = ()
    """Columns whose attribute awaits an answer."""
