import csv
import io

import pytest

from harmolog.primitives.errors import InputError
from harmolog.server.door.files import File
from harmolog.server.errors import Superseded
from tests.server.curator import decision

COHORT = "id,sex,race,age\n0012,M,White,71\n12,F,Martian,60\n13,F,NA,\n14,M,Martian,45\n"
COLUMNS = "column,id,,submitter_id\ncolumn,sex,,gender\ncolumn,race,,race\ncolumn,age,,age_at_diagnosis\n"
YEARS = "unit,age,,years\n"


@pytest.fixture
def view(curator):
    return curator.run(COHORT, COLUMNS + YEARS)


def test_m4_m5_identifiers_are_copied_and_years_become_whole_days(curator, view):
    output = curator.output(view)
    assert output["submitter_id"] == ["0012", "12", "13", "14"]
    assert output["age_at_diagnosis"] == ["25932", "21915", "", "16436"]
    assert not [d for d in view.decisions if d.kind == "value" and d.column == "id"]


def test_a_draft_leaves_open_cells_empty_and_counts_them(curator, view):
    assert (view.status, view.output.open_cells) == ("draft", 3)
    assert curator.output(view)["race"] == ["white", "", "", ""]
    assert [(d.value, d.rows, d.target, d.by) for d in view.decisions[:2]] == [
        ("Martian", 2, None, None),
        ("NA", 1, None, None),
    ]


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ("column,sex,,gendr\n", "row 2 under the header: There is no attribute 'gendr'.*'gender'"),
        ("value,sex,M,banana\n", "no permissible value 'banana' in gender. Nearest"),
        ("value,race,Martin,other\n", "no value 'Martin' in column race. Nearest: 'Martian'"),
        ("value,rase,Martian,other\n", "no column 'rase'.*'race'"),
        ("valu,race,Martian,other\n", "no kind of answer 'valu'.*'value'"),
        ("unit,age,,cm\n", "in days, which cm cannot"),
        ("unit,race,,years\n", "race has no unit"),
        ("value,age,71,99999\n", "above the maximum"),
        ("value,race,NA,other\n", "contradicts answers.csv, row 1"),
        ("value,*,NA,bananas\n", "no permissible value 'bananas'"),
        ("column,sex,,\ncolumn,sex,,gender\n", "both left out and given"),
        ("column,sex,,\nvalue,sex,M,male\n", "sex has no attribute"),
        ("identifier,sex,,first\n", "not an identifier"),
        ("coalesce,gender,,sex\n", "No two columns fill gender"),
    ],
)
def test_m12_one_wrong_answer_refuses_them_all(curator, view, answers, message):
    with pytest.raises(InputError, match=message):
        curator.answer(view, "value,race,NA,not reported\n" + answers)
    assert curator.show(view).decisions == view.decisions


def test_m13_correcting_one_value_keeps_the_others(curator, view):
    after = curator.answer(view, "value,sex,M,unspecified\n")
    assert after.run == view.run
    assert curator.output(after)["gender"] == ["unspecified", "female", "female", "unspecified"]
    assert [d for d in after.decisions if d.value != "M"] == [d for d in view.decisions if d.value != "M"]


def test_answers_that_are_given_again_change_nothing(curator, view):
    again = curator.answer(view, COLUMNS + YEARS)
    assert (again.decisions, again.output) == (view.decisions, view.output)


def test_an_empty_target_leaves_out(curator, view):
    after = curator.answer(view, "value,race,Martian,\nvalue,race,NA,\ncolumn,sex,,\n")
    assert (after.status, decision(after, "column", "sex").status) == ("done", "unmatched")
    assert list(curator.output(after)) == ["submitter_id", "race", "age_at_diagnosis"]


def test_case_and_spacing_in_an_answer_are_forgiven(curator, view):
    after = curator.answer(view, "Value, RACE ,martian ,Not Reported\n")
    assert decision(after, "value", "race", "Martian").target == "not reported"


def test_an_accent_may_be_typed_as_one_character_or_two(curator):
    view = curator.run("race\nMe\u0301tis\nWhite\n", "column,race,,race\nvalue,race,M\xe9tis,other\n")
    assert decision(view, "value", "race", "Me\u0301tis").target == "other"


def test_an_answer_for_any_column_applies_where_permissible_now_and_later(curator):
    table = "race,sex,weight,grade\nNA,NA,NA,NA\nWhite,M,70,G1\n"
    columns = "column,race,,race\ncolumn,sex,,gender\ncolumn,weight,,bmi\ncolumn,grade,,\n"
    view = curator.run(table, columns + "value,*,NA,Not Reported\nvalue,sex,NA,unknown\n")
    view = curator.answer(view, "column,grade,,tumor_grade\n")
    first_row = {name: cells[0] for name, cells in curator.output(view).items()}
    assert first_row == {"race": "not reported", "gender": "unknown", "bmi": "", "tumor_grade": "Not Reported"}
    assert decision(view, "value", "weight", "NA").status == "unmatched"
    assert decision(view, "value", "grade", "NA").by == "user"


def test_a_column_may_feed_two_attributes(curator, view):
    both = "column,age,,age_at_diagnosis\ncolumn,age,,age_at_index\n"
    output = curator.output(curator.answer(view, both + YEARS))
    assert (output["age_at_diagnosis"][0], output["age_at_index"][0]) == ("25932", "71")
    with pytest.raises(InputError, match="Say which is meant"):
        curator.answer(view, "value,age,71,70\n")
    after = curator.answer(view, "kind,column,value,target,attribute\nvalue,age,71,70,age_at_index\n")
    assert curator.output(after)["age_at_index"][0] == "70"


def test_answers_on_values_come_back_when_a_column_returns_to_its_attribute(curator):
    view = curator.run(COHORT, COLUMNS + "value,race,Martian,other\n", reuse=False)
    away = curator.answer(view, "column,race,,ethnicity\n")
    assert decision(away, "value", "race", "Martian").status == "open"
    back = curator.answer(view, "column,race,,race\n")
    assert decision(back, "value", "race", "Martian").target == "other"


def test_a_number_that_was_answered_in_one_unit_is_asked_again_in_another(curator):
    view = curator.run("age\n71\n60\nold\n", "column,age,,age_at_diagnosis\n" + YEARS + "value,age,old,30000\n")
    assert curator.output(view)["age_at_diagnosis"] == ["25932", "21915", "30000"]
    after = curator.answer(view, "unit,age,,months\n")
    assert curator.output(after)["age_at_diagnosis"] == ["2161", "1826", ""]


def test_m11_two_columns_for_one_attribute_are_a_question(curator):
    view = curator.run("sex,gender\nM,\n,F\nM,F\n", "column,sex,,gender\ncolumn,gender,,gender\n")
    assert decision(view, "coalesce", "gender").status == "open"
    assert curator.output(view) == {"gender": ["", "", ""]}
    ordered = curator.answer(view, "coalesce,gender,,gender | sex\n")
    assert curator.output(ordered) == {"gender": ["male", "female", ""]}
    assert decision(ordered, "check", "gender").rows == 1
    assert curator.output(curator.answer(view, "coalesce,gender,,sex\n")) == {"gender": ["male", "", "male"]}


def test_an_answer_takes_an_attribute_from_a_rule(curator):
    view = curator.run("gender,x\nMale,F\nFemale,M\nMale,F\n")
    assert decision(view, "column", "gender").by == "rule"
    after = curator.answer(view, "column,x,,gender\n")
    assert decision(after, "column", "gender").status == "open"
    assert curator.output(after) == {"gender": ["female", "male", "female"]}


def test_a_repeated_identifier_is_a_question_and_its_cells_are_kept(curator):
    view = curator.run("id,sex\np1,M\np2,F\np1,M\n", "column,id,,submitter_id\ncolumn,sex,,gender\n")
    assert (decision(view, "identifier", "id").status, decision(view, "identifier", "id").rows) == ("open", 2)
    assert curator.output(view)["submitter_id"] == ["p1", "p2", "p1"]
    assert curator.output(curator.answer(view, "identifier,id,,first\n"))["submitter_id"] == ["p1", "p2"]
    assert curator.answer(view, "identifier,id,,keep\n").output.rows == 3


def test_answers_on_columns_outside_the_run_are_noted(curator):
    view = curator.run(COHORT, COLUMNS, columns=["sex"])
    assert {d.column for d in view.decisions} == {"sex"}
    assert any("answers on race were not used" in note for note in view.notes)


def test_the_question_list_comes_back_as_answers(curator):
    view = curator.run('race\n=1+1\nMartian\nMartian\n"a,b"\n', "column,race,,race\n")
    rows = list(csv.DictReader(io.StringIO(curator.export(view, "questions").decode())))
    assert [(row["value"], row["target"]) for row in rows] == [("Martian", "?"), ("'=1+1", "?"), ("a,b", "?")]
    rows[0] |= {"target": "other", "value": "1-Mar"}
    rows[1] |= {"target": "white", "question": ""}
    filled = io.StringIO()
    writer = csv.DictWriter(filled, list(rows[0]), delimiter=";")
    writer.writeheader()
    writer.writerows(rows)
    after = curator.do("answer", run=view.run, answers_file=File(name="filled.csv", text=filled.getvalue()))
    assert curator.output(after) == {"race": ["white", "other", "other", ""]}
    assert decision(after, "value", "race", "a,b").status == "open"


def test_an_answer_does_not_overwrite_one_that_its_author_has_not_seen(curator, view):
    question = decision(view, "value", "race", "Martian").id
    curator.named("grace").do("answer", run=view.run, answers=[{"question": question, "target": "other"}])
    curator.do("answer", run=view.run, answers=[{"question": question, "target": "other"}])
    with pytest.raises(Superseded, match="grace answered meanwhile"):
        curator.do("answer", run=view.run, answers=[{"question": question, "target": "white"}])


def test_a_file_that_is_no_answers_file_is_refused(curator, view):
    with pytest.raises(InputError, match="lacks kind, column, value, target"):
        curator.do("answer", run=view.run, answers_file=File(name="cohort.csv", text=COHORT))
