import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harmolog.primitives.errors import UnknownName
from harmolog.primitives.matching.columns.match import match_columns
from harmolog.primitives.matching.embedding import LEXICAL_NOTE
from harmolog.primitives.matching.results import Hint
from harmolog.primitives.standards.gdc import gdc
from harmolog.primitives.standards.load import load_standard
from harmolog.primitives.standards.standard import Attribute, Standard
from harmolog.primitives.tables.profile import profile_column, profile_table
from harmolog.primitives.tables.read import read_table
from tests.shared_data import shared

SEXES = ["Male", "Female"]
RACES = ["White", "Asian", "Black or African American"]
YES_NO = ["YES", "NO"]
NUMBERS = [str(number) for number in range(40, 70)]
IDS = [f"P-{number:04}" for number in range(30)]


def column(name, values, description=""):
    return profile_column(name, pa.chunked_array([(values * 30)[:30]], pa.string()), description)


def matched(*columns, standard=None, **options):
    return match_columns(columns, standard or gdc(), **options).matches


def standard_of(*attributes):
    return Standard(name="own", version="1", attributes=attributes)


def by_source(file, standard):
    return {match.source: match for match in matched(*profile_table(read_table(shared(file))), standard=standard)}


@pytest.fixture(params=["mix", "lexical"])
def method(request):
    return request.param


@pytest.mark.parametrize(
    ("header", "values", "attribute"),
    [
        ("SEX", SEXES, "gender"),
        ("Body Mass Index", NUMBERS, "bmi"),
        ("death_days_to", NUMBERS, "days_to_death"),
        ("race_list", RACES, "race"),
        ("LYMPH_NODES_EXAMINED_POSITIVE", NUMBERS, "lymph_nodes_positive"),
        ("AgeAtDx", NUMBERS, "age_at_diagnosis"),
        ("tumour size (mm)", NUMBERS, "tumor_largest_dimension_diameter"),
        ("neoplasm_histologic_grade", ["G1", "G2"], "tumor_grade"),
        ("bcr_patient_barcode", IDS, "submitter_id"),
    ],
)
def test_a_header_that_names_an_attribute_is_accepted(header, values, attribute, method):
    (match,) = matched(column(header, values), method=method)
    assert (match.status, match.target) == ("accepted", attribute)


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("Age", NUMBERS),
        ("father_race", RACES),
        ("donor_sex", SEXES),
        ("birth_weight", NUMBERS),
        ("birth_day", NUMBERS),
        ("days_from_diagnosis", NUMBERS),
        ("year_of_diagnosis", NUMBERS),
        ("weight_status", ["1", "2", "3"]),
        ("positive nodes", ["0", "1"]),
        ("pelvic_nodes_examined", NUMBERS),
        ("Ethnicity", RACES),
        ("BMI", ["obese", "lean"]),
        ("no_prior_treatment", YES_NO),
        ("sample_id", IDS),
        ("code", IDS),
    ],
)
def test_a_header_or_cells_that_say_something_else_are_not_accepted(header, values, method):
    (match,) = matched(column(header, values), method=method)
    assert match.status != "accepted"
    assert match.target is None


def test_m14_a_header_that_reverses_the_answer_is_a_question(method):
    (match,) = matched(column("Treatment_naive", YES_NO), method=method)
    assert match.status == "open"
    assert "'naive' may reverse" in match.reason
    assert "treatment_or_therapy" in [candidate.target for candidate in match.candidates]


@pytest.mark.parametrize("second", ["Gender", "Sex (2)", "sex_updated"])
def test_m11_two_columns_that_fit_one_attribute_are_both_open_and_name_each_other(second, method):
    one, other = matched(column("Sex", SEXES), column(second, SEXES), method=method)
    assert one.status == other.status == "open"
    assert repr(second) in one.reason
    assert "'Sex'" in other.reason


def test_a_column_about_someone_else_is_no_rival():
    own, _ = matched(column("race", RACES), column("father_race", RACES))
    assert own.target == "race"


def test_an_attribute_that_a_person_gave_to_one_column_is_accepted_for_no_other():
    chosen, rival = matched(column("x", SEXES), column("Gender", SEXES), settled={"x": ["gender"]})
    assert (chosen.target, rival.status) == ("gender", "open")
    assert "'x'" in rival.reason


def test_a_column_that_a_person_left_out_keeps_its_candidates_and_is_no_rival():
    left_out, kept = matched(column("Sex", SEXES), column("Gender", SEXES), settled={"Sex": []})
    assert (left_out.status, left_out.candidates[0].target, kept.target) == ("unmatched", "gender", "gender")


def test_m10_a_deprecated_attribute_is_never_accepted():
    (match,) = matched(
        column("bmi", NUMBERS), standard=standard_of(Attribute(name="bmi", type="number", deprecated=True))
    )
    assert match.status == "open"
    assert "deprecated" in match.reason


@pytest.mark.parametrize(("header", "first"), [("pT", "ajcc_pathologic_t"), ("clin_T_stage", "ajcc_clinical_t")])
def test_pathologic_and_clinical_stages_are_told_apart(header, first, method):
    assert matched(column(header, ["T1", "T2", "T3"]), method=method)[0].candidates[0].target == first


def test_a_description_finds_the_attribute_of_an_opaque_header():
    (match,) = matched(column("q17", NUMBERS, "Age at diagnosis"))
    assert (match.status, match.candidates[0].target) == ("open", "age_at_diagnosis")


def test_a_description_can_stop_a_plain_header():
    (match,) = matched(column("sex", SEXES, "Sex of the donor"))
    assert match.status == "open"
    assert "'donor'" in match.reason


def test_telling_values_are_a_question_under_any_header():
    (match,) = matched(column("V1", RACES))
    assert (match.status, match.candidates[0].target) == ("open", "race")
    assert "3 of 3 values fit" in match.candidates[0].reason


def test_the_name_of_a_form_does_not_hide_a_column():
    others = [column(f"visit_one_form/{name}", NUMBERS) for name in ("alpha", "beta", "gamma")]
    match, *_ = matched(column("visit_one_form/height", NUMBERS), *others)
    assert (match.status, match.candidates[0].target) == ("open", "height")


def test_an_empty_column_is_no_question():
    (match,) = matched(column("gender", [""]))
    assert (match.status, match.rows, match.candidates[0].target) == ("unmatched", 0, "gender")


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("signature_C>A", "signature_A>C"),
        ("CD4-", "CD4+"),
        ("tumor_to_normal", "normal_to_tumor"),
        ("mother_age", "father_age"),
        ("Age in months", "Age"),
        ("weight_lb", "weight"),
    ],
)
def test_signs_order_kin_and_units_keep_like_names_apart(header, name):
    (match,) = matched(column(header, NUMBERS), standard=standard_of(Attribute(name=name, type="number")))
    assert match.status != "accepted"


def test_a_hint_lifts_its_attribute_for_a_similar_header_and_settles_nothing():
    names, pressure = ("pressure_sitting", "pressure_standing"), column("Pressure of patient", NUMBERS)
    standard = standard_of(*(Attribute(name=name, type="number") for name in names))
    for target in names:
        hints = [Hint(source="pressure", target=target), Hint(source="a", target="gone")]
        (hinted,) = matched(pressure, standard=standard, hints=hints)
        assert (hinted.status, hinted.candidates[0].target) == ("open", target)
        assert "a person chose it for 'pressure'" in hinted.candidates[0].reason


def test_a_hint_comes_second_to_an_attribute_that_is_nearly_sure():
    (match,) = matched(column("Age", NUMBERS), hints=[Hint(source="age", target="age_at_onset")])
    assert [candidate.target for candidate in match.candidates[:2]] == ["age_at_diagnosis", "age_at_onset"]


def test_a_hint_does_not_break_a_tie_into_an_acceptance():
    twins = standard_of(*(Attribute(name=f"{node}.weight", node=node, type="number") for node in ("visit", "portion")))
    (match,) = matched(
        column("weight", NUMBERS), standard=twins, hints=[Hint(source="weight", target="portion.weight")]
    )
    assert (match.status, match.candidates[0].target) == ("open", "portion.weight")


def test_without_the_model_it_matches_lexically_and_says_so(monkeypatch):
    monkeypatch.setenv("HARMOLOG_EMBEDDINGS", "off")
    found = match_columns([column("Sex", SEXES)], gdc())
    assert (found.method, found.notes, found.matches[0].target) == ("lexical", (LEXICAL_NOTE,), "gender")


def test_a_plugged_in_method_orders_the_candidates_and_goes_on_the_record():
    class Longest:
        name, version = "longest", "7"

        def score(self, sources, targets):
            return np.tile([len(target) / 100 for target in targets], (len(sources), 1))

    found = match_columns([column("Sex", SEXES)], gdc(), method=Longest())
    assert (found.method, found.version) == ("longest", "7")
    assert found.matches[0].candidates[0].target == max(gdc().by_name, key=len)


def test_an_unknown_method_is_refused_with_near_names():
    with pytest.raises(UnknownName, match="lexical"):
        matched(column("Sex", SEXES), method="lexicl")


def test_no_columns_or_no_attributes_are_no_fault():
    assert matched() == ()
    assert matched(column("Sex", SEXES), standard=standard_of())[0].status == "unmatched"


def test_a_real_cohort_leaves_a_short_list_without_assay_results():
    matches = by_source("cptac/dou.csv", gdc())
    asked = [name for name, match in matches.items() if match.status == "open"]
    assert len(asked) <= 25
    assert not [name for name in asked if name.startswith(("CIBERSORT", "EPIC", "Pathway", "Mutation", "PI3K", "CNV"))]
    assert matches["Proteomics_Participant_ID"].candidates[0].target == "submitter_id"
    assert matches["FIGO_stage"].target == "figo_stage"


def test_another_table_can_be_the_target():
    matches = by_source("cptac/dou.csv", load_standard(shared("cptac/dou-2023.csv")))
    assert matches["Histologic_Grade_FIGO"].candidates[0].target == "Histologic_grade"
    assert matches["Proteomics_Participant_ID"].candidates[0].target == "Case_id"
    assert [matches[name].target for name in ("Age", "Race", "Gender")] == ["Age", "Race", "Sex"]
    assert matches["Path_Stage_Dist_Mets-pM"].status != "accepted"


HEADERS = st.sampled_from(["Sex", "gender", "Race", "race 2", "BMI", "body mass index", "age"]) | st.text(max_size=20)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.dictionaries(HEADERS, st.sampled_from([SEXES, RACES, NUMBERS, IDS, [""]]), max_size=6))
def test_any_table_gets_one_match_a_column_and_no_attribute_twice(table):
    matches = matched(*(column(name, values) for name, values in table.items()), method="lexical")
    accepted = [match.target for match in matches if match.status == "accepted"]
    assert [match.source for match in matches] == list(table)
    assert len(accepted) == len(set(accepted))
    for match in matches:
        scores = [candidate.score for candidate in match.candidates]
        assert scores == sorted(scores, reverse=True)
        assert 0 <= sum(scores) <= 1.001
        assert len(scores) == 10
        assert all(candidate.reason for candidate in match.candidates)


def test_registry_and_trial_headers_are_known():
    seer = ["Right - origin of primary", "Left - origin of primary", "Not a paired site", "Bilateral, single primary"]
    cells = {
        "HEIGHTBL": [f"{150 + n}.5" for n in range(30)],
        "WEIGHTBL": [f"{50 + n}.5" for n in range(30)],
        "BMIBL": [f"{18 + n}.5" for n in range(30)],
        "MRN": [f"M{n:05}" for n in range(30)],
        "PATH_T_STAGE": ["T1", "T2"] * 15,
        "CLIN_T_STAGE": ["T1", "T3"] * 15,
        "Laterality": [*seer, "Only one side - side unspecified"] * 6,
    }
    found = matched(*(column(name, values) for name, values in cells.items()))
    assert [(match.status, match.candidates[0].target) for match in found] == [
        *(("open", name) for name in ("height", "weight", "bmi", "submitter_id")),
        *(("accepted", name) for name in ("ajcc_pathologic_t", "ajcc_clinical_t", "laterality")),
    ]


def test_a_hint_does_not_lift_an_attribute_that_the_header_contradicts():
    hints = [Hint(source="Clin_Stage_Dist_Mets", target="ajcc_clinical_m")]
    (match,) = matched(column("Path_Stage_Dist_Mets", ["M0", "M1"]), hints=hints)
    assert match.candidates[0].target == "ajcc_pathologic_m"
    assert not any("a person" in candidate.reason for candidate in match.candidates)


@pytest.mark.parametrize(
    ("header", "value", "status"),
    [
        ("Nottingham histologic grade", "Nottingham grade", "accepted"),
        ("Nottingham histologic grade", "Grade", "open"),
        ("ISUP grade", "ISUP grade", "open"),
    ],
)
def test_a_further_word_in_the_header_is_no_doubt_where_the_values_repeat_it_and_fit(header, value, status):
    column = profile_column(header, pa.chunked_array([[f"{value} {number}" for number in (1, 2, 3)] * 10]))
    assert match_columns([column], gdc()).matches[0].status == status
