import pytest

from harmolog.primitives.errors import InputError
from tests.server.curator import decision
from tests.server.memory.cases import correct, meet, now, offered, retract, run, standard, table, teach


def test_u1_a_retraction_lists_every_reuse_with_its_cells_and_is_never_reused_again(curator):
    wrong = teach(curator, "a", "M", "beta")
    reuses = [meet(curator, name, "m") for name in "bc"]
    preview = curator.do("preview_retraction", decision=wrong.id)
    assert now(curator, reuses[0]).id == reuses[0].id
    done = retract(curator, wrong)
    assert done.decisions == preview.decisions == [wrong.id, *(reuse.id for reuse in reuses)]
    assert [(output.run, output.cells) for output in done.outputs] == [(d.run, 2) for d in (wrong, *reuses)]
    assert {curator.show(reuse).status for reuse in reuses} == {"stale"}
    asked = meet(curator, "d", "M")
    assert (asked.status, "beta" in offered(asked)) == ("open", False)


def test_refresh_makes_new_outputs_and_the_old_ones_stay_explainable(curator):
    wrong = teach(curator, "a", "odd", "beta")
    view = run(curator, "b", "odd")
    retract(curator, wrong)
    assert [summary.status for summary in curator.do("refresh").runs] == ["draft", "draft"]
    assert curator.output(view)["tumour"] == ["", ""]
    old = curator.explain(view, "tumour", row=1, output=view.output.id)
    assert (old.result, "retracted" in " ".join(step.summary for step in old.steps)) == ("beta", True)
    assert curator.do("refresh").runs == []


def test_a_correction_reaches_the_runs_that_reused_the_answer(curator):
    first = teach(curator, "a", "odd", "beta")
    reuse = meet(curator, "b", "odd")
    assert any(reuse.run in note for note in correct(curator, first, "gamma").notes)
    assert curator.show(reuse).status == "stale"
    curator.do("refresh")
    assert (now(curator, reuse).by, curator.output(reuse)["tumour"]) == ("precedent", ["gamma", "gamma"])
    correct(curator, now(curator, first), "beta")
    curator.do("refresh")
    assert curator.output(reuse)["tumour"] == ["beta", "beta"]


def test_a_corrected_column_takes_its_reuses_and_their_values_along(curator):
    first = run(curator, "a", "alpha", "north", header="q")
    second = curator.run({"b": table("alpha", "north", header="Q")}, target_file=standard())
    curator.answer(first, "column,q,,site")
    curator.do("refresh")
    assert curator.output(second) == {"site": ["", "", "north", "north"]}


def test_retracting_one_reuse_leaves_the_original_but_puts_it_in_doubt(curator):
    original = teach(curator, "a", "odd", "beta")
    reuse = meet(curator, "b", "odd")
    assert retract(curator, reuse).decisions == [reuse.id]
    curator.do("refresh")
    assert (now(curator, original).id, now(curator, reuse).status) == (original.id, "open")
    assert "rejected" in meet(curator, "c", "odd").reason


def test_an_answer_for_any_column_is_retracted_through_two_steps(curator):
    view = run(curator, "a", "zz", header="site", attribute="site", answers="value,*,zz,Not Reported")
    star, applied = decision(view, "value", "*"), decision(view, "value", "site")
    reuse = meet(curator, "b", "zz", header="site", attribute="site")
    assert reuse.reused == applied.id
    assert set(retract(curator, star).decisions) == {star.id, applied.id, reuse.id}
    curator.do("refresh")
    assert [now(curator, old).status for old in (applied, reuse)] == ["open", "open"]
    assert not [d for d in curator.show(view).decisions if d.column == "*"]


@pytest.mark.parametrize("corrected_in", ["*", "site"])
def test_a_corrected_answer_for_any_column_reaches_its_reuses(curator, corrected_in):
    view = run(curator, "a", "zz", header="site", attribute="site", answers="value,*,zz,Not Reported")
    reuse = meet(curator, "b", "zz", header="site", attribute="site")
    curator.answer(view, f"value,{corrected_in},zz,north")
    curator.do("refresh")
    assert curator.output(view)["site"] == curator.output(reuse)["site"] == ["north", "north"]


def test_a_person_who_confirmed_a_reuse_keeps_it(curator):
    original = teach(curator, "a", "odd", "beta")
    reuse = meet(curator, "b", "odd")
    correct(curator.named("grace"), reuse, "beta")
    assert retract(curator, original).stale_runs == [original.run]
    assert now(curator, reuse).author == "grace"


def test_a_question_or_a_retracted_decision_cannot_be_retracted(curator):
    wrong = teach(curator, "a", "odd", "beta")
    retract(curator, wrong)
    with pytest.raises(InputError, match="already retracted"):
        retract(curator, wrong)
    with pytest.raises(InputError, match="is a question"):
        retract(curator, now(curator, wrong))
