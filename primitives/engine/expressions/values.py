"""What an expression computes with: text as it was read, and exact numbers."""

from fractions import Fraction

from harmolog.primitives.units.numbers import number_text, parse_number, to_decimal

Value = str | Fraction

_TRUTH = {"yes": True, "true": True, "no": False, "false": False}


class Uncomputable(Exception):
    """Why a function has no result for these values."""


Result = Value | Uncomputable


def as_text(value: Value) -> str:
    return value if isinstance(value, str) else number_text(to_decimal(value))


def as_number(value: Value) -> Fraction:
    if isinstance(value, Fraction):
        return value
    number = parse_number(value)
    if number is None:
        raise Uncomputable(f"{value[:80]!r} is not a plain number")
    return Fraction(number)


def as_whole(value: Value, lowest: int, highest: int) -> int:
    number = as_number(value)
    if number.denominator != 1 or not lowest <= number <= highest:
        raise Uncomputable(f"{as_text(value)} is not a whole number from {lowest} to {highest}")
    return int(number)


def as_truth(value: Value) -> bool | None:
    """None for the empty cell, of which nothing is known."""
    text = as_text(value).strip().lower()
    if value != "" and text not in _TRUTH:
        raise Uncomputable(f"{as_text(value)[:80]!r} is neither yes nor no")
    return _TRUTH.get(text)


def yes_no(truth: bool | None) -> str:
    return "" if truth is None else "yes" if truth else "no"
