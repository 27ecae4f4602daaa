import pytest

from harmolog.primitives.matching.columns.match import match_columns
from harmolog.primitives.matching.context import table_context
from harmolog.primitives.matching.numbers.units import infer_unit
from harmolog.primitives.standards.gdc import gdc
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import value_counts
from tests.primitives.matching.tables import cells, profiles

SIZE = "tumor_largest_dimension_diameter"


def unit(attribute, **columns):
    """The unit of the first column."""
    attribute = gdc().attribute(attribute) if isinstance(attribute, str) else attribute
    table, found = cells(**columns), profiles(**columns)
    return infer_unit(found[0], value_counts(table.column(0)), attribute, table, context=table_context("", found))


@pytest.mark.parametrize(
    ("attribute", "columns", "cause"),
    [
        (SIZE, {"size": [2, 5, 7, 11]}, "mm"),
        ("weight", {"weight": range(88, 104)}, "pounds"),
        ("weight", {"weight": range(30, 78, 2)}, "unit"),
        ("weight", {"weight": range(50, 74), "age": range(6, 12)}, "children"),
        ("tumor_thickness", {"tumor_thickness": [2, 3, 9]}, "unit"),
        (Attribute(name="ferritin", type="number", unit="ng/mL"), {"ferritin": [40, 90]}, "unit"),
    ],
)
def test_c6_a_unit_that_nobody_stated_is_asked_where_another_fits(attribute, columns, cause):
    match = unit(attribute, **columns)
    assert (match.status, cause in match.reason) == ("open", True)
    assert match.suggestion is None or cause == "unit"


@pytest.mark.parametrize(
    ("attribute", "columns", "expected"),
    [
        (SIZE, {"size_mm": [2, 5, 7, 11]}, "mm"),
        ("weight", {"weight": range(58, 82), "age": range(40, 64)}, "kg"),
        ("breslow_thickness", {"breslow": [0.8, 1.5, 2.4]}, "mm"),
        (Attribute(name="bmi", type="number", unit="kg/m2"), {"bmi": [22, 31]}, "kg/m2"),
        (Attribute(name="sbp", type="number", unit="mmHg"), {"sbp": [118, 141]}, "mmHg"),
    ],
)
def test_c6_a_unit_is_taken_where_it_is_stated_or_no_other_fits(attribute, columns, expected):
    assert unit(attribute, **columns).target == expected


def test_c10_a_unit_is_suggested_only_where_no_other_is_likely():
    assert unit("age_at_diagnosis", age=[66, 71]).suggestion == "years"
    assert unit("days_to_death", survival=[14, 30]).suggestion is None


@pytest.mark.parametrize(
    ("attribute", "columns", "expression", "summed_in"),
    [
        (
            "age_at_index",
            {"Age (y)": [1, 4], "Age (mo)": [10, 0, 3]},
            "[Age (y)] * 12 + coalesce([Age (mo)], 0)",
            "months",
        ),
        ("height", {"ht_in": [2, 11, 7], "ht_ft": [5, 6]}, "[ht_ft] * 12 + coalesce([ht_in], 0)", "inches"),
        ("weight", {"weight_lb": [6, 8], "oz": [3, 15]}, "[weight_lb] * 16 + coalesce([oz], 0)", "ounces"),
    ],
)
def test_c9_parts_of_one_quantity_are_asked_with_their_sum(attribute, columns, expression, summed_in):
    column = match_columns(profiles(**columns), gdc(), method="lexical").matches[0]
    for match in (unit(attribute, **columns), column):
        assert (match.status, match.suggestion) == ("open", None)
        assert (match.sum.expression, match.sum.unit) == (expression, summed_in)


@pytest.mark.parametrize("other", [{"age_months": [14, 51]}, {"followup_months": [3, 9]}])
def test_c9_the_same_quantity_in_another_unit_or_another_quantity_is_no_part(other):
    assert unit("age_at_index", age_years=[1, 4], **other).target == "years"
