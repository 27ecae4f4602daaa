import pytest

from harmolog.primitives.errors import InputError
from tests.server.curator import decision
from tests.server.memory.cases import correct, meet, now, retract, run, standard, teach

BOTH = "column,tumour,,tumour\ncolumn,tumour,,twin\n"


@pytest.fixture
def bo(curator):
    return curator.named("bo")


@pytest.fixture
def reviewed(curator):
    curator.do("add_project", project="default")
    curator.do("set_policy", project="default", second_review=True)


def waiting(curator):
    return [d.id for d in curator.do("list_unapproved", project="default").decisions]


def test_an_undo_is_on_the_runs_record_in_the_name_of_who_undid(curator):
    asked = meet(curator, "a", "odd")
    correct(curator, asked, "beta")
    curator.do("undo", run=asked.run)
    for history in (curator.do("run_history", run=asked.run), curator.do("decision_history", decision=asked.id)):
        last = history.steps[-1]
        assert (last.agent, last.summary) == ("ada", "ada undid an answer, so 'odd' in tumour is open again.")
    assert now(curator, asked).author == "ada"


@pytest.mark.parametrize("retractor", ["ada", "bo"])
def test_undo_does_not_reach_past_a_retraction(curator, retractor):
    view = run(curator, "a", "odd", "queer")
    odd, queer = (decision(view, "value", "tumour", value) for value in ("odd", "queer"))
    correct(curator, odd, "beta")
    correct(curator, queer, "gamma")
    retract(curator.named(retractor), now(curator, queer))
    assert curator.do("show_queue", run=view.run).undoable is None
    correct(curator, now(curator, queer), "alpha")
    curator.do("undo", run=view.run)
    with pytest.raises(InputError, match="retraction"):
        curator.do("undo", run=view.run)
    assert now(curator, odd).target == "beta"


def test_a_colleagues_answer_comes_back_as_theirs_and_still_waits(curator, bo, reviewed):
    first = teach(curator, "a", "odd", "beta")
    correct(bo, first, "gamma")
    bo.do("undo", run=first.run)
    back = now(curator, first)
    assert (back.target, back.author, back.id in waiting(curator)) == ("beta", "ada", True)
    last = curator.do("run_history", run=first.run).steps[-1]
    assert last.agent == "bo"
    assert last.summary.startswith("bo undid an answer, which put this back: ada decided")
    with pytest.raises(InputError, match="your own"):
        curator.do("approve", decisions=[back.id])
    bo.do("approve", decisions=[back.id])


@pytest.mark.parametrize("approved", [True, False], ids=["approved", "older than the rule"])
def test_an_answer_that_was_a_precedent_comes_back_as_one(curator, bo, approved):
    curator.do("add_project", project="default")
    curator.do("set_policy", project="default", second_review=approved)
    first = teach(curator, "a", "odd", "beta")
    curator.do("set_policy", project="default", second_review=True)
    if approved:
        bo.do("approve", decisions=[first.id])
    for name in "bc":
        correct(bo, now(curator, first), "gamma")
        bo.do("undo", run=first.run)
        assert meet(curator, name, "odd").reused == now(curator, first).id


def test_an_undone_answer_rejects_nothing(curator):
    asked = meet(curator, "a", "ALPHA")
    correct(curator, asked, "beta")
    assert meet(curator, "b", "ALPHA").by == "precedent"
    curator.do("undo", run=asked.run)
    assert meet(curator, "c", "ALPHA").target == "alpha"
    assert curator.do("list_memory", search="ALPHA").total == 0


def test_retracting_an_answer_by_its_first_id_reaches_what_an_undo_put_back(curator, bo):
    first = teach(curator, "a", "odd", "beta")
    correct(bo, first, "gamma")
    bo.do("undo", run=first.run)
    reuse = meet(curator, "b", "odd")
    retract(curator, first)
    assert (now(curator, first).status, now(curator, reuse).status) == ("open", "open")


def test_an_attribute_that_is_kept_stays_its_authors_and_stays_in_other_runs(curator, bo):
    twins = standard(twin=["alpha", "beta", "gamma"])
    first = run(curator, "a", "alpha", target_file=twins)
    other = curator.run({"b": "tumour\nalpha\nbeta\n"}, target_file=twins)
    reuse = decision(other, "column", "tumour", by="precedent")

    def authors():
        return {d.target: d.author for d in curator.show(first).decisions if d.kind == "column"}

    bo.answer(first, BOTH)
    assert authors() == {"tumour": "ada", "twin": "bo"}
    assert curator.do("show_queue", run=first.run).undoable is None
    assert bo.do("show_queue", run=first.run).undoable.first.target == "twin"
    bo.do("undo", run=first.run)
    assert authors() == {"tumour": "ada"}
    assert (now(curator, reuse).id, curator.show(other).status) == (reuse.id, "done")
    (entry,) = curator.do("list_memory").entries
    assert entry.uses == 1
    assert reuse.id in retract(curator, entry.decision).decisions
