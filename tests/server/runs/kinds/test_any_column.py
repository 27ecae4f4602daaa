import pytest

from tests.server.curator import decision

HEADER = "case_id,gender,race,vital_status,days_to_death,figo_stage,tumor_grade\n"
ROWS = (
    "P1,FEMALE,WHITE,Dead,410,[Not Available],G1\n"
    "P2,[Not Available],[Not Available],Alive,[Not Applicable],[Not Applicable],[Not Applicable]\n"
    "P3,MALE,[Not Available],Dead,[Not Available],[Not Available],G2\n"
    "P4,FEMALE,ASIAN,Alive,[Not Applicable],[Not Available],G3\n"
)
TABLE, ID = HEADER + ROWS, "column,case_id,,submitter_id\ncolumn,days_to_death,,days_to_death\n"
BOTH = "value,*,[Not Available],Not Reported\nvalue,*,[Not Applicable],(leave out)\n"


def asked(view):
    return {(d.kind, d.column, d.value) for d in view.decisions if d.status == "open"}


def test_each_placeholder_is_one_question_and_a_column_of_them_is_none(curator):
    view = curator.run(TABLE, ID)

    assert asked(view) == {("value", "*", "[Not Available]"), ("value", "*", "[Not Applicable]")}
    assert decision(view, "column", "figo_stage").status == "unmatched"
    question = decision(view, "value", "*", "[Not Available]")
    assert (question.rows, question.candidates[0].target.lower()) == (4, "not reported")
    assert "'days_to_death', 'gender', 'race'" in question.reason
    assert view.output.open_cells == 7
    assert curator.explain(view, "race", row=2).status == "open"


def test_a_table_with_no_placeholder_asks_nothing(curator):
    assert not curator.run(HEADER + "P1,FEMALE,WHITE,Dead,410,,G1\nP2,MALE,ASIAN,Dead,733,,G2\n", ID).questions


@pytest.mark.parametrize("at_once", [True, False])
def test_the_answer_is_spelled_as_each_attribute_has_it_and_is_empty_where_none_does(curator, at_once):
    view = curator.run(TABLE, ID + BOTH) if at_once else curator.answer(curator.run(TABLE, ID), BOTH)

    output = curator.output(view)
    assert view.status == "done"
    assert output["race"] == ["white", "not reported", "not reported", "asian"]
    assert output["days_to_death"] == ["410", "", "", ""]
    assert decision(view, "value", "race", "[Not Available]").author == "ada"
    assert not curator.run(TABLE).questions


def test_a_word_in_one_column_is_asked_about_there(curator):
    view = curator.run("case_id,race,gender\nP1,white,male\nP2,NA,female\n", "column,case_id,,submitter_id\n")

    assert asked(view) == {("value", "race", "NA")}


def test_answers_on_each_column_outrank_and_end_the_question(curator):
    view = curator.run(TABLE, ID)
    view = curator.answer(view, "value,tumor_grade,[Not Applicable],GX\nvalue,days_to_death,[Not Applicable],\n")

    assert asked(view) == {("value", "*", "[Not Available]")}
    assert curator.output(view)["tumor_grade"][1] == "GX"


def test_a_real_value_that_some_attribute_does_not_permit_leaves_its_question(curator):
    view = curator.answer(curator.run(TABLE, ID), "value,*,[Not Applicable],GX\n")

    assert ("value", "days_to_death", "[Not Applicable]") in asked(view)


def test_an_undo_and_a_retraction_bring_the_one_question_back(curator):
    view, answer = curator.run(TABLE, ID), "value,*,[Not Available],Not Reported\n"
    before = asked(view)

    curator.answer(view, answer)
    curator.do("undo", run=view.run)
    assert asked(curator.show(view)) == before

    given = decision(curator.answer(view, answer), "value", "*", "[Not Available]")
    curator.do("retract", decision=given.id, why="It means something else.")
    assert asked(curator.show(view)) == before
    assert curator.do("verify").ok


def test_a_suggestion_for_any_column_is_taken_unreviewed(curator):
    view = curator.run(TABLE, ID, accept_suggestions=True)

    taken = decision(view, "value", "race", "[Not Available]")
    assert (taken.target, taken.by, taken.unreviewed) == ("not reported", "rule", True)
