import json

import pytest

from harmolog.primitives.engine.local.replay import replay
from harmolog.primitives.engine.spec import parse_spec
from harmolog.primitives.errors import InputError
from tests.server.curator import decision
from tests.server.runs.deliveries import questions, reply
from tests.shared_data import shared

VISITS = "case_id,seen,sex,mass\nAB-1,2021-05-01,F,{}\nAB-2,2021-01-01,Male,80\nAB-1,2020-02-01,Female,61\n"
ANSWERS = """column,case_id,,submitter_id
column,seen,,
column,sex,,gender
column,mass,,weight
unit,mass,,kg
identifier,case_id,,merge
"""


def test_rows_that_agree_become_one_that_is_explained_by_all(curator):
    view = curator.run(VISITS.format(""), ANSWERS)
    assert view.status == "done"
    assert curator.output(view) == {
        "submitter_id": ["AB-1", "AB-2"],
        "gender": ["female", "male"],
        "weight": ["61", "80"],
    }
    sources = curator.explain(view, "gender", row=1).sources
    assert [(source.row, source.value) for source in sources] == [(1, "F"), (3, "Female")]
    assert curator.do("verify").ok


def test_cells_that_disagree_are_one_question_that_a_candidate_answers(curator):
    view = curator.run(VISITS.format("58"), ANSWERS)
    [question] = questions(view)
    assert (question.kind, question.attribute, question.rows) == ("merge", "weight", 1)
    assert "AB-1 has '58' in row 1, '61' in row 3" in question.reason
    assert curator.output(view)["weight"] == ["", "80"]
    assert b"AB-1" not in curator.do("report", run=view.run).content
    assert [candidate.target for candidate in question.candidates] == ["empty", "first", "last", "least", "greatest"]
    for target, weight in [("empty", ""), ("least", "58")]:
        assert reply(curator, view, question, target).status == "done"
        assert curator.output(view)["weight"] == [weight, "80"]
    difference = curator.do("diff", before=view.output.id, after=view.run)
    assert (difference.rows_added, difference.cells_by_column) == (0, {"weight": 1})
    with pytest.raises(InputError, match="take first, last, least"):
        curator.answer(view, "merge,weight,,list\n")


def test_a_rule_is_explained_replayed_and_carried_over_and_a_tie_asks_again(curator, tmp_path):
    view = curator.run(VISITS.format("58"), ANSWERS + "merge,weight,,Last by SEEN\n")
    assert (view.status, curator.output(view)["weight"]) == ("done", ["58", "80"])
    assert decision(view, "merge", "weight").id in json.dumps(
        curator.explain(view, "weight", row=1).model_dump(mode="json")
    )
    spec, source, out = parse_spec(curator.export(view, "spec")), tmp_path / "cohort.csv", tmp_path / "out.csv"
    source.write_text(VISITS.format("58"))
    assert not replay(spec, [source], out).open
    assert out.read_bytes() == curator.export(view)

    later = VISITS.format("58") + "AB-2,2022-01-01,Male,77\n"
    view = curator.run(later)
    assert (view.status, curator.output(view)["weight"]) == ("done", ["58", "77"])

    source.write_text(later + "AB-2,2022-01-01,Male,75\n")
    assert replay(spec, [source], out).open == ["the check 'merged rows agree on weight'"]
    view = curator.run(source.read_text())
    [question] = questions(view)
    assert "they tie" in question.reason
    assert reply(curator, view, question, "least").status == "done"


def test_the_age_limit_sees_an_age_and_a_death_that_stood_in_two_rows(curator):
    table = "submitter_id,days_to_birth,days_to_death\nAB-1,-32142,\nAB-1,,4748\nAB-2,-20000,500\n"
    answers = "".join(f"column,{n},,{n}\n" for n in ("submitter_id", "days_to_birth", "days_to_death"))
    view = curator.run(table, answers + "identifier,submitter_id,,merge\n")
    assert curator.output(view)["days_to_death"] == ["730", "500"]


def test_dou_has_123_cases(curator):
    answers = "column,Proteomics_Participant_ID,,submitter_id\nidentifier,Proteomics_Participant_ID,,merge\n"
    view = curator.run(shared("cptac/dou.csv"), answers, columns=["Proteomics_Participant_ID", "Gender", "BMI"])
    assert len(curator.output(view)["submitter_id"]) == 123
