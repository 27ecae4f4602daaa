"""Matching with no list of names to go by, and asking only what matters."""

import uuid

import pytest

from harmolog.primitives.matching.context import table_context
from harmolog.primitives.matching.language.abbreviations import Abbreviations
from harmolog.primitives.standards.standard import Attribute
from tests.primitives.matching.columns.test_match import IDS, NUMBERS, RACES, SEXES, column, matched, standard_of

UUIDS = [str(uuid.UUID(int=number << 70 | 0xABCDEF)) for number in range(30)]
STAGES = ["Stage IA", "Stage IB", "Stage IIIA"]


def untyped(*names):
    return standard_of(*(Attribute(name=name, type="text") for name in names))


def firsts(matches):
    return [match.candidates[0].target for match in matches]


@pytest.mark.parametrize(("header", "position"), [("lventwall", 0), ("rvwt", 1), ("pkflw", 2)])
def test_an_abbreviation_is_read_with_no_list(header, position):
    texts = ["left ventricle wall thickness", "right ventricle wall thickness", "peak flow", "pack weight"]
    odds, most = Abbreviations([text.split() for text in texts]).odds([header])
    assert odds.argmax() == position
    assert 0 < odds.max() <= most


def test_a_numbered_header_is_that_item_of_its_scale():
    items = [f"GAD - {item}" for item in ("Nervous", "Worrying", "Relaxing", "Restless", "Irritable", "Afraid")]
    found = matched(column("gad2", ["0", "1"]), column("gad5", ["0", "1"]), standard=untyped("Pulse", *items))
    assert firsts(found) == ["GAD - Worrying", "GAD - Irritable"]


def test_a_column_gives_way_to_one_that_fits_its_attribute_better():
    standard, vague = untyped("grip strength", "grip strength of weaker hand", "pulse"), column("grip", NUMBERS)
    assert firsts(matched(vague, standard=standard)) == ["grip strength"]
    assert firsts(matched(vague, column("grip_strength", NUMBERS), standard=standard))[0].endswith("weaker hand")


@pytest.mark.parametrize(("table", "node"), [("prescriptions", "medication"), ("surgical_procedures", "surgery")])
def test_the_tables_name_chooses_among_namesakes(table, node):
    nodes = ("medication", "surgery", "invoice")
    standard = standard_of(*(Attribute(name=f"{each}.started", node=each, type="text") for each in nodes))
    started = column("started", ["x"])
    assert firsts(matched(started, standard=standard, context=table_context(table, [started]))) == [f"{node}.started"]


def test_a_synonym_is_evidence_and_no_verdict():
    standard, cells = untyped("pyrexia", "cough", "emesis"), column("Q_ZX", ["x"])
    (match,) = matched(cells, standard=standard, synonyms={"emesis": ["q zx"]})
    assert (match.status, match.candidates[0].target) == ("open", "emesis")
    assert matched(cells, standard=standard)[0].status == "unmatched"


def test_under_a_large_dictionary_without_types_a_code_is_asked_about_and_not_dropped():
    standard = untyped("Tremor at rest", *(f"Analyte {number}" for number in range(120)))
    (match,) = matched(column("TRMRST", ["x"]), standard=standard, method="lexical")
    assert (match.status, match.candidates[0].target) == ("open", "Tremor at rest")


def test_an_export_of_the_standard_itself_raises_no_question():
    table = {
        "cases.case_id": (UUIDS, None),
        "cases.submitter_id": (IDS, "submitter_id"),
        "project.project_id": (["DEMO-1"], None),
        "demographic.submitter_id": ([f"{each}_d" for each in IDS], None),
        "demographic.race": (RACES, "race"),
        "gender.demographic": (SEXES, "gender"),
        "diagnoses.0.tumor_grade": (["G1", "G2"], "tumor_grade"),
        "family_histories.relative_with_cancer_history": (["yes", "no"], "relative_with_cancer_history"),
    }
    found = matched(*(column(name, values) for name, (values, _) in table.items()))
    assert [match.target for match in found] == [target for _, target in table.values()]
    assert "open" not in {match.status for match in found}


@pytest.mark.parametrize(("header", "values"), [("portions.weight", NUMBERS), ("family_histories.race", RACES)])
def test_a_path_through_another_node_is_not_the_attribute(header, values):
    assert matched(column(header, values))[0].status != "accepted"


def test_case_id_is_the_patients_unless_it_is_a_databases_key_beside_another():
    assert matched(column("case_id", IDS))[0].target == "submitter_id"
    key, own = matched(column("case_id", UUIDS), column("submitter_id", IDS))
    assert (key.status, own.target) == ("unmatched", "submitter_id")


@pytest.mark.parametrize(
    ("header", "values", "description", "target"),
    [
        ("tumor_status", ["Tumor free", "With tumor"], "", "last_known_disease_status"),
        ("AGE", NUMBERS, "Diagnosis Age. How old the patient then was.", "age_at_diagnosis"),
        ("AGE", NUMBERS, "", None),
        ("country", ["Poland", "Chile"], "", None),
        ("tumor_stage", STAGES, "", None),
        ("chemotherapy", ["Yes", "No"], "", None),
    ],
)
def test_a_header_that_says_too_little_passes_only_where_cells_or_description_decide(
    header, values, description, target
):
    (match,) = matched(column(header, values, description))
    assert (match.status, match.target) == ("accepted" if target else "open", target)


@pytest.mark.parametrize(("site", "status"), [("Ovary", "open"), ("Larynx", "accepted")])
def test_a_stage_that_names_no_system_may_be_in_the_organs_own(site, status):
    match, _ = matched(column("clinical_stage", STAGES), column("site", [site]))
    assert match.status == status
    assert ("figo_stage" in match.reason) == (status == "open")


def test_a_column_that_another_fits_better_is_left_out_with_that_reason():
    _, other = matched(column("vital_status", ["Alive", "Dead"]), column("OS_STATUS", ["0:LIVING", "1:DECEASED"]))
    assert other.status == "unmatched"
    assert "'vital_status' fits better" in other.reason
