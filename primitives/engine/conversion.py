"""Turning a cell's text into a value of an attribute, and checking the result."""

import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Literal

from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.units.dates import Date, DateFault, parse_date
from harmolog.primitives.units.numbers import number_text, parse_number, plain_text, to_decimal
from harmolog.primitives.units.units import convert_unit, is_time, same_unit

Fault = Literal["not_a_number", "not_whole", "below", "above", "not_permissible"] | DateFault

_WHOLE = re.compile(r"[+-]?[0-9]+")


@dataclass(frozen=True)
class Converted:
    text: str | None
    """The output cell, or None where there is a fault."""
    fault: Fault | None = None
    number: Decimal | None = None
    """The number in the attribute's unit, even where it is out of range."""


def convert(text: str, attribute: Attribute, unit: str | None) -> Converted:
    """`text`, which is in `unit`, as a value of the attribute. For a date, `unit` is the order of day and month."""
    if not text or attribute.type == "text" or text in attribute.values:
        return Converted(text)
    if attribute.type == "category":
        return Converted(None, "not_permissible")
    if attribute.type == "date":
        parsed = parse_date(text, unit)
        return Converted(parsed.iso) if isinstance(parsed, Date) else Converted(None, parsed)
    return _convert_number(text, attribute, unit)


def check_cell(text: str, attribute: Attribute) -> str | None:
    """Why `text` cannot stand in the attribute's output column, or None where it can."""
    if text in attribute.values:
        return None
    converted = convert(text, attribute, None)
    if converted.fault:
        return describe_fault(converted.fault, attribute)
    if converted.text == text or (attribute.type == "integer" and _WHOLE.fullmatch(text)):
        return None
    return f"must be written {converted.text!r}"


def describe_fault(fault: Fault, attribute: Attribute) -> str:
    """The fault as the end of a sentence that starts with the value."""
    if fault in ("below", "above"):
        name, bound = ("minimum", attribute.minimum) if fault == "below" else ("maximum", attribute.maximum)
        return f"is {fault} the {name} of {number_text(Decimal(repr(bound)))} {attribute.unit or ''}".rstrip()
    return {
        "not_a_number": "is not a plain number",
        "not_whole": "is not a whole number",
        "not_permissible": "is not a permissible value",
        "not_a_date": "is not a date",
        "ambiguous_date": "may be day-first or month-first",
        "two_digit_year": "has a year with no century",
    }[fault]


def _convert_number(text: str, attribute: Attribute, unit: str | None) -> Converted:
    number = parse_number(text)
    if number is None:
        return Converted(None, "not_a_number")
    whole = attribute.type == "integer"
    if unit and attribute.unit and not same_unit(unit, attribute.unit):
        exact = convert_unit(Fraction(number), unit, attribute.unit)
        # Time is counted in completed units on either side of zero, so that days to birth mirror the age.
        number = Decimal(int(exact)) if whole and is_time(unit) else to_decimal(exact)
        if exact < 0 == number == attribute.minimum:
            return Converted(None, "below", to_decimal(exact))
        text = number_text(number)
    fault = _number_fault(number, attribute)
    if fault:
        return Converted(None, fault, number)
    return Converted(number_text(number) if whole else plain_text(text), None, number)


def _number_fault(number: Decimal, attribute: Attribute) -> Fault | None:
    if attribute.minimum is not None and number < Decimal(repr(attribute.minimum)):
        return "below"
    if attribute.maximum is not None and number > Decimal(repr(attribute.maximum)):
        return "above"
    if attribute.type == "integer" and number != number.to_integral_value():
        return "not_whole"
    return None
