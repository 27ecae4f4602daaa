import datetime as dt
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harmolog.primitives.engine.conversion import convert
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.units.dates import parse_date, possible_orders
from harmolog.primitives.units.units import canonical_unit, convert_unit, convertible

AGE = Attribute(name="age", type="integer", unit="days", minimum=0, maximum=32872)
SPELLINGS = ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d %b %Y", "%d%b%Y", "%B %d, %Y", "%Y-%m-%dT08:30:00Z", "%d.%m.%Y 8:30"]


@pytest.mark.parametrize(
    ("text", "unit", "result"),
    [
        ("71", "years", "25932"),
        (" 7.1E+01 ", "yrs", "25932"),
        ("852", "months", "25932"),
        ("12.0", None, "12"),
        ("12.5", None, "not_whole"),
        ("120", "years", "above"),
        ("−9", "years", "below"),
        ("-0.001", "years", "below"),
        *((text, "years", "not_a_number") for text in ("1,5", ">=90", "75;55", "nan", "inf", "1_0", "７１", "1e999")),
    ],
)
def test_m5_m7_an_age_becomes_whole_days_or_has_a_named_fault(text, unit, result):
    converted = convert(text, AGE, unit)
    assert (converted.text or converted.fault) == result


@pytest.mark.parametrize(
    ("number", "source", "target", "result"),
    [
        ("212", "°F", "°C", "100"),
        ("1", "lb", "kg", "0.45359237"),
        ("2", "in", "cm", "5.08"),
        ("1", "mile", "m", "1609.344"),
    ],
)
def test_units_convert_exactly(number, source, target, result):
    assert convert_unit(Fraction(number), source, target) == Fraction(result)


def test_units_of_different_things_and_unknown_units_are_refused():
    assert not convertible("kg", "cm")
    for text in ("yeers", "9**9**9"):
        with pytest.raises(InputError, match="There is no unit"):
            canonical_unit(text)


@settings(derandomize=True, deadline=None)
@given(st.dates(dt.date(1880, 1, 1), dt.date(2100, 1, 1)), st.sampled_from(SPELLINGS))
def test_a_date_is_the_same_in_every_spelling(date, spelling):
    assert parse_date(date.strftime(spelling), "day-first").whole == date


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("03/04/2020", "ambiguous_date"),
        ("14/03/20", "two_digit_year"),
        ("2021-02-29", "not_a_date"),
        ("2-Jan", "not_a_date"),
    ],
)
def test_r6_no_order_century_or_day_is_invented(text, fault):
    assert parse_date(text) == fault


def test_one_date_can_rule_an_order_out():
    assert possible_orders(["03/04/2020", "NA", "14/03/2020"]) == ["day-first"]
    assert possible_orders(["03/14/2020", "14/03/2020"]) == []
