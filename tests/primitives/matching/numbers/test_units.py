import pytest

from harmolog.primitives.engine.conversion import convert
from harmolog.primitives.errors import InputError
from harmolog.primitives.matching.columns.match import match_columns
from harmolog.primitives.matching.context import table_context
from harmolog.primitives.matching.numbers.quantities import source_unit
from harmolog.primitives.matching.numbers.units import infer_unit
from harmolog.primitives.standards.gdc import gdc
from harmolog.primitives.standards.standard import Attribute, Standard
from harmolog.primitives.tables.profile import value_counts
from harmolog.primitives.units.units import convertible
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


def analyte(name, unit, **fields):
    return Attribute(name=name, type="number", unit=unit, **fields)


@pytest.mark.parametrize(
    ("attribute", "columns", "converted"),
    [
        (analyte("glucose", "mg/dL"), {"Glucose (mmol/l)": [5.5]}, 99.1),
        (analyte("serum_creatinine", "umol/L"), {"creatinine_mg_dl": [1.0]}, 88.4),
        (analyte("bun", "mg/dL"), {"bun": [5], "bun_unit": ["mmol/L"]}, 14.0),
        (analyte("lb1", "g/dL", description="Haemoglobin"), {"hb_g_l": [135]}, 13.5),
        (analyte("calcium", "mg/dL"), {"calcium": [9.4]}, 9.4),
        (analyte("platelets", "10^9/L"), {"platelets (10^9/l)": [250]}, 250),
        (analyte("protein", "g/dL", minimum=3, maximum=12), {"protein": [7.1]}, 7.1),
    ],
)
def test_c5_an_analyte_converts_between_mass_and_molar_units(attribute, columns, converted):
    (text,), *_ = columns.values()
    match = unit(attribute, **columns)
    assert match.status == "accepted", match.reason
    assert float(convert(str(text), attribute, match.target).text) == pytest.approx(converted, abs=0.05)


@pytest.mark.parametrize(
    ("attribute", "columns", "cause"),
    [
        (analyte("hemoglobin", "g/dL"), {"hemoglobin": [128, 141]}, "g/L"),
        (analyte("glucose", "mg/dL"), {"glucose": [5.1, 6.2]}, "mmol/L"),
        (analyte("glucose", "mg/dL"), {"glucose (mg/dL)": [5.1, 6.2]}, "does not bear out"),
        (analyte("calcium", "mg/dL"), {"calcium (mEq/L)": [8, 9]}, "mEq/L"),
        (analyte("retinol", "ug/dL"), {"retinol (µmol/L)": [1.8]}, "molar mass"),
        (analyte("protein", "g/dL", minimum=3, maximum=12), {"protein": [71]}, "unit"),
    ],
)
def test_c5_an_analyte_whose_unit_is_in_doubt_is_asked(attribute, columns, cause):
    match = unit(attribute, **columns)
    assert (match.status, cause in match.reason) == ("open", True)


def test_the_recorded_unit_alone_fixes_the_factor():
    recorded = source_unit("mmol/L", analyte("ldl", "mg/dL"))
    assert recorded == "mmol/L at 386.65 g/mol"
    assert convert("2", analyte("anything", "mg/dL"), recorded).text == "77.33"
    assert not any(convertible(each, "mg/dL") for each in ("mmol/L", "mmol/L at 0 g/mol", "kg at 18 g/mol"))


@pytest.mark.parametrize(
    ("beside", "expected"),
    [
        ({}, None),
        ({"height_cm": range(120, 144)}, None),
        ({"height": range(160, 184)}, "kg"),
        ({"age": range(40, 64)}, "kg"),
    ],
)
def test_weights_pass_as_kilograms_only_where_the_table_shows_adults(beside, expected):
    assert unit("weight", weight=range(60, 84), **beside).target == expected


@pytest.mark.parametrize(
    ("attribute", "columns", "expected"),
    [
        ("age_at_diagnosis", {"age_at_diagnosis": range(30, 54), "age_type": ["months"]}, "months"),
        ("age_at_diagnosis", {"age_at_diagnosis": range(30, 54), "age_group": ["Y", "O"]}, "years"),
        ("weight", {"weight": range(60, 84), "age": range(40, 64), "wt_units": ["kg", "lb"]}, None),
        ("weight", {"weight": range(60, 84), "age": range(40, 64), "wt_units": ["kg"]}, "kg"),
    ],
)
def test_a_column_of_units_is_known_by_its_cells_under_a_kindred_header(attribute, columns, expected):
    assert unit(attribute, **columns).target == expected


@pytest.mark.parametrize(
    ("header", "name", "own", "numbers", "expected"),
    [
        ("neutrophils (10^3/uL)", "neutrophils", "10^9/L", [3, 5], "10^9/L"),
        ("neutrophils (cells/mm3)", "neutrophils", "x10E9/L", [3100, 5200], "cells/uL"),
        ("AST (IU/L)", "ast", "U/L", [20, 31], "U/L"),
        ("GFR (mL/min/1.73m2)", "gfr", "mL/min/1.73m2", [80, 95], "mL/min/1.73m2"),
        ("height_in", "height", "cm", [64, 70], "inches"),
    ],
)
def test_a_unit_in_a_header_neither_hides_the_column_nor_is_asked(header, name, own, numbers, expected):
    attribute = Attribute(name=name, type="number", unit=own)
    standard = Standard(name="labs", version="1", attributes=(attribute,))
    assert match_columns(profiles(**{header: numbers}), standard).matches[0].target == name
    assert unit(attribute, **{header: numbers}).target == expected


@pytest.mark.parametrize(
    ("header", "status"), [("hematocrit %", "open"), ("hematocrit on day 8", "open"), ("hematocrit", "accepted")]
)
def test_a_measure_that_a_header_names_in_full_is_never_dropped_unasked(header, status):
    standard = Standard(name="labs", version="1", attributes=(Attribute(name="hematocrit", type="number", unit="%"),))
    assert match_columns(profiles(**{header: [38.5, 44.1]}), standard).matches[0].status == status


def test_a_ratio_of_like_amounts_is_not_taken_for_a_share():
    hba1c = Attribute(name="hba1c", type="number", unit="%")
    assert unit(hba1c, **{"hba1c (mmol/mol)": [42, 58]}).status == "open"
    assert unit(hba1c, **{"hba1c (%)": [6.0, 7.5]}).target == "percent"
    with pytest.raises(InputError, match="transform"):
        source_unit("mmol/mol", hba1c)


def test_an_attributes_own_unit_is_an_answer_though_nobody_knows_it():
    mitoses = Attribute(name="mitoses", type="number", unit="per 10 HPF")
    assert source_unit("per 10 HPF", mitoses) == "per 10 HPF"
    with pytest.raises(InputError, match="no unit"):
        source_unit("per 50 HPF", mitoses)
