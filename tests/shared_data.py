"""Public test data that lies outside the project."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("HARMOLOG_TEST_DATA") or ROOT.parent / "shared" / "data")


def shared(name):
    """The path of a public data file. Skips the test where the data is absent."""
    path = DATA / name
    if not path.exists():
        pytest.skip(f"{name} is not in {DATA}; set HARMOLOG_TEST_DATA to the folder of public test data")
    return path
