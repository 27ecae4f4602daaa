"""Turning a cell's text into a value of an attribute, and checking the result."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from typing import Literal

from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.units.dates import Date, parse_date
from harmolog.primitives.units.numbers import number_text, parse_number, plain_text, to_decimal
from harmolog.primitives.units.times import TimeFault, parse_time, read_time, write_time
from harmolog.primitives.units.units import convert_unit, is_time, same_unit

_NumberFault = Literal["not_a_number", "not_whole", "too_precise", "below", "above"]
Fault = Literal["not_permissible", "constrained", "too_early", "too_late"] | _NumberFault | TimeFault

BAR = "|"
"""What stands between the values of a list."""
Rounding = Literal["down", "nearest"]
"""Towards zero, so that days to birth mirror the age; or with halves away from zero."""

_WHOLE = re.compile(r"[+-]?[0-9]+")
_DECIMAL = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_CLOCK_TIME = "%Y-%m-%d %H:%M:%S"
_HALF_UP = Context(prec=400, rounding=ROUND_HALF_UP)


@dataclass(frozen=True)
class Converted:
    text: str | None
    """The output cell, or None where there is a fault."""
    fault: Fault | None = None
    number: Decimal | None = None
    """The number in the attribute's unit, even where it is out of range."""


def convert(text: str, attribute: Attribute, unit: str | None) -> Converted:
    """`text`, which is in `unit`, as a value of the attribute. For a date, `unit` is the order of day and month."""
    if not text or attribute.takes_any_text or text in attribute.values:
        return Converted(text)
    converted = _of_its_type(text, attribute, unit)
    if converted.text and attribute.constraints and not _meets_constraints([converted], attribute):
        return Converted(None, "constrained", converted.number)
    return converted


def convert_rounding(text: str, attribute: Attribute, unit: str | None, rounding: Rounding | None) -> Converted:
    """As `convert`, with any decimals that the attribute does not take rounded away."""
    converted = convert(text, attribute, unit)
    if not rounding or converted.number is None or converted.fault not in ("not_whole", "too_precise"):
        return converted
    step = Decimal(1).scaleb(-(attribute.decimals or 0))
    number = converted.number.quantize(step, ROUND_DOWN if rounding == "down" else ROUND_HALF_UP, _HALF_UP)
    return convert(number_text(number or Decimal(0)), attribute, None)


def convert_written(text: str, attribute: Attribute) -> Converted:
    """As `convert`, for text that is meant for the output, and so may have the standard's own format."""
    if text in attribute.values:
        return Converted(text)
    if attribute.time_format and (moment := read_time(text, attribute.time_format)):
        text = (moment if attribute.type == "date" else moment.timetz()).isoformat()
    return convert(text.replace(",", ".") if attribute.decimal_mark == "," else text, attribute, None)


def check_cell(text: str, attribute: Attribute) -> str | None:
    """Why `text` cannot stand in the attribute's output column, or None where it can."""
    if attribute.many and BAR in text and text not in attribute.values and not attribute.takes_any_text:
        return _check_list(text.split(BAR), attribute)
    converted = convert_written(text, attribute)
    if converted.fault:
        return describe_fault(converted.fault, attribute)
    if converted.text == text or (attribute.type == "integer" and _WHOLE.fullmatch(text)):
        return None
    return f"must be written {converted.text!r}"


def _check_list(parts: list[str], attribute: Attribute) -> str | None:
    alone = attribute.model_copy(update={"constraints": {}})
    for part in parts:
        if why := check_cell(part, alone) if part else "is empty":
            return f"holds {part!r}, which {why}"
    fits = not attribute.constraints or _meets_constraints([convert_written(part, alone) for part in parts], attribute)
    return None if fits else describe_fault("constrained", attribute)


def rounded(number: Decimal, attribute: Attribute) -> Decimal:
    """To the decimals that the attribute takes, with halves away from zero."""
    return number if attribute.decimals is None else _HALF_UP.quantize(number, Decimal(1).scaleb(-attribute.decimals))


def describe_fault(fault: Fault, attribute: Attribute) -> str:
    """The fault as the end of a sentence that starts with the value."""
    if fault in ("below", "above"):
        name, bound = ("minimum", attribute.minimum) if fault == "below" else ("maximum", attribute.maximum)
        return f"is {fault} the {name} of {number_text(Decimal(repr(bound)))} {attribute.unit or ''}".rstrip()
    if fault in ("too_early", "too_late"):
        side, moment = ("before", attribute.earliest) if fault == "too_early" else ("after", attribute.latest)
        return f"is {side} {moment and write_time(moment, attribute.time_format or '')}, the standard's limit"
    if fault == "constrained":
        return f"does not meet the standard's {json.dumps(attribute.constraints, ensure_ascii=False):.200}"
    return {
        "not_a_number": "is not a plain number",
        "not_whole": "is not a whole number",
        "too_precise": f"has more decimals than the {attribute.decimals} that the standard takes",
        "not_permissible": "is not a permissible value",
        "not_a_date": "is not a date",
        "ambiguous_date": "may be day-first or month-first",
        "two_digit_year": "has a year with no century",
        "not_a_time": "is not a time of day",
        "no_day": "is not a whole date, which the standard asks for",
        "no_time": "has no time of day, which the standard asks for",
        "no_zone": "has no time zone, which the standard asks for",
        "has_zone": "has a time zone, which the standard cannot hold",
    }[fault]


def _of_its_type(text: str, attribute: Attribute, unit: str | None) -> Converted:
    if attribute.type == "category":
        return Converted(None, "not_permissible")
    if attribute.time_format:
        return _convert_time(text, attribute, unit, attribute.time_format)
    if attribute.type == "date":
        moment = parse_time(text, unit, f"{_CLOCK_TIME}[%z]") if attribute.keeps_time else "no_time"
        if isinstance(moment, datetime) or moment == "not_a_time":
            return Converted(f"{moment:{_CLOCK_TIME}}") if isinstance(moment, datetime) else Converted(None, moment)
        parsed = parse_date(text, unit)
        return Converted(parsed.iso) if isinstance(parsed, Date) else Converted(None, parsed)
    return Converted(text) if attribute.type == "text" else _convert_number(text, attribute, unit)


def _meets_constraints(parts: list[Converted], attribute: Attribute) -> bool:
    # Imported here because few attributes have constraints, and the validator is slow to load.
    from harmolog.primitives.standards.constraints import checker, json_number

    values = [part.text if part.number is None else json_number(part.number) for part in parts]
    return checker(attribute.constraints)(values if attribute.many else values[0])


def _convert_time(text: str, attribute: Attribute, order: str | None, form: str) -> Converted:
    moment = parse_time(text, order, form)
    if not isinstance(moment, datetime):
        return Converted(None, moment)
    if attribute.earliest and _in_utc(moment) < _in_utc(attribute.earliest):
        return Converted(None, "too_early")
    if attribute.latest and _in_utc(moment) > _in_utc(attribute.latest):
        return Converted(None, "too_late")
    return Converted(write_time(moment, form))


def _in_utc(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _convert_number(text: str, attribute: Attribute, unit: str | None) -> Converted:
    number = parse_number(text)
    if number is None:
        return Converted(None, "not_a_number")
    whole = attribute.type == "integer"
    if unit and attribute.unit and not same_unit(unit, attribute.unit):
        exact = convert_unit(Fraction(number), unit, attribute.unit)
        # Time is counted in completed units on either side of zero, so that days to birth mirror the age.
        number = Decimal(int(exact)) if whole and is_time(unit) else rounded(to_decimal(exact), attribute)
        if exact < 0 == number == attribute.minimum:
            return Converted(None, "below", to_decimal(exact))
        text = number_text(number)
    fault = _number_fault(number, attribute)
    if fault:
        return Converted(None, fault, number)
    return Converted(number_text(number) if whole else _written(plain_text(text), number, attribute), None, number)


def _written(text: str, number: Decimal, attribute: Attribute) -> str:
    if attribute.decimals is not None:
        text = f"{number:.{attribute.decimals}f}"
    elif attribute.decimal_mark and not _DECIMAL.fullmatch(text):
        text = number_text(number)
    return text.replace(".", attribute.decimal_mark or ".")


def _number_fault(number: Decimal, attribute: Attribute) -> Fault | None:
    if attribute.minimum is not None and number < Decimal(repr(attribute.minimum)):
        return "below"
    if attribute.maximum is not None and number > Decimal(repr(attribute.maximum)):
        return "above"
    if attribute.type == "integer" and number != number.to_integral_value():
        return "not_whole"
    return None if rounded(number, attribute) == number else "too_precise"
