from collections import Counter

import pytest

from harmolog.primitives.matching.numbers.units import infer_unit
from harmolog.primitives.standards.gdc import gdc
from harmolog.primitives.standards.standard import Attribute
from tests.primitives.matching.values.sample_columns import column, matched

DATE = Attribute(name="visit", type="date")


def unit(attribute, header, cells, description=""):
    attribute = gdc().attribute(attribute) if isinstance(attribute, str) else attribute
    return infer_unit(column(cells, header, description), Counter(cells), attribute)


@pytest.mark.parametrize(
    ("attribute", "header", "cells", "description", "expected"),
    [
        ("tumor_largest_dimension_diameter", "Tumor_Size_cm", ["3.5"], "", "cm"),
        ("age_at_diagnosis", "AGE", ["66"], "Age at diagnosis, in years", "years"),
        ("age_at_diagnosis", "age", ["24000"], "", "days"),
        ("days_to_death", "OS_MONTHS", ["14.2"], "", "months"),
        ("weight", "Weight (lbs)", ["150"], "", "pounds"),
        ("height", "height", ["170"], "", "cm"),
    ],
)
def test_a_unit_that_is_beyond_doubt_is_accepted(attribute, header, cells, description, expected):
    assert unit(attribute, header, cells, description).target == expected


@pytest.mark.parametrize(
    ("attribute", "header", "cells", "likeliest"),
    [
        ("age_at_diagnosis", "age_at_diagnosis", ["66", "71"], "years"),
        ("age_at_diagnosis", "Age", ["729", "838"], "months"),
        ("age_at_diagnosis", "age_years", ["24000"], "days"),
        ("percent_tumor_cells", "tumor_percent", ["0.4", "0.9"], "fraction"),
    ],
)
def test_m6_a_unit_in_doubt_is_asked(attribute, header, cells, likeliest):
    match = unit(attribute, header, cells)
    assert (match.status, match.candidates[0].target) == ("open", likeliest)


def test_an_attribute_with_no_unit_has_nothing_to_convert():
    assert unit("bmi", "BMI", ["22"]) is None


def test_r6_the_order_of_a_date_is_asked_unless_another_date_shows_it():
    assert unit(DATE, "visit", ["2020", "2020-03"]) is None
    assert unit(DATE, "visit", ["03/04/2020"]).status == "open"
    assert unit(DATE, "visit", ["03/04/2020", "25/04/2020"]).target == "day-first"
    assert list(matched(DATE, ["2020", "03/04/2020", "soon"], unit="day-first")) == ["soon"]


def test_m7_each_odd_value_is_a_question_with_its_count():
    odd = ["120", "M", ">=90", "-9", "1,5", "75;55"]
    found = matched("age_at_diagnosis", ["66", "45", "M", *odd], unit="years")
    assert {text: match.status for text, match in found.items()} == dict.fromkeys(odd, "open")
    assert found["M"].rows == 2
    assert [found[text].candidates[0].target for text in (">=90", "1,5")] == ["32872", "547"]


def test_a_true_age_beyond_the_cap_is_reported_at_the_cap():
    found = matched("age_at_index", ["66", "92", "99"])
    assert (found["92"].target, found["99"].target) == ("89", None)


def test_a_sentinel_is_asked_even_in_range_but_not_among_its_like():
    assert list(matched("weight", ["70", "99", "104", "999"])) == ["999"]
    assert list(matched("days_to_death", ["10", "400", "-9"])) == ["-9"]


def test_an_age_is_never_capped_at_zero_days_to_birth():
    match = matched("days_to_birth", ["66"], unit="years")["66"]
    assert (match.status, match.candidates[0].target) == ("open", "-24106")
