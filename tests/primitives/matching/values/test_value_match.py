from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import matching_value_sets, matching_values
from harmolog.primitives.matching.context import NO_CONTEXT, TableContext
from harmolog.primitives.matching.language.meanings import depends_on_column, is_ambiguous, is_missing_word
from harmolog.primitives.matching.results import Hint
from harmolog.primitives.matching.values.accept import Judge
from harmolog.primitives.matching.values.fit import column_fits, value_fit
from harmolog.primitives.matching.values.match import match_column_values
from harmolog.primitives.standards.gdc import gdc
from harmolog.primitives.standards.standard import Attribute
from tests.primitives.matching.values.sample_columns import column, matched, targets
from tests.shared_data import shared

ANY_COLUMN = column(["x"])
CODED_SEX = Attribute(name="sex", type="category", values=("0", "1"), labels={"0": "Female", "1": "Male"})


def category(*values):
    return Attribute(name="target", type="category", values=values)


@pytest.mark.parametrize(
    ("attribute", "value", "target"),
    [
        ("tumor_grade", "FIGO grade 1", "G1"),
        ("tumor_grade", "G2 Moderately differentiated", "G2"),
        ("figo_stage", "II", "Stage II"),
        ("race", "Caucasian", "white"),
        ("ajcc_pathologic_stage", "Stage 3a", "Stage IIIA"),
        ("ajcc_pathologic_t", "ypT2", "T2"),
        ("ajcc_pathologic_t", "pTis", "Tis"),
        ("ajcc_pathologic_t", "pT1a (FIGO IA)", "T1a"),
        ("ajcc_pathologic_n", "pN0 (i-)", "N0 (i-)"),
        ("vital_status", "0:LIVING", "Alive"),
        ("gender", "F", "female"),
        ("morphology", "M-8140/3", "8140/3"),
        ("morphology", "81403", "8140/3"),
        ("country_of_birth", "DEU", "Germany"),
        ("tissue_or_organ_of_origin", "Oesophagus", "Esophagus, NOS"),
        ("ecog_performance_status", "ECOG 2", "2"),
        ("menopause_status", "Peri (6-12 months since last menstrual period)", "Perimenopausal"),
        (category("G1 Well differentiated", "G2 Moderately differentiated"), "FIGO grade 1", "G1 Well differentiated"),
        (CODED_SEX, "Male", "1"),
        ("gender", "2-Female", "female"),
        ("tissue_or_organ_of_origin", "C34.1-Upper lobe, lung", "Upper lobe, lung"),
        ("primary_diagnosis", "8140/3: Adenocarcinoma, NOS", "Adenocarcinoma, NOS"),
        ("ajcc_pathologic_stage", "ypStage IIIA", "Stage IIIA"),
        ("ajcc_pathologic_stage", "Stage IIA (T3N0M0)", "Stage IIA"),
        ("ajcc_pathologic_n", "pN0(sn)", "N0"),
        ("ajcc_pathologic_t", "T1 (mi)", "T1mi"),
        ("karnofsky_performance_status", "KPS 60", "60"),
        ("tumor_grade", "Undifferentiated; anaplastic; Grade IV", "G4"),
        ("ethnicity", "Non-Spanish-Hispanic-Latino", "not hispanic or latino"),
    ],
)
def test_m1_m2_another_way_to_write_a_value_is_accepted(attribute, value, target):
    assert targets(attribute, [value]) == [target]


@pytest.mark.parametrize(
    ("attribute", "values"),
    [
        ("ajcc_pathologic_stage", ["Stage I/II", "Stage I-II", "Stage I I", ">Stage II", "Stage II?", "FIGO IA"]),
        ("ajcc_pathologic_t", ["cT2", "T2/T3", "IB", "N1"]),
        ("ajcc_pathologic_n", ["N0 (i)", "N+"]),
        ("tumor_grade", ["G2 Poorly differentiated", "G2-G3", "Gleason grade 3"]),
        ("gleason_grade_group", ["Gleason 3"]),
        ("race", ["non-white", "White, Asian"]),
        ("gender", ["H", "M"]),
        ("ajcc_pathologic_stage", ["cStage IIB", "Stage IIA (cT3N0M0)", "1-II"]),
        ("karnofsky_performance_status", ["LPS 60", "KPS <60"]),
        ("therapeutic_agents", ["4-Tamoxifen"]),
        ("country_of_birth", ["Other_specify", "NA", "Korea", "CA", "GA"]),
        (category("<5", "ER+", "1.5", "Ileum", "male to female"), [">5", "ER-", "15", "Ilium", "female to male"]),
    ],
)
def test_a_value_that_only_looks_right_is_asked_with_a_reason(attribute, values):
    assert all(match.status == "open" and match.reason for match in matched(attribute, values).values())


def test_no_permissible_value_is_accepted_as_its_sibling():
    for values in {a.values for a in gdc().attributes if 1 < len(a.values) <= 40}:
        for held in values:
            others = category(*(value for value in values if value != held))
            target = Judge(ANY_COLUMN, others, {held: 1}, NO_CONTEXT).accepted.get(held)
            assert target is None or target.lower().removesuffix(" nos").rstrip(",") == held.lower().removesuffix(
                " nos"
            ).rstrip(",")


def test_r5_spacing_does_not_matter_and_the_raw_text_is_kept():
    found = matched("figo_stage", ["Stage I", "Stage\xa0I"])
    assert {source: match.target for source, match in found.items()} == {"Stage I": "Stage I", "Stage\xa0I": "Stage I"}


def test_m2_a_missing_word_is_a_question_about_missing_values():
    match = matched("race", ["NA"])["NA"]
    assert "missing" in match.reason
    assert match.candidates[0].target == "not reported"
    assert not matched("country_of_birth", ["NA"])["NA"].candidates


def test_m3_a_part_of_a_term_is_asked_with_the_likely_whole_first():
    histology = matched("primary_diagnosis", ["Endometrioid"])["Endometrioid"]
    site = matched("tissue_or_organ_of_origin", ["head", "body", "tail"])["body"]
    assert (histology.status, site.status) == ("open", "open")
    assert "carcinoma" in histology.candidates[0].target
    assert site.candidates[0].target == "Body of pancreas"


def test_m4_identifiers_and_plain_numbers_are_not_matched():
    assert matched("submitter_id", ["C3L-1", "NA"]) == matched("bmi", ["22.5", "31.0"]) == {}


def test_m8_spreadsheet_damage_is_flagged_and_never_matched():
    found = matched("tumor_grade", ["2", "2-Jan", "15-Oct"], "grade")
    assert all(match.status == "open" for match in found.values())
    assert "spreadsheet" in found["2-Jan"].reason
    assert "G2" not in [candidate.target for candidate in found["2-Jan"].candidates]


def test_m9_each_code_is_decided_on_its_own():
    assert targets("alcohol_history", ["1", "0", "UNK", "NASK"]) == [None, None, "Unknown", None]


def test_a_bare_code_is_accepted_only_where_something_explains_it():
    assert targets("gender", ["1", "2"], description="1=Male, 2=Female") == ["male", "female"]
    assert targets("tumor_grade", ["1", "2", "3"], "grade") == ["G1", "G2", "G3"]
    assert targets(CODED_SEX, ["1", "2"], "sex") == [None, None]
    assert targets(CODED_SEX, ["1", "0"], "sex", "0=Male, 1=Female") == ["0", "1"]


def test_m10_a_deprecated_term_is_never_accepted():
    match = matched(category("old", "new").model_copy(update={"deprecated_values": ("old",)}), ["old"])["old"]
    assert match.status == "open"
    assert "deprecated" in match.reason
    assert targets("race", ["unknown"]) == ["Unknown"]


@pytest.mark.parametrize("header", ["Treatment_naive", "therapy_free", "no_therapy", "NeverTreated", "untreated"])
def test_m14_a_header_that_reverses_the_answer_is_asked(header):
    match = matched("treatment_or_therapy", ["YES"], header)["YES"]
    assert (match.status, match.candidates[0].target) == ("open", "no")


@pytest.mark.parametrize(
    ("attribute", "header", "value"),
    [
        ("alcohol_history", "Teetotaller", "Yes"),
        ("alcohol_history", "abstains", "1-Yes"),
        ("treatment_or_therapy", "w/o treatment", "Yes"),
        ("treatment_or_therapy", "treatment_withheld", "Yes"),
        ("treatment_or_therapy", "Watchful waiting", "Yes"),
        ("progression_or_recurrence", "in_remission", "Yes"),
        (category("Positive", "Negative"), "triple_negative", "1-Positive"),
    ],
)
def test_m14_other_words_reverse_the_answer_too(attribute, header, value):
    assert targets(attribute, [value], header) == [None]


def test_a_country_beside_states_may_be_the_state():
    assert targets("country_of_birth", ["Georgia", "Texas", "Mexico"]) == [None, None, "Mexico"]
    assert targets("country_of_birth", ["Georgia", "Armenia", "Other"]) == ["Georgia", "Armenia", None]


def test_gleason_grades_are_patterns():
    assert targets("tumor_grade", ["2", "3", "4"], "gleason_grade") == [None] * 3
    assert targets("primary_gleason_grade", ["3", "4", "5"], "gleason_grade") == ["Pattern 3", "Pattern 4", "Pattern 5"]


def test_a_known_letter_casts_no_doubt_on_the_others():
    assert targets("laterality", ["L", "R", "B"]) == ["Left", "Right", None]
    assert targets("laterality", ["L", "R", "D"]) == [None] * 3


@pytest.mark.parametrize("value", ["2 Jan", "2. Feb", "Feb-3", "2024-02-03 00:00:00"])
def test_m8_damage_is_known_in_other_spellings(value):
    assert "spreadsheet" in matched("tumor_grade", [value])[value].reason


@pytest.mark.parametrize(
    ("attribute", "value", "first"),
    [
        ("tumor_grade", "9", "Not Reported"),
        ("tumor_grade", "Grade 2 of 3", "G2"),
        ("tumor_grade", "Moderately to poorly differentiated", "G3"),
        ("primary_diagnosis", "AML", "Acute myeloid leukemia, NOS"),
        ("primary_diagnosis", "SCC", "Squamous cell carcinoma, NOS"),
    ],
)
def test_a_question_offers_the_likely_reading_first(attribute, value, first):
    match = matched(attribute, [value])[value]
    assert (match.status, match.candidates[0].target) == ("open", first)


def test_a_header_that_lists_both_answers_reverses_nothing():
    assert targets("treatment_or_therapy", ["YES"], "Treated (Yes/No)") == ["yes"]


def test_a_hint_lifts_a_candidate_and_settles_nothing():
    hint = Hint(source="Serous", target="Serous cystadenocarcinoma, NOS")
    match = matched("primary_diagnosis", ["serous"], hints=[hint])["serous"]
    assert (match.status, match.candidates[0].target) == ("open", hint.target)


def test_a_plug_in_ranks_and_only_exact_forms_are_accepted():
    class Certain:
        name, version = "certain", "1"

        def score(self, sources, targets):
            return np.ones((len(sources), len(targets)))

    assert targets("gender", ["MALE", "woman"], method=Certain()) == ["male", None]


def test_with_no_model_matching_is_lexical_and_says_so(monkeypatch):
    monkeypatch.setenv("HARMOLOG_EMBEDDINGS", "off")
    result = match_column_values(column(["Serous"]), {"Serous": 1}, gdc().attribute("primary_diagnosis"))
    assert (result.method, len(result.notes)) == ("lexical", 1)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.text(min_size=1) | st.text("pTNG01 Iix:()|-+/=", min_size=1),
    st.sampled_from(["race", "tumor_grade", "ajcc_pathologic_t", "country_of_birth"]),
)
def test_any_text_gets_a_verdict_with_permissible_candidates(text, name):
    match = matched(name, [text], text, text)[text]
    assert {candidate.target for candidate in match.candidates} <= set(gdc().attribute(name).values)
    assert (match.status == "accepted") == (match.target is not None)


def test_nothing_wrong_is_accepted_in_the_labelled_sets():
    shared("cptac"), shared("metagenomics")
    columns = matching_value_sets.cptac() + matching_value_sets.metagenomics()
    results = matching_values.outcomes(columns, partial(matching_values.harmolog, method="lexical"))
    accepted = [each for each in results if each.match.status == "accepted"]
    assert len(accepted) > len(results) / 2
    assert [each.match.source for each in accepted if not each.right] == []


def test_yes_and_no_say_less_about_an_attribute_than_grades_do():
    attributes = gdc().attributes
    names = [attribute.name for attribute in attributes]
    answers = value_fit(column(["Yes", "No", "NA"]), attributes)[names.index("alcohol_history")]
    grades = value_fit(column(["G1", "G2"]), attributes)[names.index("tumor_grade")]
    assert (answers.sure, answers.total, grades.sure) == (2, 2, 2)
    assert answers.specificity < grades.specificity


def test_u4_a_column_fits_when_its_values_are_of_the_right_sort():
    histology = column(["Endometrioid", "Serous"])
    fits = [column_fits(histology, gdc().attribute(name)) for name in ("primary_diagnosis", "gender", "bmi")]
    assert fits == [True, False, False]


def test_u9_some_words_take_their_meaning_from_the_column():
    assert all(map(depends_on_column, ["no", "Present", "positive", "Other"]))
    assert not depends_on_column("Serous")
    assert is_missing_word("[Not Available]")
    assert not is_missing_word("None")


@pytest.mark.parametrize(
    "text",
    [
        "1 - Yes",
        "0=no",
        "Yes (confirmed)",
        "Oui",
        "Ja",
        "1, Yes",
        "2. Não",
        "(1) Yes",
        "1 Yes",
        "No (0)",
        "Yes/Oui",
        "A: Present",
        "Y (verified)",
        "3 = Other",
        "No, never",
        "Нет",
        "1_yes",
        "yes confirmed",
        "Positive (3+)",
    ],
)
def test_u9_an_answer_depends_on_its_column_through_codes_glosses_and_languages(text):
    assert depends_on_column(text)


@pytest.mark.parametrize("text", ["1 - Male", "0:LIVING", "High-grade serous", "No residual tumor", "T1 (a)", "12"])
def test_a_value_with_a_meaning_of_its_own_does_not_depend_on_its_column(text):
    assert not depends_on_column(text)


@pytest.mark.parametrize(
    ("attribute", "header", "expected"),
    [
        ("vital_status", "status", {"A": "Alive", "D": "Dead", "Y": None, "No": None}),
        ("vital_status", "Alive", {"Yes": "Alive", "No": "Dead", "Oui": "Alive", "0=no": "Dead"}),
        ("vital_status", "is_dead", {"1": "Dead", "0": "Alive", "Y": "Dead"}),
        ("tumor_grade", "grade", {"Well": "G1", "Moderate": "G2", "Poor": "G3"}),
        ("race", "race", {"W": "white", "B": "black or african american", "A": "asian", "H": None}),
        ("tobacco_smoking_status", "Never smoked", {"Yes": "Lifelong Non-Smoker", "No": None}),
        ("tobacco_smoking_status", "Current smoker", {"Yes": "Current Smoker", "No": None}),
        ("tobacco_smoking_status", "Tobacco free", {"Yes": None}),
        ("ethnicity", "Non-Hispanic", {"Yes": "not hispanic or latino", "No": "hispanic or latino"}),
    ],
)
def test_the_first_candidate_of_a_letter_or_an_answer_does_no_harm(attribute, header, expected):
    found = matched(attribute, list(expected), header)
    assert {match.status for match in found.values()} == {"open"}
    assert {text: next((c.target for c in m.candidates if c.score), None) for text, m in found.items()} == expected


@pytest.mark.parametrize(
    ("attribute", "asked", "same"),
    [
        ("prior_malignancy", "Only tumour", "Previous cancer (Y/N)"),
        ("prior_malignancy", "New cancer", "history_of_cancer"),
        ("lost_to_followup", "In follow-up", "Lost to FU?"),
        ("alcohol_history", "Dry", "Any alcohol use"),
        (Attribute(name="obgyn_lactating", type="category", values=("Yes", "No")), "weaned", "lactating_2"),
    ],
)
def test_c7_yes_and_no_pass_only_where_the_header_asks_the_same(attribute, asked, same):
    for match in matched(attribute, ["Yes", "No"], asked).values():
        assert (match.status, match.suggestion, "header does not ask" in match.reason) == ("open", None, True)
    assert all(targets(attribute, ["Yes", "No"], same))


def test_c7_a_description_may_say_what_a_header_asks():
    assert targets("prior_malignancy", ["Yes"], "q12", "Prior malignancy") == ["yes"]
    assert targets("prior_malignancy", ["Yes"], "prior_malignancy", "Free of prior malignancy") == [None]


@pytest.mark.parametrize(
    ("attribute", "value", "twin"),
    [
        ("ajcc_pathologic_t", "T2a (2)", "T2a2"),
        ("ajcc_pathologic_t", "pT1b-2", "pT1b2"),
        ("ajcc_pathologic_t", "pT1b(1) (FIGO IB)", "pT1b1 (FIGO IB)"),
        ("figo_stage", "IB, 2", "IB 2"),
    ],
)
def test_c8_dropping_a_sign_never_makes_another_term(attribute, value, twin):
    found = matched(attribute, [value, twin])
    assert (found[value].status, found[twin].status) == ("open", "accepted")
    assert found[value].suggestion != found[twin].target


def test_s6_a_bare_code_is_not_accepted_because_the_target_has_it_too():
    flag = Attribute(name="relapse", type="category", values=("0", "1"))
    for codes, header in ((["1", "2", "9"], "relapse"), (["1", "9"], "relapse"), (["0", "1"], "q4")):
        assert not any(match.target or match.suggestion for match in matched(flag, codes, header).values())
    assert targets(flag, ["1", "2"], "relapse", "1=No, 2=Yes") == [None, None]
    assert targets(CODED_SEX, ["0", "1"], "sex") == [None, None]
    assert targets(Attribute(name="relapse", type="integer", minimum=0, maximum=1), ["1", "2"]) == [None, None]
    assert targets(flag, ["0", "1"], "relapse") == ["0", "1"]


def test_s6_the_numbers_of_a_scale_pass_unless_they_seem_shifted():
    assert targets("ecog_performance_status", ["0", "1", "2"], "ECOG") == ["0", "1", "2"]
    assert not any(targets("ecog_performance_status", ["1", "2", "3", "6"], "ECOG"))
    assert targets(category("0", "I", "II"), ["0", "II"], "q2") == ["0", "II"]


def test_n7_an_abbreviation_of_several_terms_passes_only_with_its_organ():
    liver = TableContext(organs=("liver",))
    assert "may also stand for" in matched("primary_diagnosis", ["HCC"])["HCC"].reason
    assert targets("primary_diagnosis", ["HCC"], context=liver) == ["Hepatocellular carcinoma, NOS"]
    assert all(map(is_ambiguous, ["ACC", "I", "cervical"]))
    assert not any(map(is_ambiguous, ["Serous", "NA"]))


@pytest.mark.parametrize(
    ("attribute", "values", "organs", "suggestion"),
    [
        ("country_of_birth", ["Elsewhere"], (), None),
        ("country_of_birth", ["other"], (), None),
        ("residual_tumor", ["n/a"], (), None),
        ("race", ["I"], (), None),
        ("ajcc_pathologic_stage", ["Stage I/II"], (), None),
        ("ajcc_pathologic_t", ["cT2"], (), None),
        ("race", ["n/a"], (), "not reported"),
        ("tumor_grade", ["Poor"], (), "G3"),
        ("gender", ["1", "2"], (), None),
        ("primary_diagnosis", ["ACC"], ("salivary gland",), None),
        ("primary_diagnosis", ["Serous"], (), "Serous carcinoma, NOS"),
        ("tissue_or_organ_of_origin", ["Cervical"], (), None),
        ("tissue_or_organ_of_origin", ["Tranverse colon"], (), "Transverse colon"),
        ("tissue_or_organ_of_origin", ["body", "head", "tail"], (), "Body of pancreas"),
        ("tissue_or_organ_of_origin", ["body", "head", "tail"], ("stomach",), None),
    ],
)
def test_c10_only_a_plausible_value_is_suggested(attribute, values, organs, suggestion):
    match = matched(attribute, values, context=TableContext(organs=organs))[values[0]]
    assert (match.status, match.suggestion) == ("open", suggestion)
