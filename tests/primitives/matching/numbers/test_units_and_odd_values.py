from collections import Counter

import pyarrow as pa
import pytest

from harmolog.primitives.matching.columns.match import match_columns
from harmolog.primitives.matching.numbers.units import infer_unit
from harmolog.primitives.standards.gdc import gdc
from harmolog.primitives.standards.load import standard_from_table
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.table import Table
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
        ("height", "Height (ft)", ["5.25", "5.92"], "", "feet"),
        ("weight", "Weight (lb)", ["45", "60", "75"], "", "pounds"),
        ("weight", "Weight (kg)", ["120", "145", "180"], "", "kg"),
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
        ("age_at_diagnosis", "Age", ["3", "7", "12"], "years"),
        ("weight", "Weight (kg)", ["160", "205", "240"], "pounds"),
        ("tumor_largest_dimension_diameter", "Size (cm)", ["18", "35", "60"], "mm"),
        ("height", "Height (ft)", ["5.4", "5.11", "6"], "feet"),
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


def numbers(*values):
    return [str(value) for value in values]


@pytest.mark.parametrize("cells", [(70, 82, 65, 725, 90, 58, 77), (70, 82, 725), (70, 82, 65, 725, 810, 58, 77)])
def test_a_slip_does_not_change_the_unit(cells):
    assert unit("weight", "weight", numbers(*cells)).target in ("kg", None)


def test_adults_ages_with_no_sign_are_counted_backwards():
    found = matched("days_to_birth", numbers(*range(15000, 30000, 1000), 99999))
    assert (found["15000"].target, found["99999"].target) == ("-15000", None)
    assert not any(match.target for match in matched("days_to_birth", numbers(*range(10, 280, 10))).values())
    assert matched("days_to_birth", numbers(*range(-30000, -15000, 1000), 20000))["20000"].status == "open"


def test_a_column_of_decimal_commas_is_read_in_its_unit():
    cells = ["150,5", "176,4", "132,25", "201,0", "999,9"]
    assert unit("weight", "Weight (lb)", cells).target == "pounds"
    found = matched("weight", cells, unit="pounds")
    assert float(found["176,4"].target) == pytest.approx(80.01, abs=0.01)
    assert [text for text, match in found.items() if match.status == "open"] == ["999,9"]


def test_a_mark_that_may_group_thousands_is_asked_among_decimal_commas():
    found = matched("test_value", ["1,5", "2,25", "0,125", "1,250", "1.250"])
    assert [match.target for match in found.values()] == ["1.5", "2.25", "0.125", None, None]


def test_m7_a_few_commas_among_plain_numbers_are_asked():
    found = matched("test_value", numbers(*range(10), "1,5", "2,3", "4,6"))
    assert {match.status for match in found.values()} == {"open"}


@pytest.mark.parametrize(
    ("attribute", "text", "target"),
    [
        ("height", "5'4\"", "162.56"),
        ("height", "5 ft 11 in", "180.34"),
        ("height", "5'14", None),
        ("weight", "5'4", None),
        ("age_at_index", "64y", "64"),
        ("age_at_index", "18m", None),
    ],
)
def test_a_value_may_give_its_own_unit(attribute, text, target):
    assert matched(attribute, [text])[text].target == target


def test_a_sum_is_offered_whole():
    assert matched("gleason_score", ["6", "3+4"])["3+4"].candidates[0].target == "7"


def test_a_slip_is_asked_and_its_column_is_not():
    cells = numbers(70, 82, 65, 725, 90, 58, 77)
    assert [unit("weight", header, cells).target for header in ("weight", "weight_kg")] == ["kg", "kg"]
    assert list(matched("weight", cells)) == ["725"]


@pytest.mark.parametrize(
    ("attribute", "true", "codes"),
    [
        ("tumor_thickness", range(5, 61, 5), [988, 990, 998, 999]),
        ("tumor_thickness", range(5, 61, 5), [990]),
        ("lymph_nodes_positive", range(7), [95, 97, 98, 99]),
        ("lymph_nodes_tested", [*range(30), *range(30), 41, 55, 72, 86], [95, 96, 97, 98, 99]),
        ("days_to_death", [*range(10, 200, 10), 5400], [999]),
        ("cigarettes_per_day", range(0, 41, 5), [88]),
        ("year_of_birth", range(1930, 1990), [1900]),
        ("year_of_birth", range(1900, 1940), []),
        ("weight", range(50, 100), []),
        ("pack_years_smoked", range(100), []),
        ("days_to_death", [*range(5, 1500, 7), 999], []),
        ("percent_tumor_cells", [0, 5, 10, 90, 95], []),
        ("test_value", [9, 12, *range(90, 100)], []),
    ],
)
def test_codes_at_the_end_of_a_field_are_asked_and_true_numbers_there_are_not(attribute, true, codes):
    assert list(matched(attribute, numbers(*true, *codes))) == numbers(*codes)


def test_a_suspected_code_is_offered_only_to_a_person():
    for attribute, cells in (("bmi", ["22", "31", "999"]), ("age_at_index", ["999"])):
        assert not any(candidate.score for candidate in matched(attribute, cells)["999"].candidates)


def beside(header, other, units, attribute="weight"):
    cells = numbers(70, 82, 65, 90)
    table = pa.table({header: cells, other: units * (4 // len(units))})
    return infer_unit(column(cells, header), Counter(cells), gdc().attribute(attribute), table)


@pytest.mark.parametrize(
    ("header", "other", "given", "attribute", "expected"),
    [
        ("Weight", "Weight unit", ["lb", "LBS", "", "NA"], "weight", "pounds"),
        ("height", "height_units", ["in"], "height", "inches"),
        ("AGE", "AGEU", ["MONTHS"], "age_at_index", "months"),
        ("VSSTRESN", "VSSTRESU", ["lb"], "weight", "pounds"),
        ("Age at diagnosis", "age_unit", ["months"], "age_at_diagnosis", "months"),
        ("Weight", "Unit", ["ICU"], "weight", "kg"),
        ("Weight", "Dose unit", ["g"], "weight", "kg"),
        ("Weight (kg)", "Unit of weight", ["lb"], "weight", None),
        ("Weight", "WeightUnit", ["1", "2"], "weight", None),
    ],
)
def test_a_column_beside_the_number_states_its_unit(header, other, given, attribute, expected):
    assert beside(header, other, given, attribute).target == expected


def test_mixed_units_are_asked_and_none_is_suggested():
    match = beside("Weight", "Weight unit", ["kg", "lb"])
    assert (match.status, "transform" in match.reason) == ("open", True)
    assert not any(candidate.score for candidate in match.candidates)


def test_m4_a_real_bmi_is_untouched_and_an_impossible_one_is_asked():
    assert list(matched("bmi", numbers(12.5, 22.1, 71, 0, 2.4, 250))) == ["0", "2.4", "250"]


def test_a_number_on_another_scale_is_asked_with_its_conversion():
    packs = matched("cigarettes_per_day", numbers(0, 0.5, 2), header="packs per day")
    assert {text: match.candidates[0].target for text, match in packs.items()} == {"0.5": "10", "2": "40"}
    assert matched("tumor_purity", ["45"])["45"].candidates[0].target == "0.45"
    assert not matched("tumor_purity", numbers(0.1, 0.9))
    assert not matched(Attribute(name="tumor_purity", type="number", maximum=100), ["45"])


@pytest.mark.parametrize(("ages", "expected"), [((30, 86), "years"), ((1, 100), None), ((360, 960), None)])
def test_m6_adults_ages_at_diagnosis_are_in_years(ages, expected):
    assert unit("age_at_diagnosis", "Age at diagnosis", numbers(*range(*ages))).target == expected


@pytest.mark.parametrize(("ages", "status"), [((360, 960, 12), "open"), ((45, 95), "accepted")])
def test_a_column_far_from_the_target_tables_range_is_asked(ages, status):
    target = standard_from_table(Table(pa.table({"Age": numbers(*range(31, 80))})), "t")
    assert target.attribute("Age").usual == (40, 70)
    assert match_columns([column(numbers(*range(*ages)), "Age")], target, method="lexical").matches[0].status == status
