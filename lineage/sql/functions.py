"""The functions that a query may call."""

from importlib.resources import files

_LINES = files(__package__).joinpath("functions.txt").read_text().splitlines()
ALLOWED_FUNCTIONS = frozenset(name for line in _LINES if not line.startswith("#") for name in line.split())
