from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from harmolog.lineage.graph.batch import Agent
from harmolog.primitives.errors import InputError
from harmolog.server.door.door import Door
from harmolog.server.door.files import File
from harmolog.server.operations.tools import call_tool
from tests.server.curator import Curator, decision

COHORT = "gender,race,tumor_grade\nM,White,grade 1\nF,Whte or Asain,G2\nF,Asian,G3\n"


@pytest.mark.parametrize("actions", range(4))
def test_another_process_goes_on_from_wherever_a_run_stopped(curator, actions):
    run = curator.do("start_run", files=[File(name="cohort.csv", text=COHORT)]).run
    for action in ("profile", "match_schema", "match_values")[:actions]:
        curator.do(action, run=run)
    assert curator.do("show_run", run=run).status == "unfinished"
    with pytest.raises(InputError, match=f"harmolog resume {run}"):
        curator.do("export", run=run, format="csv")
    with Door(curator.door.settings) as door:
        resumed = Curator(door).do("resume", run=run)
    assert resumed.output.sha256 == curator.run(COHORT).output.sha256


def test_resuming_a_finished_run_records_nothing(curator):
    view = curator.run(COHORT)
    heads = curator.do("list_projects")
    assert curator.do("resume", run="latest").output == view.output
    assert curator.do("list_projects") == heads


def test_suggestions_are_taken_only_on_request_and_marked_unreviewed(curator):
    cohort = COHORT.replace("Whte or Asain", "Whtie")
    question = decision(curator.run(cohort), "value", "race", "Whtie")
    view = curator.run(cohort, accept_suggestions=True)
    taken = decision(view, "value", "race", "Whtie")
    assert (question.status, view.status, view.unreviewed) == ("open", "done", 1)
    assert (taken.target, taken.by, taken.unreviewed) == ("white", "rule", True)
    assert decision(curator.run(cohort), "value", "race", "Whtie").status == "open"


def test_an_answer_without_an_output_leaves_the_run_stale(curator):
    view = curator.run(COHORT)
    after = curator.answer(view, "value,race,Whte or Asain,other\n", write_output=False)
    assert (after.status, after.output) == ("stale", view.output)
    assert "changed since" in curator.do("export", run=view.run, format="csv").notes[0]
    assert curator.do("resume", run=view.run).status == "done"


def test_r3_two_columns_of_one_name_are_told_apart(curator):
    view = curator.run("grade,grade\nG1,IA\n", "column,grade,,tumor_grade\ncolumn,grade (2),,figo_stage\n")
    assert curator.output(view) == {"tumor_grade": ["G1"], "figo_stage": ["Stage IA"]}


def test_r1_words_for_missing_are_decided_one_by_one(curator):
    view = curator.run("race,n\nNA,1\nNone,2\nnull,3\nN/A,4\n,5\n", "column,race,,race\n")
    assert {d.value for d in view.decisions if d.kind == "value"} == {"NA", "None", "null", "N/A"}


def test_a_table_of_which_nothing_fits_still_runs(curator):
    view = curator.run("qqq,zzz\n0.123,0.77\n0.456,0.31\n", "column,qqq,,\ncolumn,zzz,,\n")
    assert (view.status, view.output.rows, view.output.columns) == ("done", 2, ())


ANSWERS = [
    *(f"column,{column},,{target}\n" for column in "ab" for target in ("gender", "race", "age_at_index", "")),
    *("value,a,M,male\n", "value,b,NA,\n", "value,*,NA,Not Reported\n", "value,*,NA,Unknown\n", "unit,b,,months\n"),
    *("filter,a,F,drop\n", "filter,a,F,remove\n", "coalesce,gender,,b | a\n", "transform,c,upper(a),race\n"),
]


@settings(max_examples=8, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(steps=st.lists(st.sampled_from(ANSWERS) | st.integers(0, 20), min_size=4, max_size=8))
def test_after_any_answers_and_retractions_the_spec_replays_to_the_output(curator, steps):
    table = "a,b\nM,NA\nF,60\nNA,F\nM,71\n"
    view = curator.run(table, reuse=False, method="lexical")
    for step in steps:
        settled = [d for d in view.decisions if d.status != "open"]
        try:
            if isinstance(step, str):
                view = curator.answer(view, step)
            elif settled:
                curator.do("retract", decision=settled[step % len(settled)].id, why="Testing")
                view = curator.do("resume", run=view.run)
        except InputError:
            assert curator.show(view).decisions == view.decisions
    places = [(d.kind, d.column, d.value, d.attribute) for d in view.decisions]
    assert len(places) == len(set(places))
    assert view.status in ("draft", "done")
    spec = File(name="spec.json", text=curator.export(view, "spec").decode())
    assert curator.do("apply", spec=spec, files=[File(name="t.csv", text=table)]).content == curator.export(view)


def test_a_cell_of_a_column_that_was_left_out_is_still_shown(curator):
    why = curator.explain(curator.run(COHORT, "column,race,,\n"), "race", row=3)
    assert (why.status, why.result, [(s.row, s.value) for s in why.sources]) == ("left-out", None, [(3, "Asian")])


@pytest.mark.parametrize(("marked", "shown"), [("", True), ("y", False)])
def test_a_column_that_its_dictionary_marks_as_identifying_is_kept_from_models(curator, marked, shown):
    header = "Variable / Field Name,Form Name,Field Type,Field Label,Identifier?\n"
    dictionary = File(name="codes.csv", text=f"{header}record_id,f,text,Id,\nflock,f,text,Flock,{marked}\n")
    table = "record_id,flock\n" + "".join(f"{n},{('serous', 'mucinous')[n % 2]}\n" for n in range(40))
    view = curator.run(table, dictionary=dictionary)
    model = replace(curator.caller, software=Agent("model", "any"))
    assert (
        "serous" in call_tool(curator.door, model, "describe_column", {"run": view.run, "column": "flock"})
    ) == shown
