import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harmolog.lineage.decisions.decision import Candidate, Decision
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.gdc import gdc
from harmolog.server.operations.chat.answering import Context
from harmolog.server.operations.chat.intents import Agree, Answering, Assign, Keep, Load, Match, Pick, Save, Undo
from harmolog.server.operations.chat.messages import Asked
from harmolog.server.operations.chat.selection import selected
from harmolog.server.operations.chat.understanding import understand

COLUMNS = ["Age", "Race", "Histologic_type", "Tumor_Size_cm", "Time to event"]
FOUR = ["Age", "Race", "Gender", "BMI"]
DECISIONS = [
    *(Decision(id=name, kind="column", column=name, status="open") for name in COLUMNS),
    Decision(id="unit", kind="unit", column="Age", status="open"),
    Decision(id="NA", kind="value", column="Race", value="NA", attribute="race", status="open"),
    Decision(
        id="Serous",
        kind="value",
        column="Histologic_type",
        value="Serous",
        attribute="primary_diagnosis",
        status="open",
    ),
]
SIZES = [Candidate(target=name, score=0.5) for name in ("tumor_largest_dimension_diameter", "tumor_depth")]
IN_A_RUN = Context(
    COLUMNS, DECISIONS, gdc(), [Asked(id="Tumor_Size_cm", subject="", candidates=SIZES)], ["FIGO grade 1", "NA"]
)


def kinds(text, context=IN_A_RUN):
    return " ".join(type(i).__name__ for i in understand(text, context) if getattr(i, "required", True))


BEFORE_A_RUN = {
    "Load the file dou.csv and subset it to the following columns: Age, Race and Histologic_type.": "Load Keep",
    "Please read data/dou.csv, keeping only Age and Race": "Load Keep",
    "open 'my cohort.xlsx' with columns Age, Race": "Load Keep",
    "Can you load dou.csv? Then select these columns:\n- Age\n- Race": "Load Keep",
    "I want to work with dou.csv": "Load",
    "dou.csv": "Load",
    "Let's start with ./data/dou.csv; we need Age, Race": "Load Keep",
    "Find GDC matches for these columns": "Match",
    "I only need Age and Race": "Keep",
    "Age, Race, Histologic_type": "Keep",
    "Match them to GDC using the ct_learning method, and fix what looks wrong": "Match Review",
    "Match this to the GDC schema using 'ct_learning', and fix results that don't look correct.": "Match Review",
    "Map the columns to the GDC standard. If something looks wrong, correct it.": "Match Review",
    "do the schema matching against gdc and double-check the results": "Match Review",
    "Harmonize dou.csv to GDC and save it as out.csv": "Load Match Save",
    "what can you do?": "Help",
    "Don't load dou.csv": "Unclear",
    "what is the weather like?": "Unclear",
}
DURING_A_RUN = {
    "Show me alternatives for Tumor_Size_cm": "Alternatives",
    "What are the other options for tumor_size_cm?": "Alternatives",
    "show the top 10 matches for Tumor_Size_cm": "Alternatives",
    "Are there any better matches for the Tumor_Size_cm column?": "Alternatives",
    "I don't like the match for Tumor_Size_cm, show alternatives": "Alternatives",
    "What else could Tumor_Size_cm map to?": "Alternatives",
    "Find the value mappings, and review them": "ShowValues Review",
    "OK, now map the values and fix any errors.": "ShowValues Review",
    "Now find value mappings for each pair of columns": "ShowValues",
    "review the value mappings": "ShowValues Review",
    "Looks good. Save the result as dou_harmonized.csv.": "Agree Save",
    "write the harmonized table to dou_harmonized.csv": "Save",
    "Why did FIGO grade 1 become G1?": "Why",
    "how come 'FIGO grade 1' was mapped to G1": "Why",
    "Can you explain Age in row 3?": "Why",
    "Create the harmonized table and save it as out.csv": "Save",
    "What made FIGO grade 1 turn into G1?": "Why",
    "what's left?": "ShowQuestions",
    "no": "Decline",
}


@pytest.mark.parametrize(("text", "expected"), BEFORE_A_RUN.items())
def test_requests_before_a_run(text, expected):
    assert kinds(text, Context(COLUMNS)) == expected


@pytest.mark.parametrize(("text", "expected"), DURING_A_RUN.items())
def test_requests_during_a_run(text, expected):
    assert kinds(text) == expected


def test_files_standards_and_methods_are_picked_out():
    text = 'Load "my data.csv". Match it to GDC with the ct_learning method, then export to out/a.tsv.'
    assert understand(text, Context()) == [Load(("my data.csv",)), Match("gdc", "ct_learning"), Save("out/a.tsv")]
    assert understand("map these onto GDC with ct_learning", Context()) == [Match("gdc", "ct_learning")]
    assert understand("match it to the omop schema using rapidfuzz", Context()) == [Match("omop", "rapidfuzz")]


DIAGNOSIS = Assign("Histologic_type", "primary_diagnosis")
ANSWERS = {
    **{
        text: [Agree()]
        for text in (
            "yes",
            "Yes, please.",
            "ok",
            "Yes, that's right",
            "sounds good",
            "I agree",
            "Sure, go ahead!",
            "yes to all",
            "Yes, apply the corrections",
        )
    },
    **{
        text: [Pick(2)]
        for text in (
            "use the second one",
            "2",
            "option 2",
            "Let's go with #2",
            "I'll take the 2nd",
            "pick the second one for Tumor_Size_cm",
        )
    },
    "Yes, use primary_diagnosis for Histologic_type": [DIAGNOSIS],
    "Yes, primary_diagnosis for Histologic_type": [DIAGNOSIS],
    "yes please change it to tumor_depth": [Assign("Tumor_Size_cm", "tumor_depth")],
    "Yes, that makes sense": [Agree()],
    "Histologic_type should be primary_diagnosis": [DIAGNOSIS],
    "yes, primary_diagnosis is right for Histologic_type": [DIAGNOSIS],
    "For Histologic_type, use `primary_diagnosis`.": [DIAGNOSIS],
    "map Histologic_type to primary_diagnosis and Race to race": [DIAGNOSIS, Assign("Race", "race")],
    "No, use tumor_depth instead": [Assign("Tumor_Size_cm", "tumor_depth")],
    "map Time to event to days_to_death": [Assign("Time to event", "days_to_death")],
    "map Serous to Serous carcinoma, NOS": [Assign("Serous", "Serous carcinoma, NOS")],
    "NA in Race means not reported": [Assign("NA", "not reported")],
    "Age is in years": [Assign("unit", "years")],
    "leave Race out": [Assign("Race", "")],
}


@pytest.mark.parametrize(("text", "expected"), ANSWERS.items())
def test_answers(text, expected):
    assert understand(text, IN_A_RUN) == expected


@pytest.mark.parametrize(
    "text",
    [
        "yes?",
        "Yes, but only if it is the diagnosis at surgery",
        "ok, now find the value mappings",
        "don't use the second one",
        "not the second one",
        "is Histologic_type primary_diagnosis?",
        "should I use primary_diagnosis for Histologic_type",
        "Histologic_type is not primary_diagnosis",
        "Race is wrong",
        "My colleague said yes",
        "yes. no, wait",
        "map Race to GDC",
        "maybe tumor_depth",
        "If it is in cm, use the first one",
        "Yes. Race looks wrong",
    ],
)
def test_these_are_no_answer(text):
    assert not [intent for intent in understand(text, IN_A_RUN) if isinstance(intent, Answering)]


WORDS = [*"?.,\n'(\\2²İ", *re.findall(r"\S+", "yes map to use for and why load a.csv Age the is in")]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from(WORDS)))
def test_any_words_come_to_some_intent(words):
    assert understand(" ".join(words), IN_A_RUN)


def kept(text):
    keeps = [intent for intent in understand(text, IN_A_RUN) if isinstance(intent, Keep)]
    return selected(keeps[-1].words, FOUR, FOUR)


@pytest.mark.parametrize(
    ("text", "expected"),
    {
        " and drop the BMI column": "Age Race Gender",
        " and remove the columns BMI and Age": "Race Gender",
        " and exclude columns BMI, Age": "Race Gender",
        " without the BMI column": "Age Race Gender",
        " but leave out BMI": "Age Race Gender",
        ", I don't need the BMI column": "Age Race Gender",
        " into a dataframe with only the columns Age, Race": "Age Race",
        " and leave BMI out": "Age Race Gender",
        " and keep Age and Race but not BMI": "Age Race",
        " and keep Age, Race and Gender, not BMI": "Age Race Gender",
        " and keep everything except BMI and Age": "Race Gender",
        " and keep all but BMI": "Age Race Gender",
        " and drop all columns except Age": "Age",
        " and drop Age but not BMI": "Race Gender BMI",
        " and drop BMI and keep the rest": "Age Race Gender",
        ", keep Age and keep Race": "Age Race",
        " and keep Age & Race": "Age Race",
        " as a dataframe and subset it to the following columns: Race, Age.": "Race Age",
    }.items(),
)
def test_columns_are_kept_or_dropped_as_said(text, expected):
    assert kept(f"load dou.csv{text}") == expected.split()


@pytest.mark.parametrize(
    "text", ["keep Age & Rase", "keep Age Rase Gender", "drop Rase", "keep Age, BMI not", "keep Age to BMI"]
)
def test_a_slip_in_a_list_of_columns_is_refused(text):
    with pytest.raises(InputError, match=r"'Rase'|should go|a range"):
        kept(f"load dou.csv and {text}")


REVIEWING = replace(
    IN_A_RUN,
    decisions=[d.model_copy(update={"target": "race"}) if d.id == "Race" else d for d in DECISIONS],
    asked=[
        Asked(id="Histologic_type", subject="", candidates=[], proposal="primary_diagnosis"),
        Asked(id="Age", subject="", candidates=[], proposal="age_at_index"),
    ],
)
IN_REVIEW = {
    "Yes for Histologic_type only": [DIAGNOSIS],
    "yes, but only for Histologic_type": [DIAGNOSIS],
    "yes, except for Age": [DIAGNOSIS],
    "Accept all but Age": [DIAGNOSIS],
    "looks good apart from Age": [DIAGNOSIS],
    "Yes, but not for Age": [DIAGNOSIS],
    "Yes, primary_diagnosis is a better match for Histologic_type": [DIAGNOSIS],
    "I think primary_diagnosis would be a good fit for Histologic_type": [DIAGNOSIS],
    "Histologic_type should be primary_diagnosis, I think": [DIAGNOSIS],
    "Use primary_diagnosis rather than morphology for Histologic_type": [DIAGNOSIS],
    "keep Race as it is": [Assign("Race", "race")],
    "drop Age and Race": [Assign("Age", ""), Assign("Race", "")],
    "keep only Age and Race": [Keep("keep only Age and Race")],
    "Can I get the result as out.csv?": [Save("out.csv")],
    "use out.csv as the output": [Save("out.csv")],
    "Agreed, primary_diagnosis fits better for Histologic_type": [DIAGNOSIS],
    "undo that": [Undo()],
    "Oops, take that back": [Undo()],
}


def test_words_in_mid_review():
    assert {text: understand(text, REVIEWING) for text in IN_REVIEW} == IN_REVIEW


@pytest.mark.parametrize(
    "text",
    [
        "keep Age as it is",
        "Yes for Race only",
        "Yes, except for Agee",
        "Yes, except for Age and Histologic_type",
        "No, except for Age",
        "Yes, but Age",
        "only Age",
        "Age and Race",
        "I need to think about Age",
        "undo Race",
        "That is a bad match",
        "Save only Age to x.csv",
        "put Race under ethnicity",
        "write me a summary",
    ],
)
def test_unclear_words_in_mid_review_neither_answer_nor_end_the_run(text):
    assert kinds(text, REVIEWING) == "Unclear"
