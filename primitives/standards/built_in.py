"""The standards that come with Harmolog. Each holds facts only, and is derived by a script."""

from functools import cache
from pathlib import Path

from harmolog.primitives.standards.standard import Standard

NAMES = ("gdc", "omop")


def file_of(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.json")


@cache
def built_in(name: str) -> Standard:
    return Standard.model_validate_json(file_of(name).read_bytes())
