import pytest

from harmolog.server.errors import Superseded
from tests.scripted_model import scripted_model
from tests.server.fronts.web.colours import colour_run
from tests.server.operations.chat.talk import Talk

GIVEN = {"paint": "colour", "n": None}
PROPOSED = {"reddish": "red", "greeny": "green", "bluey": "blue"}


@pytest.fixture
def talk(curator):
    talk = Talk(curator, colour_run(curator).run)
    talk("questions")
    assert [asked.proposal for asked in talk.reply.questions] == list(PROPOSED.values())
    return talk


def bob_answers(talk, value, target):
    answer = {"kind": "value", "column": "paint", "value": value, "target": target}
    talk.curator.named("bob").do("answer", run=talk.run, answers=[answer])


def test_only_yes_accepts_and_other_text_gets_a_short_help(talk):
    for words in ("perfect", "ok", "oops, change it", "skip", "yes, unless it is wrong", "red"):
        assert 'Only "yes" accepts' in talk(words)
        assert (talk.reply.failed, talk.answers()) == (True, GIVEN)
    talk("yes")
    assert talk.answers() == GIVEN | PROPOSED


def test_with_a_model_too_only_yes_accepts(talk, monkeypatch):
    with scripted_model(monkeypatch, "All accepted!"):
        talk("perfect")
    assert talk.answers() == GIVEN


@pytest.mark.parametrize(
    ("words", "taken"),
    [
        ("yes for greeny only", {"greeny": "green"}),
        ("yes, except for greeny and bluey", {"reddish": "red"}),
        ("yes, except for purple", {}),
        ("yes, use blue for greeny", {"greeny": "blue"}),
        ("map greeny to blue; yes", {"greeny": "blue"}),
    ],
)
def test_a_yes_can_be_narrowed(talk, words, taken):
    talk(words)
    assert talk.answers() == GIVEN | taken


@pytest.mark.parametrize(
    ("words", "change"),
    [
        ("map greeny to blue", {"greeny": "blue"}),
        ("Greeny in Paint means blue", {"greeny": "blue"}),
        ("leave out greeny", {"greeny": None}),
        ("map paint to shade", {"paint": "shade"}),
        ("keep red as it is", {"red": "red"}),
        ("alternatives for bluey, then use the first one", {"bluey": "blue"}),
    ],
)
def test_a_typed_answer_is_shown_back_and_yes_records_it_alone(talk, words, change):
    assert "Nothing is recorded yet" in talk(words)
    assert talk.answers() == GIVEN
    talk("yes")
    assert talk.answers() == GIVEN | change
    assert f"Said in chat: {words}" in [decision.reason for decision in talk.curator.show(talk).decisions]


def test_typed_answers_wait_together_and_hold_up_a_save(talk, tmp_path):
    for words in ("map greeny to red", "map greeny to blue", "questions", "leave out bluey"):
        talk(words)
    assert "Nothing was saved" in talk(f'save as "{tmp_path}/out.csv"')
    assert not (tmp_path / "out.csv").exists()
    talk(f'yes, and save as "{tmp_path}/out.csv"')
    assert talk.answers() == GIVEN | {"greeny": "blue", "bluey": None}
    assert (tmp_path / "out.csv").read_text().split().count("blue") == 3


def test_no_drops_what_was_typed(talk):
    for words in ("map greeny to red", "no", "yes"):
        talk(words)
    assert (talk.reply.failed, talk.answers()) == (True, GIVEN)


def test_undo_says_what_it_would_take_back(talk):
    talk("yes, map greeny to blue")
    assert "becomes 'blue'" in talk("undo")
    assert talk.answers() == GIVEN | {"greeny": "blue"}
    talk("yes")
    assert talk.answers() == GIVEN


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("questions", "yes"),
        ("map greeny to red", "yes"),
        ("questions", "yes, map greeny to red"),
        ("help", "drop greeny"),
    ],
)
def test_a_colleagues_answer_gets_the_review_pages_conflict_message(talk, before, after):
    question = talk.decision("value", "paint", "greeny").id
    talk(before)
    bob_answers(talk, "greeny", "blue")
    with pytest.raises(Superseded) as on_the_page:
        talk.curator.do("answer_in_queue", run=talk.run, answers=[{"question": question, "target": "red"}])
    assert str(on_the_page.value) in talk(after)
    assert talk.answers() == GIVEN | {"greeny": "blue"}


def test_a_colleagues_answer_is_changed_by_its_id(talk):
    bob_answers(talk, "greeny", "blue")
    assert "bob decided" in talk(f"map {talk.decision('value', 'paint', 'greeny').id} to green")
    talk("yes")
    assert talk.answers() == GIVEN | {"greeny": "green"}


def test_any_kind_of_question_is_answered_by_its_subject(curator):
    table = "patient,Age,Sex\n" + "".join(f"P{n // 2},{40 + n // 2},female\n" for n in range(12))
    answers = "column,patient,,submitter_id\ncolumn,Age,,age_at_diagnosis\ncolumn,Sex,,gender\n"
    talk = Talk(curator, curator.run(table, answers).run)
    talk("Age is in years; map the repeated identifiers in patient to first")
    talk("yes")
    answered = talk.decision("unit", "Age"), talk.decision("identifier", "patient")
    assert [(decision.by, decision.target) for decision in answered] == [("user", "years"), ("user", "first")]


def test_a_script_that_ends_on_an_unconfirmed_answer_does_not_exit_as_done(harmolog, tmp_path):
    (tmp_path / "cohort.csv").write_text("gender\n" + "female\nmale\n" * 6)
    said = "load cohort.csv and match it to GDC\nmap male to unknown\n"
    harmolog("chat", piped=said, status=3)
    harmolog("chat", piped=said + "yes")
