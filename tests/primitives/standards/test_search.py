import pytest

from harmolog.primitives.standards.gdc import gdc
from harmolog.primitives.standards.search import search_attributes
from harmolog.primitives.standards.standard import Attribute, Standard


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("Tumor grade", "tumor_grade"),
        ("age_at_diag", "age_at_diagnosis"),
        ("white", "race"),
        ("endometrioid carcinoma", "primary_diagnosis"),
        ("gendr", "gender"),
    ],
)
def test_finds_by_name_value_or_near_name(query, first):
    assert search_attributes(gdc(), query, 5)[0].name == first


def test_finds_by_description_and_label():
    coded = Attribute(name="q1", type="category", description="Smoking status", values=("1",), labels={"1": "Never"})
    standard = Standard(name="s", version="1", attributes=(Attribute(name="q0", type="text"), coded))
    assert search_attributes(standard, "smok", 5) == search_attributes(standard, "never", 5) == [coded]


def test_a_word_is_not_found_inside_another():
    assert "figo_stage" not in [a.name for a in search_attributes(gdc(), "age", 1000)]


@pytest.mark.parametrize(("query", "limit", "count"), [("", 3, 3), ("days", 4, 4), ("days", 0, 0), (".*(", 5, 0)])
def test_keeps_to_the_limit_and_takes_no_pattern(query, limit, count):
    assert len(search_attributes(gdc(), query, limit)) == count
