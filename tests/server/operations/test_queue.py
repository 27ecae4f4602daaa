"""The operations that the pages stand on."""

import random

import pytest

from harmolog.primitives.errors import InputError
from harmolog.server.errors import Superseded
from tests.server.curator import decision
from tests.server.fronts.web.colours import PERMITTED, STANDARD, colour_run


def say(curator, view, subject, *targets, **fields):
    """Answers the question or decision on a value or a column."""
    found = next(d for d in curator.show(view).decisions if subject == (d.value or d.column))
    answers = [{"question": found.id, "target": target} for target in targets]
    return curator.do("answer_in_queue", run=view.run, answers=answers, **fields)


def standing(curator, view):
    decisions = curator.show(view).decisions
    return sorted((d.kind, d.column, d.value or "", d.status, d.target or "", d.by or "") for d in decisions)


def test_the_queue_puts_most_rows_first_and_briefs_on_one_question(curator):
    queue = curator.do("show_queue", run=colour_run(curator).run, position=3, limit=2)
    assert (queue.total, queue.offset, [q.value for q in queue.questions]) == (3, 2, ["bluey"])
    assert list(queue.briefing.profile.counts.items()) == [("reddish", 4), ("greeny", 3), ("bluey", 2), ("red", 1)]
    assert list(queue.briefing.attributes["colour"].values) == PERMITTED
    assert {d.value: d.target for d in queue.briefing.neighbours}["red"] == "red"


def test_the_queue_finds_a_question_by_id_and_takes_search_words_as_text(curator):
    view = colour_run(curator)
    assert curator.do("show_queue", run=view.run, question=decision(view, "value", "paint", "greeny").id).position == 2
    assert curator.do("show_queue", run=view.run, search="PAINT blu").total == 1
    assert curator.do("show_queue", run=view.run, search="%").briefing is None


def test_an_answer_returns_the_next_question_and_writes_no_output(curator):
    view = colour_run(curator)
    queue = say(curator, view, "greeny", "green", position=2)
    assert (queue.briefing.decision.value, queue.summary.status) == ("bluey", "stale")
    assert (queue.summary.output.id, queue.undoable.first.target) == (view.output.id, "green")


def test_a_briefing_names_what_people_said_elsewhere(curator):
    colour_run(curator.named("bo"), answers="value,paint,reddish,red\n", name="earlier")
    briefing = curator.do("show_queue", run=colour_run(curator, reuse=False).run).briefing
    assert [(d.author, d.target, d.dataset) for d in briefing.precedents] == [("bo", "red", "earlier")]


def test_undo_is_a_revision_that_keeps_the_answer_on_record(curator):
    view = colour_run(curator)
    given = say(curator, view, "greeny", "blue").undoable.first
    queue = curator.do("undo", run=view.run)
    assert queue.briefing.decision.candidates == decision(view, "value", "paint", "greeny").candidates
    assert (queue.briefing.decision.value, queue.undoable) == ("greeny", None)
    history = curator.do("decision_history", decision=given.id).steps
    assert [step.type for step in history] == ["question", "decision", "question"]
    assert curator.do("verify").ok


@pytest.mark.parametrize("seed", range(3))
def test_undoing_any_answers_passes_back_through_every_earlier_state(curator, seed):
    view, dice, states = colour_run(curator), random.Random(seed), []
    for _ in range(5):
        before = standing(curator, view)
        say(curator, view, dice.choice(["reddish", "greeny", "red"]), dice.choice([*PERMITTED, ""]))
        states += [before] if standing(curator, view) != before else []
    for state in reversed(states):
        curator.do("undo", run=view.run)
        assert standing(curator, view) == state
    with pytest.raises(InputError, match="nothing to undo"):
        curator.do("undo", run=view.run)


@pytest.mark.parametrize(
    "answers",
    [
        "column,paint,,shade\n",
        "column,paint,,colour\ncolumn,paint,,note\n",
        "value,paint,reddish,red\nvalue,paint,bluey,\n",
        "value,*,greeny,green\n",
    ],
)
def test_one_undo_takes_back_a_whole_request(curator, answers):
    view = colour_run(curator)
    before = standing(curator, view)
    curator.answer(view, answers)
    curator.do("undo", run=view.run)
    assert standing(curator, view) == before


@pytest.mark.parametrize("step", ["filter,paint,red,drop\n", "transform,loud,upper(paint),note\n"])
def test_undoing_a_step_gives_the_earlier_output(curator, step):
    view = colour_run(curator)
    before = curator.output(view)
    assert curator.output(curator.answer(view, step)) != before
    curator.do("undo", run=view.run)
    assert curator.output(curator.do("resume", run=view.run)) == before


def test_undoing_an_approval_asks_about_the_code_again(curator):
    view, code = colour_run(curator), "def short(paint):\n    return paint[:2]"
    curator.do("propose_function", run=view.run, columns=["paint"], name="short", code=code, attribute="note")
    before = standing(curator, view)
    say(curator, view, code, "approve")
    assert curator.do("undo", run=view.run).briefing.decision.value == code
    assert standing(curator, view) == before


def test_an_undone_answer_leaves_memory_and_the_runs_that_reused_it(curator):
    view = colour_run(curator)
    say(curator, view, "greeny", "blue")
    reusing = colour_run(curator, name="second")
    assert decision(reusing, "value", "paint", "greeny").by == "precedent"
    assert reusing.run in curator.do("undo", run=view.run).notes[0]
    for other in (curator.show(reusing), colour_run(curator, name="third")):
        assert decision(other, "value", "paint", "greeny").status == "open"


def test_undo_never_overwrites_someone_else(curator):
    view = colour_run(curator)
    say(curator, view, "bluey", "blue")
    mine = say(curator, view, "greeny", "blue").undoable
    say(curator.named("bo"), view, "greeny", "green")
    with pytest.raises(Superseded):
        curator.do("undo", run=view.run, operation=mine.operation)
    assert curator.do("undo", run=view.run).briefing.decision.value == "bluey"
    assert decision(curator.show(view), "value", "paint", "greeny").author == "bo"


def test_decisions_are_filtered_by_who_made_them(curator):
    view = colour_run(curator)
    say(curator.named("bo"), view, "greeny", "green")

    def listed(**fields):
        return [d.value or d.column for d in curator.do("list_decisions", run=view.run, **fields).decisions]

    assert (listed(by="rule"), listed(author="bo"), listed(status="unmatched")) == (["red"], ["greeny"], ["n"])
    assert listed(limit=2, offset=1) == ["greeny", "red"]


@pytest.mark.parametrize("step", ["", "transform,copy,trim(paint),shade\n", "column,n,,colour\n"])
def test_a_cells_state_and_sources_are_those_of_its_explanation(curator, step):
    view = colour_run(curator, answers="value,paint,bluey,\n")
    view = curator.answer(view, step) if step else view
    page = curator.do("list_cells", run=view.run, offset=6, sources=True)
    assert len(page.rows) == 5
    for number, row in enumerate(page.rows, start=7):
        for column, cell in zip(page.output.columns, row, strict=True):
            told = curator.explain(view, column, row=number)
            assert (cell.text, cell.sources) == (told.result, [source.value for source in told.sources])
            assert cell.state == told.status


def test_a_page_of_stacked_datasets_takes_each_rows_own_source(curator):
    tables = {"a": "paint\nreddish\n", "b": "tint\nblue\n"}
    view = curator.run(tables, "column,paint,,colour\ncolumn,tint,,colour\n", target_file=STANDARD, method="rapidfuzz")
    rows = curator.do("list_cells", run=view.run, sources=True).rows
    assert [(row[1].state, row[1].sources) for row in rows] == [("open", ["reddish"]), ("filled", ["blue"])]
