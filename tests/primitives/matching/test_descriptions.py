"""What the rest of a file says counts for and against a column's match."""

import pytest

from harmolog.primitives.matching.columns.match import match_columns
from harmolog.primitives.matching.context import table_context
from harmolog.primitives.standards.gdc import gdc
from harmolog.primitives.standards.standard import Attribute, Standard
from tests.primitives.matching.tables import IDS, SEXES, profiles

GRADES, KILOS, STAGES = ["G1", "G2", "G3"], range(55, 95), ["Stage IB", "Stage II", "Stage IIIA"]
CELLS = {
    "grade": GRADES,
    "sex": SEXES,
    "race": ["White", "Asian"],
    "patient_id": IDS,
    "vital_status": ["Alive", "Dead"],
    "prior_treatment": ["Yes", "No"],
}


def matched(descriptions=None, groups=None, standard=None, name="t.csv", **columns):
    found = profiles(descriptions, **columns)
    context = table_context(name, found, groups or {})
    return {m.source: m for m in match_columns(found, standard or gdc(), method="lexical", context=context).matches}


def described(header, description, standard=None):
    return matched({header: description}, standard=standard, **{header: CELLS.get(header, KILOS)})[header]


@pytest.mark.parametrize(
    ("header", "description", "word"),
    [
        ("grade", "Highest grade of mucositis seen during radiotherapy", "mucositis"),
        ("grade", "Grade. Severity of the rash", "rash"),
        ("grade", "Grade (steatosis)", "steatosis"),
        ("grade", "Assigned by the nurse according to CTCAE v5", "ctcae"),
        ("grade", "Last school grade completed", "school"),
        ("weight", "Weight of the resected spleen, in grams", "spleen"),
        ("weight", "Tumour weight", "tumor"),
        ("weight", "Survey sampling weight", "survey"),
        ("weight", "Weight at birth", "birth"),
        ("weight", "Mass of the placenta after delivery", "placenta"),
        ("prior_treatment", "Patient had no prior treatment", "no"),
        ("height", "Fundal height", "fundal"),
        ("sex", "Sex of the fetus", "fetus"),
        ("race", "Interviewer's race", "interviewer"),
        ("age_at_diagnosis", "Age at diagnosis of asthma", "asthma"),
    ],
)
def test_c1_c4_a_description_of_something_else_stops_a_header(header, description, word):
    match = described(header, description)
    assert (match.status, match.suggestion) == ("open", None)
    assert repr(word) in match.reason


@pytest.mark.parametrize(
    ("header", "description"),
    [
        ("grade", "Histological grade of the primary breast tumour"),
        ("grade", "Tumor grade, as reported by the local pathologist"),
        ("grade", "Degree of differentiation"),
        ("grade", "Neoplasm Histologic Grade. Numeric value to express how abnormal the cancer cells look."),
        ("weight", "Body weight in kilograms, measured on a calibrated scale without shoes"),
        ("weight", "Patient Weight. Weight of the patient at baseline (kg)"),
        ("height", "Standing height (cm)"),
        ("bmi", "Body mass index, calculated from height and weight"),
        ("sex", "Sex of the participant (M=Male, F=Female)"),
        ("sex", "1=Male 2=Female"),
        ("sex", "What is your sex?"),
        ("race", "Race Category. The text for reporting information about race."),
        ("race", "Self-reported racial background"),
        ("vital_status", "Whether the patient was alive or dead at last contact"),
        ("vital_status", "Vital status at last follow-up"),
        ("patient_id", "Identifier to uniquely specify a patient."),
        ("age_at_diagnosis", "Age when the cancer was first diagnosed, in years"),
    ],
)
def test_a_description_of_the_same_thing_raises_no_question(header, description):
    match = described(header, description)
    assert match.status == "accepted", match.reason


@pytest.mark.parametrize(
    ("header", "description", "status"),
    [
        ("hdl", "High-density lipoprotein", "accepted"),
        ("albumin", "Serum albumin", "accepted"),
        ("albumin", "Urine albumin", "open"),
    ],
)
def test_descriptions_count_under_any_standard(header, description, status):
    standard = Standard(name="own", version="1", attributes=[Attribute(name=header, type="number")])
    assert described(header, description, standard).status == status


@pytest.mark.parametrize(("group", "status"), [("Spouse", "open"), ("Graft", "open"), ("Baseline vitals", "accepted")])
def test_c3_a_group_header_is_part_of_a_columns_meaning(group, status):
    match = matched(groups={"Weight": group}, Weight=KILOS)["Weight"]
    assert match.status == status
    assert (repr(group) in match.reason) == (status == "open")


def test_c3_a_group_header_may_complete_a_name_and_keeps_a_namesake_out():
    found = matched(groups={"Size": "Tumour", "Sex": "Patient", "Gender": "Donor"}, Size=KILOS, Sex=SEXES, Gender=SEXES)
    assert [match.target for match in found.values()] == ["tumor_largest_dimension_diameter", "gender", None]


def test_c2_a_relatives_columns_are_not_the_patients():
    found = matched(patient_id=IDS, relation=["Uncle", "Niece"], sex=SEXES, race=CELLS["race"])
    assert found["patient_id"].target == "submitter_id"
    assert (found["sex"].status, found["sex"].suggestion) == ("open", "relationship_gender")
    assert (found["race"].status, found["race"].suggestion) == ("open", None)
    assert "'relation'" in found["race"].reason


def test_a_samples_weight_and_an_events_grade_are_asked_and_their_sex_is_not():
    samples = matched(patient_id=IDS[:8], aliquot_id=IDS, weight=KILOS, sex=SEXES)
    events = matched(patient_id=IDS, toxicity=["Rash", "Fever"], grade=["Grade 1", "Grade 2"], sex=SEXES)
    assert "the sample's" in samples["weight"].reason
    assert (events["grade"].status, events["grade"].candidates[0].target) == ("open", "adverse_event_grade")
    assert samples["sex"].target == events["sex"].target == "gender"


@pytest.mark.parametrize(
    ("others", "cause"),
    [({"site": ["Tongue"]}, "head and neck"), ({"sex": SEXES}, "men"), ({"site": ["Ovary"], "sex": ["Female"]}, None)],
)
def test_n4_a_staging_system_must_suit_the_organ_and_the_sex(others, cause):
    match = matched(figo_stage=STAGES, **others)["figo_stage"]
    assert (match.status == "open" and cause in match.reason) if cause else match.target == "figo_stage"


def test_a_column_of_units_stops_an_attribute_that_has_none():
    plain = Standard(name="own", version="1", attributes=[Attribute(name="dose", type="number")])
    both = plain.model_copy(update={"attributes": (*plain.attributes, Attribute(name="dose_unit", type="text"))})
    assert "'dose_unit'" in matched(standard=plain, dose=KILOS, dose_unit=["mg", "g"])["dose"].reason
    assert matched(standard=both, dose=KILOS, dose_unit=["mg", "g"])["dose"].target == "dose"


@pytest.mark.parametrize(
    ("header", "values", "suggestion"),
    [
        ("Participant name", [f"Person{n} Sample{n}" for n in range(24)], None),
        ("birth_weight", KILOS, None),
        ("no_prior_treatment", ["Yes", "No"], None),
        ("record_id", IDS, "submitter_id"),
        ("Age", KILOS, "age_at_diagnosis"),
        ("Histology", ["Serous", "Mixed pattern"], "primary_diagnosis"),
    ],
)
def test_c10_only_a_plausible_attribute_is_suggested(header, values, suggestion):
    assert matched(**{header: values})[header].suggestion == suggestion


@pytest.mark.parametrize(
    ("header", "description", "status"),
    [("weight", "lb", "accepted"), ("weight", "Weight when registered", "accepted"), ("weight", "Lobe", "open")],
)
def test_a_unit_or_a_joining_word_in_a_description_says_nothing_against_a_header(header, description, status):
    assert described(header, description).status == status


def test_a_group_header_adds_nothing_to_a_header_that_is_a_name_by_itself():
    assert matched(groups={"BMI": "Baseline"}, BMI=range(19, 35))["BMI"].status == "accepted"
