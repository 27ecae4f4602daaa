import pytest

from harmolog.primitives.matching.context import TableContext, disagreement, table_context
from tests.primitives.matching.tables import IDS, SEXES, profiles

KIN = ["Aunt", "Maternal grandfather", "Son"]


def context(name="t.csv", **columns):
    return table_context(name, profiles(**{k: v for k, v in ({"patient_id": IDS} | columns).items() if v}))


@pytest.mark.parametrize(
    ("name", "columns", "subject", "evidence"),
    [
        ("t.csv", {"relationship_to_proband": KIN}, "relative", "'relationship_to_proband'"),
        ("t.csv", {"Family member": KIN}, "relative", "'Family member'"),
        ("t.csv", {"FH_WHO2": KIN}, "relative", "'FH_WHO2'"),
        ("t.csv", {"event": ["Rash", "Fatigue", "Hiccups", "Anemia"]}, "event", "'event'"),
        ("siblings-2021.xlsx", {}, "relative", "name"),
        ("t.csv", {"patient_id": IDS[:8], "donor_id": IDS}, "donor", "'donor_id'"),
        ("t.csv", {"patient_id": IDS[:8], "specimen_id": IDS}, "sample", "'specimen_id'"),
        ("t.csv", {"AETERM": ["Rash", "Fatigue"]}, "event", "'AETERM'"),
        ("t.csv", {"patient_id": None, "MotherID": IDS}, "infant", "'MotherID'"),
        ("t.csv", {"newborn_id": IDS}, "infant", "'newborn_id'"),
        ("t.csv", {"apgar5": [8, 9], "mode of delivery": ["Vaginal", "Caesarean"]}, "infant", "'apgar5'"),
    ],
)
def test_c2_a_table_says_what_its_rows_stand_for(name, columns, subject, evidence):
    found = context(name, sex=SEXES, **columns)
    assert found.subject == subject
    assert evidence in found.subject_evidence
    assert found.is_about_other_people == (subject in ("relative", "donor", "infant"))


@pytest.mark.parametrize(
    "columns",
    [
        {"next_of_kin": KIN},
        {"accompanied_by": KIN},
        {"liver_class": ["Child A", "Child B"]},
        {"presenting_symptom": ["Rash", "Fatigue"]},
        {"relative_with_cancer": KIN},
        {"relationship": ["Married", "Single"]},
        {"relationship_type": KIN, "relationship_gender": SEXES},
        {"family_history": ["Yes", "No"]},
        {"toxicity": ["Yes", "No"]},
        {"sample_id": IDS},
        {"mother_id": IDS, "father_id": IDS},
        {"birth_weight": [3200, 2900]},
    ],
)
def test_c2_a_table_of_patients_may_speak_of_others(columns):
    assert context(sex=SEXES, **columns).subject == "patient"


def test_the_organ_is_read_from_the_cells_the_name_or_a_description():
    assert context(primary_site=["Sigmoid colon", "Rectum", "Liver"]).organs == ("bowel", "liver")
    assert context("ovarian_cohort.csv").organs == ("ovary",)
    described = profiles({"stage": "Stage of the gastric cancer"}, stage=["I", "II"])
    assert table_context("", described).organs == ("stomach",)
    assert context(metastasis_site=["Liver"], site=["Cervical"]).organs == ()


def test_n4_n7_diseases_disagree_by_organ_or_by_sex():
    ovary = context(site=["Ovary"], sex=["F"])
    assert "lung (by column 'site')" in disagreement(ovary, context(site=["Upper lobe, lung"]))
    assert "50% of this table's rows are men" in disagreement(ovary, context(sex=SEXES))
    assert disagreement(ovary, context(diagnosis=["Ovarian carcinoma"])) is None
    assert disagreement(ovary, context()) is disagreement(context(), ovary) is None


def test_a_context_survives_json_and_holds_no_cell():
    found = context(relative=KIN, site=["Left kidney, seen by Dr Who"], age_months=range(20, 60))
    assert found.children
    assert TableContext.model_validate_json(found.model_dump_json()) == found
    assert "Who" not in found.model_dump_json()
