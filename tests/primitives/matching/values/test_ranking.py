import pytest

from benchmarks import matching_value_sets, matching_values
from harmolog.primitives.matching.context import TableContext
from harmolog.primitives.matching.results import Hint
from harmolog.primitives.matching.values.glossary import Term
from harmolog.primitives.standards.standard import Attribute
from tests.primitives.matching.values.sample_columns import matched, targets
from tests.shared_data import shared

SITE = "tissue_or_organ_of_origin"
COLON = ["Cecum", "Ascending colon", "Sigmoid colon"]


def category(*values):
    return Attribute(name="target", type="category", values=values)


def first(attribute, value, *others, **options):
    return matched(attribute, [value, *others], **options)[value].candidates[0]


@pytest.mark.parametrize(
    ("attribute", "code", "target"),
    [
        (SITE, "C54.1", "Endometrium"),
        (SITE, "c541", "Endometrium"),
        (SITE, "C61", "Prostate gland"),
        (SITE, "C42.1", "Bone marrow"),
        ("primary_diagnosis", "8140/3", "Adenocarcinoma, NOS"),
        ("primary_diagnosis", "M-8070/3", "Squamous cell carcinoma, NOS"),
    ],
)
def test_a_code_is_looked_up(attribute, code, target):
    assert targets(attribute, [code]) == [target]


@pytest.mark.parametrize(
    ("attribute", "code"), [(SITE, "C99.1"), (SITE, "UBERON:0001295"), (SITE, "2160-0"), ("morphology", "8140/5")]
)
def test_a_code_that_nothing_knows_gets_no_candidate(attribute, code):
    match = matched(attribute, [code])[code]
    assert (match.candidates, "no vocabulary knows" in match.reason) == ((), True)


def test_a_code_whose_term_is_not_listed_is_ranked_by_the_name_of_its_term():
    match = matched(category("Lung", "Liver", "Bone"), ["C34.1"])["C34.1"]
    assert (match.status, match.candidates[0].target) == ("open", "Lung")


def test_a_site_is_offered_the_broader_one_that_holds_it():
    assert matched("primary_site", ["C54.1"])["C54.1"].suggestion == "Corpus uteri"


def test_a_word_that_is_cut_short_or_is_another_word_gets_no_suggestion_by_its_spelling():
    assert matched("primary_diagnosis", ["adenoca"])["adenoca"].suggestion != "Adenoma, NOS"
    assert matched(SITE, ["Ilium"])["Ilium"].suggestion is None


def test_a_code_whose_concept_another_code_shares_is_only_suggested():
    match = matched("primary_diagnosis", ["8500/3"])["8500/3"]
    assert (match.status, match.suggestion) == ("open", "Infiltrating duct carcinoma, NOS")


def test_a_small_number_is_not_looked_up_and_a_long_one_is_only_suggested():
    terms = [Term("v", ("2",), "Female"), Term("v", ("248153007",), "Male")]
    assert not first("gender", "2", terms=terms).score
    match = matched("gender", ["248153007"], terms=terms)["248153007"]
    assert (match.status, match.suggestion) == ("open", "male")


def test_a_list_of_codes_is_searched_by_their_names():
    assert first("morphology", "Glioblastoma").target == "9440/3"


def test_a_code_that_a_permissible_value_holds_is_offered_that_value():
    assert first(category("Vitamin B6", "Vitamin B12"), "B12").target == "Vitamin B12"


def test_a_synonym_is_evidence_and_no_verdict():
    drugs, terms = category("Acetaminophen", "Pantoprazole"), [Term("drugs", (), "acetaminophen", ("Paracetamol",))]
    found = matched(drugs, ["paracetamol", "paracetamol tablets"], terms=terms)
    assert {(m.status, m.candidates[0].target) for m in found.values()} == {("open", "Acetaminophen")}
    assert all("drugs" in match.candidates[0].reason for match in found.values())


def test_a_synonym_of_two_terms_is_not_suggested():
    terms = [Term("v", (), name, ("MS",)) for name in ("Mitral stenosis", "Multiple sclerosis")]
    assert matched(category("Mitral stenosis", "Multiple sclerosis"), ["MS"], terms=terms)["MS"].suggestion is None


def test_an_abbreviation_finds_the_words_that_it_stands_for():
    assert first(category("Hepatitis", "Thyroid stimulating hormone", "Tetanus shot"), "TSH").target.startswith("Thy")


def test_an_earlier_answer_on_another_number_or_word_lifts_nothing():
    cells = category("CD14 cells in blood", "CD19 cells in blood")
    hints = [Hint(source="CD14 count, blood", target="CD14 cells in blood")]
    assert first(cells, "CD19 count, blood", hints=hints) == first(cells, "CD19 count, blood")


def test_the_chances_of_a_value_add_up_to_at_most_one_and_are_low_where_nothing_fits():
    found = matched("primary_diagnosis", ["serous tumour of ovary", "sprained ankle"])
    assert all(sum(candidate.score for candidate in match.candidates) <= 1.005 for match in found.values())
    assert found["sprained ankle"].candidates[0].score < 0.1


def test_m3_a_part_is_its_organs_only_where_the_table_and_the_column_agree():
    parts, pancreas = ["body", "head", "tail"], TableContext(organs=("pancreas",))
    assert targets(SITE, parts, context=pancreas)[0] == "Body of pancreas"
    assert not any(targets(SITE, parts, context=TableContext(organs=("stomach",))))
    assert targets(SITE, ["head", "Liver", "Lung"], context=pancreas)[0] is None


def test_a_slip_of_the_finger_is_mended_in_a_column_that_keeps_to_the_list():
    assert targets(SITE, ["Descendng colon", *COLON])[0] == "Descending colon"
    assert targets(SITE, ["Descendng colon"]) == [None]


@pytest.mark.parametrize(
    ("value", "listed"),
    [
        ("Severe dysphasia", "Severe dysphagia"),
        ("Peroneal nerve", "Perineal nerve"),
        ("Sodium nitrite", "Sodium nitrate"),
        ("Asymptomatic carrier", "Symptomatic carrier"),
        ("Cystine", "Cysteine"),
    ],
)
def test_another_word_is_no_slip(value, listed):
    assert targets(category(listed, *COLON), [value, *COLON])[0] is None


def test_a_paraphrase_is_accepted_unless_a_word_differs():
    answers = category("Former smoker for > 10 years", "Former smoker for <= 10 years", "Current smoker")
    values = ["Ex smoker, more than 10 yrs", "Ex smoker within the last 10 years", "Ex smoker, more than 5 yrs"]
    assert targets(answers, values) == [*answers.values[:2], None]


def test_only_a_sentence_on_the_columns_own_record_says_that_it_is_not_reported():
    values = ["Diabetes status not recorded", "Insulin data not recorded", "Diabetes not recorded", "Not recorded"]
    assert targets(category("Type 1", "Unknown", "Not Reported"), values, "diabetes") == [
        "Not Reported",
        None,
        None,
        None,
    ]


def test_laboratory_tests_are_ranked_well_even_by_spelling_alone():
    shared("matching/mimic-loinc")
    results = matching_values.outcomes(
        matching_value_sets.mimic_loinc()[:1], lambda column: matching_values.harmolog(column, "lexical")
    )
    assert matching_values.mrr(results) > 0.7
    assert all(each.right for each in results if each.match.target)


@pytest.mark.parametrize(("attribute", "typo", "right"), [("race", "Whtie", "white"), ("gender", "Femle", "female")])
def test_a_misspelling_beside_the_right_spelling_is_offered_that_and_not_other(attribute, typo, right):
    match = matched(attribute, [typo, right])[typo]
    assert (match.status, match.suggestion) == ("open", right)
