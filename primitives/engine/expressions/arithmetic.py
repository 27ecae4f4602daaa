"""Functions of numbers."""

import math
from decimal import Context, Decimal, DecimalException, DivisionByZero, InvalidOperation, Overflow, Underflow
from fractions import Fraction

from harmolog.primitives.engine.expressions.values import Uncomputable, Value, as_number, as_text, as_whole
from harmolog.primitives.units.numbers import to_decimal
from harmolog.primitives.units.units import convert_unit

_POWERS = Context(prec=12, Emax=200, Emin=-200, traps=[DivisionByZero, InvalidOperation, Overflow, Underflow])
_EXACT_BITS = 900


def divide(dividend: Value, divisor: Value) -> Value:
    if as_number(divisor) == 0:
        raise Uncomputable("it divides by zero")
    return as_number(dividend) / as_number(divisor)


def power(base: Value, exponent: Value) -> Value:
    number, times = as_number(base), as_number(exponent)
    try:
        bits = max(abs(number.numerator), number.denominator).bit_length()
        if times.denominator == 1 and abs(times) * max(bits, 1) <= _EXACT_BITS:
            return number ** int(times)
        return Fraction(_POWERS.power(Decimal(as_text(number)), Decimal(as_text(times))))
    except (DecimalException, OverflowError, ZeroDivisionError):
        raise Uncomputable(
            f"{as_text(base)} to the power of {as_text(exponent)} is undefined or out of range"
        ) from None


def remainder(dividend: Value, divisor: Value) -> Value:
    """It has the divisor's sign, as in a spreadsheet."""
    return as_number(dividend) - as_number(divisor) * math.floor(as_number(divide(dividend, divisor)))


def logarithm(value: Value, *, natural: bool) -> Value:
    if as_number(value) <= 0:
        raise Uncomputable(f"{as_text(value)} has no logarithm")
    return Fraction((_POWERS.ln if natural else _POWERS.log10)(to_decimal(as_number(value))))


def round_half_up(value: Value, places: Value = "0") -> Value:
    """Halves go away from zero, as in a spreadsheet. The result is text, so that it shows all its places."""
    number, digits = as_number(value), as_whole(places, -20, 20)
    units = math.floor(abs(number) * Fraction(10) ** digits + Fraction(1, 2))
    return format(Decimal(f"{units if number > 0 else -units}e{-digits}"), "f")


def in_unit(value: Value, source: Value, target: Value) -> Value:
    return convert_unit(as_number(value), as_text(source), as_text(target))


def bins(value: Value, *labels_and_cuts: Value) -> Value:
    """A number that lies on a cut belongs to the bin above it."""
    number = as_number(value)
    return labels_and_cuts[2 * sum(number >= as_number(cut) for cut in labels_and_cuts[1::2])]
