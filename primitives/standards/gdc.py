"""The built-in GDC standard, and the facts that its dictionary gives only in prose."""

import tomllib
from pathlib import Path

from harmolog.primitives.standards.built_in import built_in
from harmolog.primitives.standards.standard import Standard

FACTS = tomllib.loads(Path(__file__).with_name("gdc_facts.toml").read_text(encoding="utf-8"))
AGE_LIMIT = FACTS["age_limit"]


def gdc() -> Standard:
    """The names, permissible values, types, units and bounds of the GDC data dictionary."""
    return built_in("gdc")
