import pytest

from harmolog.primitives.errors import InputError
from tests.server.curator import decision

TABLE, COLUMN, ANSWER = "race\nMartian\nWhite\n", "column,race,,race\n", "value,race,Martian,other\n"


@pytest.fixture(autouse=True)
def _required(curator):
    curator.do("add_project", project="default")
    curator.do("set_policy", project="default", second_review=True)


def martian(curator, name, answers=""):
    return decision(curator.run({name: TABLE}, COLUMN + answers), "value", "race", "Martian")


def test_a_decision_is_only_suggested_until_someone_else_approves_it(curator):
    first = martian(curator, "a", ANSWER)
    asked = martian(curator, "b")
    assert (first.target, asked.status, asked.candidates[0].target) == ("other", "open", "other")
    with pytest.raises(InputError, match="your own"):
        curator.do("approve", decisions=[first.id])
    with pytest.raises(InputError, match="second reviewer"):
        curator.do("publish", library="shared", decisions=[first.id])

    assert first in curator.do("list_unapproved", project="default").decisions
    assert curator.do("list_unapproved", project="default", decisions=[first.id]).decisions == [first]
    curator.named("grace").do("approve", decisions=[first.id])
    assert first not in curator.do("list_unapproved", project="default").decisions
    assert decision(curator.do("resume", run=asked.run), "value", "race", "Martian").reused == first.id
    assert curator.do("verify").faults == []


def test_one_approval_among_many_like_answers_is_found(curator):
    _, middle, _ = (martian(curator, name, ANSWER) for name in "abc")
    curator.named("grace").do("approve", decisions=[middle.id])
    assert martian(curator, "d").reused == middle.id


def test_requiring_it_again_lets_nothing_through_and_lifting_it_lets_everything(curator):
    martian(curator, "a", ANSWER)
    curator.do("set_policy", project="default", second_review=True)
    assert martian(curator, "b").status == "open"
    curator.do("set_policy", project="default", second_review=False)
    assert martian(curator, "c").by == "precedent"
