from tests.server.runs.deliveries import questions
from tests.server.runs.kinds.shaped import asked, lasts, mapping

VISITS = "submitter_id,seen,gender,weight\nAB-1,2021-05-01,female,58\nAB-2,2021-01-01,male,80\nAB-1,2020-02-01,,61\n"
ANSWERS = mapping("submitter_id", "gender", "weight") + "column,seen,,\nunit,weight,,kg\n"
LABS = "submitter_id,test,result\nAB-1,height,170\nAB-1,weight,60\nAB-2,weight,81\n"
WIDE = """pivot,test,result,submitter_id
column,result_height,,height
unit,result_height,,cm
column,result_weight,,weight
unit,result_weight,,kg
column,submitter_id,,submitter_id
"""


def test_a_group_asks_about_a_column_that_disagrees_until_it_has_a_rule(curator, tmp_path):
    view = curator.run(VISITS, ANSWERS + "group,submitter_id,,\n")
    assert asked(view) == [("check", "grouped rows agree on weight")]
    assert "such as last(weight)" in questions(view)[0].reason
    assert curator.output(view)["weight"] == ["", "80"]
    view = curator.answer(view, "group,submitter_id,last(weight),by seen\n")
    assert (view.status, curator.output(view)["weight"]) == ("done", ["58", "80"])
    sources = curator.explain(view, "weight", row=1).sources
    assert {(s.row, s.column) for s in sources} == {(1, "weight"), (3, "weight"), (1, "seen"), (3, "seen")}
    lasts(curator, view, VISITS, tmp_path)


def test_long_becomes_wide_and_the_next_delivery_may_bring_a_new_name(curator, tmp_path):
    view = curator.run(LABS, WIDE)
    assert curator.output(view) == {"submitter_id": ["AB-1", "AB-2"], "height": ["170", ""], "weight": ["60", "81"]}
    lasts(curator, view, LABS, tmp_path)
    view = curator.run(LABS + "AB-2,pulse,66\nAB-2,weight,85\n")
    assert ("check", "grouped rows agree on result_weight") in asked(view)
    assert "result_pulse" in {decision.column for decision in view.decisions}
