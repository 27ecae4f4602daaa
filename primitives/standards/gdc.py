"""The built-in GDC standard."""

from functools import cache
from pathlib import Path

from harmolog.primitives.standards.standard import Standard

GDC_FILE = Path(__file__).with_name("gdc.json")


@cache
def gdc() -> Standard:
    """The names, permissible values, types, units and bounds of the GDC data dictionary."""
    return Standard.model_validate_json(GDC_FILE.read_bytes())
