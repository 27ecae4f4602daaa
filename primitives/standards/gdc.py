"""The built-in GDC standard."""

from harmolog.primitives.standards.built_in import built_in, file_of
from harmolog.primitives.standards.standard import Standard

GDC_FILE = file_of("gdc")


def gdc() -> Standard:
    """The names, permissible values, types, units and bounds of the GDC data dictionary."""
    return built_in("gdc")
