"""The cells that a spreadsheet would run as formulas when it opens a CSV file."""

import re

import pyarrow as pa
import pyarrow.compute as pc

_STARTS = "^[\\s\xa0\u2000-\u200b\u3000\ufeff]*[=+\\-@]"
_INERT = r"^\s*([+-] ?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)? ?%?|[-+=@/?. ]*)\s*$"
"""A signed number, or signs alone such as `-`, `++` and `+/-`."""


def is_formula(text: str) -> bool:
    return bool(re.match(_STARTS, text, re.ASCII)) and not re.match(_INERT, text, re.ASCII)


def formulas_among(cells: pa.Array) -> pa.Array:
    """`is_formula` of each."""
    starting = pc.match_substring_regex(cells, _STARTS)
    return pc.and_not(starting, pc.match_substring_regex(cells, _INERT)) if pc.any(starting).as_py() else starting
