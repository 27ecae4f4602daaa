import pyarrow as pa
import pytest

from harmolog.primitives.standards.load import load_standard, standard_from_table
from harmolog.primitives.tables.table import Table
from tests.shared_data import shared

ROWS = range(40)
COLUMNS = {
    "sample_id": [f"S-{n:04}" for n in ROWS],
    "patient_id": [f"P-{n // 2:04}" for n in ROWS],
    "seen": [f"2021-03-{n % 2 + 10}" for n in ROWS],
    "comment": [f"Called her daughter about visit {n}" for n in ROWS],
    "sex": ["Male ", "female", "NA", ""] * 10,
    "grade": ["1", "2"] * 20,
    "children": ["0", "1"] * 20,
    "size_cm": [f"{n}.5" for n in ROWS],
    "unused": ["NA"] * 40,
}


@pytest.fixture(scope="module")
def cohort():
    return standard_from_table(Table(pa.table(COLUMNS)), "cohort")


def test_categories_are_kept_as_typed(cohort):
    assert cohort.attribute("sex").values == ("Male ", "NA", "female")
    assert cohort.attribute("grade").values == ("1", "2")


def test_numbers_are_not_held_to_what_this_cohort_shows(cohort):
    assert cohort.attribute("children").type == "number"
    assert cohort.attribute("size_cm").model_dump(exclude_defaults=True) == {
        "name": "size_cm",
        "type": "number",
        "unit": "cm",
        "usual": (10, 30),
    }
    assert cohort.attribute("unused").type == "text"


def test_a_table_can_hold_its_own_lists_and_remarks():
    columns = {
        "days_to_visit": [f"{n}|{n + 300}" if n % 2 else f"{n}" for n in ROWS],
        "node_count": ["Staining not done"] * 8 + ["ask Ann"] + [f"{n}" for n in range(31)],
    }
    days, nodes = standard_from_table(Table(pa.table(columns)), "t").attributes
    assert (days.type, nodes.type, nodes.values) == ("text", "number", ("Staining not done",))


def test_no_identifier_date_or_free_text_is_copied(cohort):
    stored = cohort.model_dump_json()
    assert not [
        cell for name in ("sample_id", "patient_id", "seen", "comment") for cell in COLUMNS[name] if cell in stored
    ]


def test_only_a_unique_id_is_an_identifier(cohort):
    assert [attribute.name for attribute in cohort.attributes if attribute.identifier] == ["sample_id"]


@pytest.mark.parametrize(
    ("header", "unit"),
    [
        ("Weight (lbs)", "pounds"),
        ("OS_MONTHS", "months"),
        ("ageYears", "years"),
        ("age_in_years", "years"),
        ("days_to_death", "days"),
        ("Creatinine [mg/dL]", "mg/dL"),
        ("pack_years", None),
        ("dose_mg_kg", None),
        ("days_per_week", None),
        ("diagnosis_year", None),
        ("weight_at_6_months", None),
        ("weight_at_six_months", None),
    ],
)
def test_a_unit_is_read_only_where_it_is_plain(header, unit):
    table = Table(pa.table({header: COLUMNS["size_cm"]}))
    assert standard_from_table(table, "t").attribute(header).unit == unit


def test_the_papers_second_cohort():
    standard = load_standard(shared("cptac/dou-2023.csv"))
    assert (standard.name, len(standard.attributes)) == ("dou-2023", 213)
    assert "G1 Well differentiated" in standard.attribute("Histologic_grade").values
    assert "C3L-" not in standard.model_dump_json()
