"""The files that hold what is known about clinical wording and quantities, and their reader."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def data_file(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def word_set(name: str) -> frozenset[str]:
    """One of the lists in words.toml."""
    return frozenset(data_file("words")[name])


@cache
def preferred(file: str, table: str) -> dict[str, str]:
    """A table of `preferred = [variants]`, turned round for look-up."""
    return {variant: name for name, variants in data_file(file)[table].items() for variant in variants}
