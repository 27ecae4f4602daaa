import pytest

from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.standards.standard import Attribute, Standard

STANDARD = Standard(
    name="study",
    version="2",
    attributes=(
        Attribute(
            name="race", type="category", node="person", values=("white", "unknown"), deprecated_values=("unknown",)
        ),
        Attribute(name="person.weight", type="number", node="person"),
        Attribute(name="portion.weight", type="number", node="portion"),
        Attribute(name="smoked", type="number", deprecated=True),
        Attribute(name="pT", type="text"),
        Attribute(name="PT", type="text"),
    ),
)


@pytest.mark.parametrize("spelling", ["race", "RACE", " Race ", "person.race", "Person.Race"])
def test_an_attribute_is_found_in_any_case_and_with_its_node(spelling):
    assert STANDARD.attribute(spelling).name == "race"


def test_an_ambiguous_name_lists_the_qualified_ones():
    with pytest.raises(InputError, match=r"person\.weight, portion\.weight"):
        STANDARD.attribute("weight")


def test_case_decides_where_it_is_all_that_differs():
    assert STANDARD.attribute("pT").name == "pT"
    with pytest.raises(InputError, match="pT, PT"):
        STANDARD.attribute("pt")


@pytest.mark.parametrize("name", ["rase", "portion.race"])
def test_m12_an_unknown_name_is_refused_with_near_ones(name):
    with pytest.raises(UnknownName, match="'race'"):
        STANDARD.attribute(name)


@pytest.mark.parametrize(
    ("attribute", "value", "why"),
    [
        ("gender", None, "is not in standard study 2"),
        ("smoked", None, "deprecated"),
        ("weight", None, "ambiguous"),
        ("race", "asian", "not a permissible value"),
        ("race", "White", "not a permissible value"),
        ("race", "unknown", "deprecated"),
    ],
)
def test_u5_a_stale_decision_is_told_why(attribute, value, why):
    assert why in STANDARD.problem(attribute, value)


@pytest.mark.parametrize(("attribute", "value"), [("race", None), ("race", "white"), ("person.weight", "70")])
def test_a_standing_decision_has_no_problem(attribute, value):
    assert STANDARD.problem(attribute, value) is None


def test_a_copy_cut_down_finds_only_its_own_attributes():
    cut = STANDARD.model_copy(update={"attributes": (STANDARD.attribute("RACE"),)})
    assert list(cut.by_name) == ["race"]
    assert "is not in" in cut.problem("smoked")
