"""Numbers as text, read and written with no binary rounding."""

import re
from decimal import Context, Decimal
from fractions import Fraction

# The lengths are bounded so that no cell can ask for an integer of a million digits.
_PLAIN = re.compile(r"[+-]?(?:[0-9]{1,60}(?:\.[0-9]{0,60})?|\.[0-9]{1,60})(?:[eE][+-]?[0-9]{1,2})?")
_EXACT = Context(prec=400)
_ROUNDED = Context(prec=12)


def parse_number(text: str) -> Decimal | None:
    """The number that `text` plainly is. None for `1,5`, `>=90`, `nan` and all else that needs a reading."""
    text = plain_text(text)
    return Decimal(text) if _PLAIN.fullmatch(text) else None


def plain_text(text: str) -> str:
    """A number's text without surrounding space, and with a typographic minus sign as a hyphen."""
    return text.strip().replace("−", "-")


def to_decimal(number: Fraction) -> Decimal:
    """The same number, or twelve significant digits of it where its decimals never end."""
    ends = pow(10, 64, number.denominator) == 0
    return (_EXACT if ends else _ROUNDED).divide(Decimal(number.numerator), Decimal(number.denominator))


def number_text(number: Decimal) -> str:
    """The number with no exponent, no trailing zeros and no negative zero."""
    return format(number.normalize(_EXACT), "f") if number else "0"
