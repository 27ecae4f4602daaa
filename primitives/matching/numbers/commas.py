"""Columns whose numbers are written with a decimal comma throughout."""

import re
from collections.abc import Mapping

from harmolog.primitives.units.numbers import parse_number, plain_text

_WITH_COMMA = re.compile(r"[+-]?[0-9]{1,30},[0-9]{1,30}")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}[,.][0-9]{3}")
_VALUES_TO_SHOW_A_HABIT = 3


def decimal_commas(counts: Mapping[str, int]) -> dict[str, str]:
    """Each number with a comma, as it is with a point. None unless most rows have one: a few may be lists or slips."""
    commas = [text for text in counts if "," in text and _WITH_COMMA.fullmatch(plain_text(text))]
    clear = [text for text in commas if not may_be_thousands(text)]
    if len(clear) < _VALUES_TO_SHOW_A_HABIT:
        return {}
    plain = sum(rows for text, rows in counts.items() if parse_number(text) is not None)
    habit = sum(counts[text] for text in clear) > plain
    return {text: text.replace(",", ".") for text in clear} if habit else {}


def may_be_thousands(text: str) -> bool:
    return _GROUPED.fullmatch(plain_text(text)) is not None
