import pytest

from harmolog.primitives.errors import InputError
from harmolog.server.errors import NotFound
from tests.server.curator import Curator, decision
from tests.server.memory.cases import correct, meet, now, retract, run, standard, table, teach
from tests.server.memory.mapping_sets import MANUAL, load

PASSWORD = "only for this test"


@pytest.fixture
def original(curator):
    """An answer of project `home`, in a library that project `away` subscribes to."""
    answer = teach(curator.named("grace"), "secret_study", "odd", "beta", header="secret_header", project="home")
    curator.do("publish", library="shared", decisions=[answer.id])
    curator.do("subscribe", library="shared", project="away")
    return answer


def test_a_library_answers_for_subscribers_only_while_they_subscribe(curator, original):
    reuse = meet(curator, "a", "ODD", project="away")
    assert (reuse.by, reuse.reason) == ("precedent", "grace chose 'beta' in library shared.")
    assert meet(curator, "a", "odd", project="stranger").status == "open"
    curator.do("unsubscribe", library="shared", project="away")
    assert meet(curator, "b", "odd", project="away").status == "open"
    assert reuse.id in retract(curator, original).decisions


def test_a_subscriber_learns_nothing_of_the_source_data(curator, original):
    view = run(curator, "a", "odd", project="away")
    (entry,) = curator.do("list_memory", project="away", search="odd").entries
    copy = entry.decision
    assert (copy.author, copy.dataset, copy.run, copy.rows, copy.candidates) == ("grace", None, None, 0, ())
    story = curator.explain(view, "tumour", row=1)
    assert copy.id in [step.id for step in story.steps]
    seen = entry.model_dump_json() + story.model_dump_json() + curator.export(view, "prov-json").decode()
    assert not any(private in seen for private in ("secret", original.context.dataset_id, original.run))


def test_a_retraction_reaches_the_copy_and_the_subscribers(curator, original):
    reuse = meet(curator, "a", "odd", project="away")
    done = retract(curator, original)
    assert done.decisions == [original.id, reuse.reused, reuse.id]
    assert (reuse.run, 2) in [(output.run, output.cells) for output in done.outputs]
    assert now(curator, reuse).status == meet(curator, "b", "odd", project="away").status == "open"
    assert curator.do("list_libraries").libraries[0].mappings == 0


def test_a_correction_withdraws_the_copy_until_the_new_answer_is_published(curator, original):
    reuse = meet(curator, "a", "odd", project="away")
    assert any("library shared" in note for note in correct(curator, original, "gamma").notes)
    assert now(curator, reuse).status == "open"
    curator.do("publish", library="shared", decisions=[now(curator, original).id])
    curator.do("refresh")
    assert curator.output(reuse)["tumour"] == ["gamma", "gamma"]


def test_retracting_the_copy_leaves_the_original(curator, original):
    reuse = meet(curator, "a", "odd", project="away")
    assert curator.do("retract", decision=reuse.reused, why="Not for others.").stale_runs == [reuse.run]
    assert meet(curator, "b", "odd", project="home").reused == original.id


def test_only_the_publisher_withdraws_a_copy_and_its_reason_stays_at_home(curator, original):
    reuse = meet(curator, "a", "odd", project="away")
    curator.do("add_user", name="ada", password=PASSWORD, admin=True)
    for project in ("home", "away"):
        curator.do("add_user", name=project, password=PASSWORD)
        curator.do("set_member", project=project, account=project, role="curator")
    home, away = (Curator(curator.door, name) for name in ("home", "away"))
    with pytest.raises(NotFound):
        away.do("retract", decision=reuse.reused, why="Not ours.")
    assert home.do("show_decision", decision=reuse.reused).project == "home"
    assert home.do("retract", decision=reuse.reused, why="It names Jane.").stale_runs == [reuse.run]
    assert away.do("list_memory", project="away", library="shared").total == 0
    assert "Jane" not in away.do("run_history", run=reuse.run).model_dump_json()
    assert now(curator, original).id == original.id
    curator.do("publish", library="shared", decisions=[original.id])
    assert meet(curator, "b", "odd", project="away").by == "precedent"
    assert curator.do("verify").faults == []


def test_a_run_is_published_once_without_its_codes_and_with_the_headers_that_give_meaning(curator):
    answers = "value,non_western,no,Yes\nvalue,non_western,1,No"
    view = run(curator, "a", "no", "1", header="non_western", attribute="western", answers=answers)
    published = curator.do("publish", library="shared", run=view.run)
    assert {(copy.column, copy.value) for copy in published.copies} == {("non_western", None), ("non_western", "no")}
    assert "bare code" in published.notes[0]
    assert curator.do("publish", library="shared", run=view.run).copies == []
    curator.do("subscribe", library="shared", project="away")
    same = curator.run({"b": table("NO", header="NON WESTERN")}, target_file=standard(), project="away")
    assert [d.by for d in same.decisions] == ["precedent", "precedent"]
    assert meet(curator, "c", "no", header="western", attribute="western", project="away").target != "Yes"


def test_libraries_do_not_mix(curator, original):
    other = teach(curator, "x", "odd", "gamma", header="secret_header", project="third")
    curator.do("publish", library="other", decisions=[other.id])
    assert meet(curator, "a", "odd", project="away").target == "beta"
    curator.do("subscribe", library="other", project="away")
    assert "disagree" in meet(curator, "b", "odd", project="away").reason


def test_what_cannot_be_shared_is_refused(curator, original):
    view = run(curator, "a", "ALPHA", "1", answers="value,tumour,1,beta", project="third")
    guess, code = (decision(view, "value", "tumour", value) for value in ("ALPHA", "1"))
    for fields, message in [
        ({"library": "new", "decisions": [guess.id]}, "person's own"),
        ({"library": "new", "decisions": [code.id]}, "bare code"),
        ({"library": "shared", "run": view.run}, "belongs to another project"),
        ({"library": "new", "decisions": [original.id, decision(view, "column", "tumour").id]}, "several projects"),
    ]:
        with pytest.raises(InputError, match=message):
            curator.do("publish", **fields)
    with pytest.raises(InputError, match="Nearest: 'shared'"):
        curator.do("subscribe", library="shraed")


def test_erasing_the_source_erases_the_copy_and_memory_is_the_same_after_a_rebuild(curator, original):
    curator.do("add_standard", file=standard())
    load(curator, f"new\tskos:exactMatch\talpha\t{MANUAL}", target="clinic", project="away")
    kept = teach(curator, "other", "strange", "gamma", project="home")
    wrong = teach(curator, "other", "wrong", "gamma", project="home")
    curator.do("publish", library="shared", decisions=[kept.id, wrong.id])
    retract(curator, wrong)
    curator.do("erase", dataset="secret_study", confirm="secret_study", why="Consent withdrawn.", project="home")
    before = curator.do("list_memory", project="away")
    assert {e.decision.value: e.role for e in before.entries} == {
        "new": "precedent",
        "strange": "precedent",
        "wrong": "rejection",
    }
    assert curator.do("verify").faults == []
    curator.do("rebuild")
    assert curator.do("list_memory", project="away") == before
    assert meet(curator, "a", "odd", project="away").status == "open"
