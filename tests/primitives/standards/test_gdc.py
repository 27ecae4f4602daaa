import pytest

from harmolog.primitives.standards.gdc import gdc
from harmolog.primitives.standards.load import load_standard
from harmolog.primitives.units.units import canonical_unit


def test_holds_the_papers_attributes_and_no_prose():
    assert len(gdc().by_name) == 736
    assert not any(a.description or a.labels or "." in a.name for a in gdc().attributes)
    assert load_standard("gdc") is gdc()


def test_the_only_identifier_is_submitter_id():
    assert [a.name for a in gdc().attributes if a.identifier] == ["submitter_id"]


@pytest.mark.parametrize(
    ("name", "facts"),
    [
        ("age_at_diagnosis", ("integer", "days", 0, 32872, True)),
        ("age_at_index", ("integer", "years", 0, 89, True)),
        ("days_to_birth", ("integer", "days", -32872, 0, True)),
        ("days_to_death", ("integer", "days", -32872, 32872, False)),
        ("weight", ("number", "kg", 0, None, False)),
        ("tumor_largest_dimension_diameter", ("number", "cm", 0, None, False)),
        ("percent_necrosis", ("number", "percent", 0, 100, False)),
        ("bmi", ("number", None, 0, None, False)),
        ("year_of_birth", ("integer", None, 1900, None, False)),
    ],
)
def test_numbers_have_type_unit_bounds_and_cap(name, facts):
    a = gdc().attribute(name)
    assert (a.type, a.unit, a.minimum, a.maximum, a.capped) == facts


def test_every_unit_is_known():
    assert all(canonical_unit(a.unit) for a in gdc().attributes if a.unit)


def test_booleans_and_lists_are_categories():
    assert gdc().attribute("is_ffpe").values == ("true", "false")
    assert "Adenomyosis" in gdc().attribute("risk_factors").values


def test_m10_deprecated_values_stay_permissible_and_are_marked():
    race = gdc().attribute("race")
    assert {"Unknown", "unknown"} <= set(race.values)
    assert race.deprecated_values == ("unknown",)


def test_links_and_the_gdcs_own_records_are_marked_as_the_systems():
    assert gdc().attribute("cases").system
    assert gdc().attribute("name").system
    assert not gdc().attribute("gender").system
