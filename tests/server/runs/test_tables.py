import csv
import io
import random
import re

import pytest

from harmolog.primitives.errors import InputError
from harmolog.server.door.files import File
from tests.server.curator import decision
from tests.shared_data import ROOT, shared

BODY = "id,kg,cm,race,excluded\np1,81,180,White,No\np2,50,160,Martian,Yes\np3,64,160,Asian,No\n"
BMI = 'transform,body_mass,"round(kg / (cm / 100) ^ 2, 1)",bmi\n'
PEOPLE = "id,sex\n" + "".join(f"p{n},{'MF'[n % 2]}\n" for n in range(1, 9))
RACES = "id,race\n" + "".join(f"p{n},{('White', 'Asian')[n % 2]}\n" for n in range(8, 1, -1))
PARTS = "kind,dataset,column,value,target\ncolumn,a,id,,submitter_id\ncolumn,b,id,,\n"
PARTS += "column,,sex,,gender\ncolumn,,race,,race\n"


def test_a_transform_feeds_an_attribute_and_is_explained_by_its_sources(curator):
    view = curator.run(BODY, BMI, columns=["id"])
    assert curator.output(view)["bmi"] == ["25.0", "19.5", "25.0"]
    sources = curator.explain(view, "bmi", row=2).sources
    assert {(source.column, source.value) for source in sources} == {("kg", "50"), ("cm", "160")}


def test_a_changed_transform_keeps_its_place_before_the_steps_that_read_it(curator):
    view = curator.run(BODY, 'transform,m,cm / 100,\ntransform,b,"round(kg / m ^ 2, 0)",bmi\n', columns=["id"])
    assert curator.output(view)["bmi"] == ["25", "20", "25"]
    assert curator.output(curator.answer(view, "transform,m,cm / 90,\n"))["bmi"] == ["20", "16", "20"]
    with pytest.raises(InputError, match="no column 'm'"):
        curator.answer(view, "transform,m,,remove\n")
    assert "bmi" not in curator.answer(view, "transform,b,,remove\n").output.columns


def test_a_filter_drops_rows_and_their_questions_until_it_is_removed(curator):
    view = curator.run(BODY, "column,race,,race\n", columns=["race"])
    filtered = curator.answer(view, "filter,excluded,Yes,drop\n")
    assert (filtered.status, curator.output(filtered)) == ("done", {"race": ["white", "asian"]})
    assert any("1 " in note and "drop" in note.lower() for note in filtered.notes)
    restored = curator.answer(view, "filter,excluded,Yes,remove\n")
    assert (restored.output.rows, decision(restored, "value", "race", "Martian").status) == (3, "open")


def test_a_filter_that_leaves_no_row_is_refused(curator):
    with pytest.raises(InputError, match=r"row 1 under the header.*leaves no row"):
        curator.run(BODY, "filter,kg,50-90,keep\n")


def test_the_manuals_example_gives_the_table_that_it_shows(curator):
    manual = (ROOT / "docs/how-to/transforms.md").read_text()
    visits, people, answers, output, *_ = re.findall(r"```csv\n(.*?)```", manual, re.DOTALL)
    view = curator.run({"visits": visits, "people": people}, answers, method="lexical", columns=["pid"])
    assert (view.questions, curator.export(view).decode().splitlines()) == (0, output.splitlines())


def test_wide_columns_become_rows(curator):
    answers = "unpivot,grade_*,visit | grade,\ncolumn,grade,,tumor_grade\ncolumn,visit,,\ncolumn,id,,\n"
    view = curator.run("id,grade_1,grade_2\np1,G1,G2\np2,G3,G3\n", answers)
    assert curator.output(view) == {"tumor_grade": ["G1", "G2", "G3", "G3"]}


def test_parts_of_one_table_are_stacked_until_a_person_joins_them(curator):
    view = curator.run({"a": PEOPLE, "b": RACES}, PARTS)
    question = decision(view, "join", "id")
    assert (question.status, view.output.rows) == ("open", 15)
    assert curator.do("resume", run=view.run, accept_suggestions=True).output.rows == 15
    joined = curator.do(
        "answer", run=view.run, answers=[{"question": question.id, "target": question.candidates[0].target}]
    )
    assert (joined.status, curator.output(joined)["race"][:3]) == ("done", ["", "white", "asian"])
    assert [(s.dataset, s.row) for s in curator.explain(joined, "race", row=2).sources] == [("b", 7)]


def test_a_proposed_join_can_be_declined(curator):
    view = curator.run({"a": PEOPLE, "b": RACES}, PARTS)
    declined = curator.do("answer", run=view.run, answers=[{"question": decision(view, "join", "id").id}])
    assert curator.output(declined)["dataset"] == ["a"] * 8 + ["b"] * 7
    assert [(d.value, d.rows) for d in declined.decisions if d.status == "open"] == [("submitter_id is filled", 7)]


def test_a_spec_with_every_kind_of_step_replays_to_the_same_bytes(curator):
    steps = 'join,a,id,b,one-to-one\nfilter,a,id,p3,drop\ntransform,a,site,"""Poland""",country_of_birth\n'
    view = curator.run({"a": PEOPLE, "b": RACES}, PARTS + steps)
    spec = File(name="spec.json", text=curator.export(view, "spec").decode())
    files = [File(name="a.csv", text=PEOPLE), File(name="b.csv", text=RACES)]
    assert view.output.rows == 7
    assert curator.do("apply", spec=spec, files=files).content == curator.export(view)


def test_l1_the_two_cohorts_are_not_joined_on_the_participant(curator):
    tables = {"dou": shared("cptac/dou.csv"), "dou-2023": shared("cptac/dou-2023.csv")}
    with pytest.raises(InputError, match=r"(?is)repeat.*(share|in common)|(share|in common).*repeat"):
        curator.run(tables, "join,Proteomics_Participant_ID,dou-2023: Case_id,one-to-one\n")


def test_a_cohort_split_by_columns_and_shuffled_joins_back(curator):
    with shared("cptac/dou.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    shuffled = random.Random(1).sample(rows, len(rows))

    def part(rows, *columns):
        text = io.StringIO()
        csv.writer(text).writerows([columns, *([row[column] for column in columns] for row in rows)])
        return text.getvalue()

    tables = {"left": part(rows, "idx", "Gender"), "right": part(shuffled, "idx", "BMI")}
    view = curator.run(tables, "join,idx,right,one-to-one\ncolumn,idx,,\ncolumn,Gender,,gender\ncolumn,BMI,,bmi\n")
    assert curator.output(view)["bmi"] == [row["BMI"] for row in rows]
    (source,) = curator.explain(view, "bmi", row=5).sources
    assert (source.dataset, shuffled[source.row - 1]) == ("right", rows[4])


def test_the_two_cohorts_merge_to_gdc(curator):
    tables = {"dou": shared("cptac/dou.csv"), "dou-2023": shared("cptac/dou-2023.csv")}
    answers = "column,Histologic_Grade_FIGO,,tumor_grade\n"
    view = curator.run(tables, answers, columns=["Histologic_Grade_FIGO", "Histologic_grade", "Race", "FIGO_stage"])
    output = curator.output(view)
    assert output["dataset"] == ["dou"] * 153 + ["dou-2023"] * 190
    assert {"G1", "G2", "G3"} <= set(output["tumor_grade"][:153]) & set(output["tumor_grade"][153:])
    assert any("dou-2023" in note and "figo_stage" in note for note in view.notes)


def test_the_two_cohorts_merge_with_the_second_as_the_target(curator):
    tables = {"dou": shared("cptac/dou.csv"), "dou-2023": shared("cptac/dou-2023.csv")}
    answers = "column,Histologic_Grade_FIGO,,Histologic_grade\n"
    columns = ["Histologic_Grade_FIGO", "Histologic_grade"]
    view = curator.run(tables, answers, target_file=File.at(tables["dou-2023"]), columns=columns)
    assert view.output.rows == 343
    explanation = curator.explain(view, "Histologic_grade", value="FIGO grade 1")
    assert explanation.result == "G1 Well differentiated"
    assert {source.dataset for source in explanation.sources} == {"dou"}


def test_the_two_sides_of_a_joins_key_fill_the_identifier_without_a_question(curator):
    view = curator.run({"a": PEOPLE, "b": RACES}, "join,id,b,one-to-one\ncolumn,id,,submitter_id\n", columns=["id"])
    assert (view.status, curator.output(view)) == ("done", {"submitter_id": [f"p{n}" for n in range(1, 9)]})


def test_a_step_that_names_no_dataset_goes_to_those_that_have_its_column(curator):
    view = curator.run({"a": PEOPLE, "b": RACES}, "filter,sex,M,drop\n")
    assert view.output.rows == 4 + 7
    assert any("not applied to b" in note for note in view.notes)


def test_a_retracted_transform_that_another_reads_can_be_replaced_or_removed_with_it(curator):
    view = curator.run(BODY, "transform,m,cm / 50,\ntransform,b,kg / m,bmi\n", columns=["id"])
    curator.do("retract", decision=decision(view, "transform", "m").id, why="Wrong factor")
    assert curator.output(curator.answer(view, "transform,m,cm / 80,\n"))["bmi"] == ["36", "25", "32"]
    assert "bmi" not in curator.answer(view, "transform,m,,remove\ntransform,b,,remove\n").output.columns


def test_a_target_tables_own_word_for_a_missing_number_is_no_question(curator):
    table = "weight\n" + "".join(f"{60 + n}\n" for n in range(30)) + "NA\n"
    view = curator.run(table + "heavy\n", "column,weight,,weight\n", target_file=File(name="target.csv", text=table))
    assert [d.value for d in view.decisions if d.status == "open"] == ["heavy"]
    assert curator.output(view)["weight"][-2:] == ["NA", ""]
