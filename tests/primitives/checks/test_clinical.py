import random

import pyarrow as pa
import pytest

from harmolog.primitives.checks.clinical import _parsed, _sets
from harmolog.primitives.checks.gather import checks_for
from harmolog.primitives.engine.builder import Mapped, ValueChoice, build_spec
from harmolog.primitives.engine.expressions.tree import columns_in
from harmolog.primitives.engine.local.output import materialize
from harmolog.primitives.engine.spec import SpecDataset
from harmolog.primitives.standards.gdc import gdc
from harmolog.primitives.standards.load import load_standard
from harmolog.primitives.standards.standard import Attribute, Standard
from tests.shared_data import shared


def failed(rows, standard=None):
    """The checks that these rows fail, whose keys are attributes."""
    standard = standard or gdc()
    table = pa.table({name: [str(row[name]) for row in rows] for name in rows[0]})
    parts = [Mapped("t", name, name) for name in table.column_names]
    coded = [part for part in parts if standard.by_name[part.attribute].type == "category"]
    parts += [ValueChoice(part, v, v) for part in coded for v in set(table[part.column].to_pylist()) - {""}]
    spec = build_spec(standard, [SpecDataset(name="t")], parts, []).spec
    output = materialize(spec.model_copy(update={"steps": (*spec.steps, *checks_for(spec, standard))}), {"t": table})
    return {check.name: check.rows for check in output.checks if check.status == "open"}


def patient(chance, number):
    age, year, dead = chance.randint(11000, 28000), chance.randint(2000, 2015), chance.random() < 0.4
    height, bmi = chance.randint(148, 198), chance.uniform(17, 45)
    last, nodes, man = chance.randint(40, 3000), chance.randint(1, 40), chance.random() < 0.5
    start = chance.randint(0, last - 20)
    return {
        "submitter_id": f"PT-{number:03}",
        "gender": "male" if man else "female",
        "race": chance.choice(["white", "asian"]),
        "primary_site": chance.choice(["Colon", "Prostate gland" if man else "Ovary"]),
        "menopause_status": "Not Reported" if man else "Postmenopausal",
        "vital_status": "Dead" if dead else "Alive",
        "cause_of_death": "Cancer Related" if dead else chance.choice(["", "Not Reported"]),
        "days_to_death": last if dead else "",
        "days_to_last_follow_up": last,
        "days_to_recurrence": chance.choice(["", start]),
        "days_to_treatment_start": start,
        "days_to_treatment_end": chance.randint(start, last),
        "age_at_diagnosis": chance.choice([age, int(age // 365.25 * 365.25)]),
        "age_at_index": int(age / 365.25),
        "days_to_birth": -age,
        "year_of_birth": int(year + 0.5 - age / 365.25),
        "year_of_diagnosis": year,
        "year_of_death": int(year + 0.5 + last / 365.25) if dead else "",
        "height": height,
        "weight": round(bmi * (height / 100) ** 2),
        "bmi": round(bmi, 1),
        "lymph_nodes_tested": nodes,
        "lymph_nodes_positive": chance.randint(0, nodes),
        "tumor_largest_dimension_diameter": round(chance.uniform(2.5, 6), 1),
    }


def cohort(chance):
    return [patient(chance, number) for number in range(chance.randint(12, 60))]


# Each gives the cells that replace those of one patient, from that patient's and another's.
FAULTS = {
    "alive with a day of death": lambda p, _: {"vital_status": "Alive", "days_to_death": p["days_to_last_follow_up"]},
    "alive with a cause of death": lambda p, _: {"vital_status": "Alive", "cause_of_death": "Infection"},
    "negative follow-up": lambda p, _: {"days_to_last_follow_up": -p["days_to_last_follow_up"]},
    "treated after death": lambda p, _: {"vital_status": "Dead", "days_to_death": p["days_to_treatment_end"] - 1},
    "treatment ends first": lambda p, _: {"days_to_treatment_end": p["days_to_treatment_start"] - 1},
    "more positive nodes": lambda p, _: {"lymph_nodes_positive": p["lymph_nodes_tested"] + 1},
    "age against birth": lambda p, _: {"days_to_birth": p["days_to_birth"] + 800},
    "age in years": lambda p, _: {"age_at_diagnosis": p["age_at_index"], "days_to_birth": "", "year_of_birth": ""},
    "age in months": lambda p, _: {
        "age_at_diagnosis": p["age_at_index"] * 12,
        "days_to_birth": "",
        "year_of_birth": "",
    },
    "diagnosed before birth": lambda p, _: {"year_of_birth": p["year_of_diagnosis"] + 1},
    "died before the diagnosis": lambda p, _: {"vital_status": "Dead", "year_of_death": p["year_of_diagnosis"] - 1},
    "a man's ovary": lambda p, _: {"gender": "male", "primary_site": "Ovary"},
    "a woman's prostate": lambda p, _: {"gender": "female", "primary_site": "Prostate gland"},
    "a man's menopause": lambda p, _: {"gender": "male", "menopause_status": "Premenopausal"},
    "height in inches": lambda p, _: {"height": round(p["height"] / 2.54), "bmi": ""},
    "height in metres": lambda p, _: {"height": p["height"] / 100},
    "weight in pounds": lambda p, _: {"weight": round(p["weight"] * 2.2)},
    "height and weight swapped": lambda p, _: {"height": p["weight"], "weight": p["height"]},
    "size in mm": lambda p, _: {"tumor_largest_dimension_diameter": 55},
    "no identifier": lambda p, _: {"submitter_id": ""},
    "a missing-value word as identifier": lambda p, _: {"submitter_id": "N/A"},
    "an identifier in two spellings": lambda _, other: {"submitter_id": other["submitter_id"].lower()},
    "two races": lambda _, other: other | {"race": "other"},
}


@pytest.mark.parametrize("seed", range(10))
def test_a_clean_table_fails_no_check(seed):
    assert failed(cohort(random.Random(seed))) == {}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_contradiction_planted_in_a_clean_table_is_always_found(fault):
    for seed in range(2):
        chance = random.Random(f"{fault} {seed}")
        rows = cohort(chance)
        one, other = chance.sample(rows, 2)
        one |= FAULTS[fault](one, other)
        assert max(failed(rows).values(), default=0) in (1, 2), seed


def test_every_name_in_the_data_file_is_an_attribute():
    names = {column.column for rule in _sets()[0].check for column in columns_in(_parsed(rule.holds))}
    listed = {name.removeprefix("case.") for each in names for name in _sets()[0].lists.get(each, [each])}
    assert listed - set(gdc().by_name) == {"sex_at_birth"}


def test_children_are_not_taken_for_a_slip_of_the_unit():
    children = [(63, 58, 5), (400, 76, 10), (1900, 108, 18), (4400, 152, 44), (5600, 171, 60), (6900, 180, 77)]
    assert failed([dict(zip(("age_at_diagnosis", "height", "weight"), row, strict=True)) for row in children]) == {}


@pytest.mark.parametrize(
    ("m", "stage", "site", "rows"),
    [
        ("M1a", "Stage IB", "", 1),
        ("M1", "Stage III", "Colon", 1),
        ("M1", "Stage IVA", "Colon", 0),
        ("M1", "Stage II", "Thyroid gland", 0),
        ("M0", "Stage I", "Colon", 0),
        ("", "Stage I", "", 0),
    ],
)
def test_a_distant_metastasis_contradicts_an_early_stage(m, stage, site, rows):
    row = {"ajcc_pathologic_m": m, "ajcc_pathologic_stage": stage} | ({"primary_site": site} if site else {})
    assert sum(failed([row]).values()) == rows


def test_a_whole_column_of_years_given_as_days_is_found():
    assert failed([{"age_at_diagnosis": years} for years in (48, 55, 61, 77)]) == {"age_at_diagnosis is in days": 4}


def test_pounds_among_kilograms_are_found_with_no_bmi_to_tell():
    weights = [{"weight": kg} for kg in (58, 66, 70, 72, 75, 81, 94, 128)]
    assert failed(weights) == {}
    assert failed([*weights, {"weight": 182}]) == {"weight is in kg": 1}


def test_values_that_the_rule_for_the_oldest_has_shortened_pass():
    names = ("days_to_birth", "age_at_diagnosis", "age_at_index", "days_to_death", "days_to_last_follow_up")
    shortened = [(-32142, 32142, 88, 730, 730), (-32872, 32872, 89, 0, 0)]
    years = {"vital_status": "Dead", "year_of_diagnosis": 2005, "year_of_death": 2018}
    assert failed([dict(zip(names, row, strict=True)) | years for row in shortened]) == {}


def test_a_loaded_release_is_checked_under_its_own_names():
    loaded = load_standard(shared("gdc-dictionary"))
    renamed = (a.model_copy(update={"name": "sex_at_birth"}) if a.name == "gender" else a for a in loaded.attributes)
    release = loaded.model_copy(update={"attributes": tuple(renamed)})
    row = {"submitter_id": "a", "sex_at_birth": "male", "primary_site": "Vulva", "portion.weight": 900}
    row |= {"days_to_death": 10, "follow_up.days_to_recurrence": 20}
    assert failed([row, row | {"sex_at_birth": "female", "days_to_death": ""}], release) == {
        "primary_site fits sex_at_birth": 1,
        "follow_up.days_to_recurrence is not after death": 1,
        "one sex_at_birth for a patient": 2,
    }


def test_another_standard_gets_no_clinical_check_but_one_for_two_units():
    attributes = [Attribute(name="height", type="number"), Attribute(name="glucose", type="number", unit="mg/dL")]
    standard = Standard(name="lab", version="1", attributes=attributes)
    rows = [{"height": 6, "glucose": glucose} for glucose in (88, 95, 102, 110, 140, 310)]
    assert failed(rows, standard) == {}
    assert failed([*rows, {"height": 5, "glucose": 5.4}], standard) == {"glucose is in one unit": 1}
