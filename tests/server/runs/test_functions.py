import csv
import io
import re
from dataclasses import replace

import pytest

from harmolog.lineage.graph.batch import Agent
from harmolog.primitives.engine.expressions import sandbox
from harmolog.primitives.errors import InputError
from harmolog.server.errors import Forbidden, Superseded
from harmolog.server.fronts.cli import interview
from harmolog.server.fronts.cli.session import Session
from harmolog.server.privacy.refusals import outline_error
from tests.server.curator import decision
from tests.shared_data import ROOT

SIZE = "tumor_largest_dimension_diameter"
MANUAL = (ROOT / "docs/how-to/transforms.md").read_text().partition("## Use a Python function")[2]
CODE = re.search(r"```python\n(.*?)\n```", MANUAL, re.DOTALL)[1]
TABLE = "Tumor size\n3 x 4.5 cm\n12 x 25 mm\n2 cm\n"
OWN = "column,Tumor size,,\n"


def start(curator, table=TABLE, name="cohort", answers=OWN, **fields):
    return curator.run({name: table}, answers, method="lexical", **fields)


def propose(curator, view, code=CODE, **fields):
    fields = {"columns": ["tumor size"], "name": "size_cm", "attribute": SIZE} | fields
    return curator.do("propose_function", run=view.run, code=code, **fields)


def reply(curator, view, question, target):
    return curator.do("answer", run=view.run, answers=[{"question": question, "target": target}])


def approved(curator, **fields):
    view = start(curator, **fields)
    return reply(curator, view, propose(curator, view).question, "approve")


def as_model(curator):
    model = curator.named("ada")
    model.caller = replace(model.caller, software=Agent("model", "scripted"))
    return model


def test_a_proposal_is_a_question_until_a_person_approves_it(curator):
    view = start(curator)
    proposal = propose(as_model(curator), view, reason="Take the largest side.")
    view = curator.do("resume", run=view.run, accept_suggestions=True)
    question = decision(view, "transform", "size_cm")
    assert (question.status, question.value, question.author) == ("open", CODE, "scripted")
    assert [s.result for s in curator.do("show_function", decision=question.id).trial.samples] == ["4.5", "2.5", "2"]
    with pytest.raises(Forbidden):
        as_model(curator).do("record_answers", run=view.run, answers=[{"question": question.id, "target": "approve"}])

    view = reply(curator, view, proposal.question, "approve")
    assert curator.output(view) == {SIZE: ["4.5", "2.5", "2"]}
    assert decision(view, "transform", "size_cm").by == "user"
    explanation = curator.explain(view, SIZE, row=2)
    assert [source.value for source in explanation.sources] == ["12 x 25 mm"]
    assert any("Python function largest_cm" in step.summary for step in explanation.steps)
    assert any(step.agent == "scripted" for step in explanation.steps)


def test_apply_replays_a_function_and_refuses_a_value_that_it_fails_on(curator, harmolog, tmp_path):
    view = approved(curator)
    spec, source, out = tmp_path / "spec.json", tmp_path / "in.csv", tmp_path / "out.csv"
    spec.write_bytes(curator.export(view, "spec"))
    source.write_text(TABLE)
    harmolog("apply", spec, source, "-o", out)
    assert out.read_bytes() == curator.export(view)
    source.write_text(TABLE + "large\n")
    assert "largest_cm('large') raised ValueError" in harmolog("apply", spec, source, "-o", out, status=2).stderr


def test_the_manuals_answers_file_gives_a_function(curator):
    view = start(curator, answers=re.search(r"```csv\n(.*?)```", MANUAL, re.DOTALL)[1] + OWN)
    assert curator.output(view) == {SIZE: ["3", "12", "2"]}


def test_the_exported_question_approves_once_filled_in_and_can_be_handed_back_twice(curator):
    view = start(curator)
    propose(curator, view)
    header, *rows = csv.reader(io.StringIO(curator.export(view, "questions").decode("utf-8-sig"), newline=""))
    filled = io.StringIO()
    csv.writer(filled).writerows([header, *(["Approve" if cell == "?" else cell for cell in row] for row in rows)])
    first = curator.answer(view, filled.getvalue())
    assert curator.answer(view, filled.getvalue()).decisions == first.decisions
    assert curator.output(view)[SIZE][0] == "4.5"


def test_a_function_that_fails_on_some_values_is_approved_only_partly(curator):
    view = start(curator, TABLE + "large\n")
    proposal = propose(curator, view)
    assert (proposal.trial.failed, proposal.trial.samples[0].cells) == (1, ("large",))
    with pytest.raises(InputError, match="'large'"):
        reply(curator, view, proposal.question, "approve")
    assert curator.output(reply(curator, view, proposal.question, "approve partly"))[SIZE] == ["4.5", "2.5", "2", ""]


def test_an_approval_never_passes_to_code_that_replaced_the_one_seen(curator):
    view = start(curator)
    seen, newer = propose(curator, view), propose(curator, view, "def f(x): return 1")
    with pytest.raises(Superseded):
        reply(curator, view, seen.question, "approve")
    with pytest.raises(InputError, match="no such proposal"):
        curator.answer(view, "transform,size_cm,,approve")
    assert decision(reply(curator, view, newer.question, ""), "transform", "size_cm").status == "unmatched"
    with pytest.raises(Superseded, match="ada answered meanwhile"):
        reply(curator.named("bo"), view, newer.question, "approve")


def test_a_row_that_repeats_the_code_approves_it_for_another_attribute(curator):
    view = start(curator)
    propose(curator, view, "def f(x): return 'p' + x[0]")
    view = curator.answer(view, "transform,size_cm,def f(x): return 'p' + x[0],submitter_id")
    assert curator.output(view) == {"submitter_id": ["p3", "p1", "p2"]}


def test_a_model_learns_nothing_of_a_column_that_is_not_categorical(curator, monkeypatch):
    monkeypatch.setattr(sandbox, "SECONDS", 0.2)
    view, model = start(curator, answers=OWN + "categorical,Tumor size,,no"), as_model(curator)
    for code in (CODE, "def f(x): raise ValueError(x)", "def f(x):\n  while 'mm' in x: pass"):
        proposal = propose(model, view, code, examples=[["7 cm"]])
        assert (proposal.trial, [example.cells for example in proposal.examples]) == (None, [("7 cm",)])
    assert "endless loop" in curator.do("show_function", decision=proposal.question).trial.fault
    with pytest.raises(Forbidden):
        model.do("show_function", decision=proposal.question)
    for code, told in [("def f(x):\n  while True: pass", "endless loop"), ("import os\ndef f(x): pass", "imports os")]:
        with pytest.raises(InputError) as raised:
            propose(model, view, code)
        assert told in outline_error(raised.value)
    curator.answer(view, "categorical,Tumor size,,yes")
    assert len(propose(model, view).trial.samples) == 3


def test_an_approved_function_is_reused_until_it_is_retracted(curator):
    approval = decision(approved(curator), "transform", "size_cm")
    later = start(curator, "TUMOR_SIZE\n7 x 9 mm\n", "later", "")
    reuse = decision(later, "transform", "size_cm")
    assert (reuse.by, reuse.reused, curator.output(later)) == ("precedent", approval.id, {SIZE: ["0.9"]})
    assert not [d for d in start(curator, reuse=False).decisions if d.kind == "transform"]

    retraction = curator.do("retract", decision=approval.id, why="Wrong side.")
    assert reuse.id in retraction.decisions
    assert {output.run: output.cells for output in retraction.outputs}[later.run] == 1
    question = decision(curator.do("resume", run=later.run), "transform", "size_cm", status="open")
    assert not [d for d in start(curator).decisions if d.kind == "transform"]
    assert curator.output(reply(curator, later, question.id, "approve")) == {SIZE: ["0.9"]}


def test_a_withdrawn_function_that_a_later_step_reads_holds_the_run_until_it_is_given_anew(curator):
    view = start(curator, "cm\n180\n", answers="transform,m,def f(cm): return cm[0],\ntransform,h,m * 100,height\n")
    curator.do("retract", decision=decision(view, "transform", "m").id, why="It drops digits.")
    with pytest.raises(InputError, match="m was withdrawn, and a later step reads it"):
        curator.do("resume", run=view.run)
    question = decision(curator.show(view), "transform", "m")
    assert curator.do("show_function", decision=question.id).trial.samples[0].result == "1"
    assert curator.output(curator.answer(view, "transform,m,cm / 100,\nunit,h,,cm\n"))["height"] == ["180"]


def test_correcting_a_function_reopens_the_runs_that_reused_it(curator):
    first = approved(curator)
    later = start(curator, name="later")
    curator.answer(first, f"transform,size_cm,def f(tumor_size): return 1,{SIZE}")
    assert decision(curator.show(later), "transform", "size_cm").status == "open"


@pytest.mark.parametrize(
    ("table", "why"),
    [("Tumor size\n3 cm\nlarge\n", "fails on 1 of 2 rows"), ("Tumor size,x\n3.5,a\n41.2,b\n", "unit")],
)
def test_a_remembered_function_in_doubt_is_a_question_and_a_rejection_is_remembered(curator, table, why):
    approved(curator)
    later = start(curator, table, "later")
    question = decision(later, "transform", "size_cm", status="open")
    assert why in question.reason
    reply(curator, later, question.id, "reject")
    assert not [d for d in start(curator, table, "later").decisions if d.kind == "transform"]


def test_the_terminal_shows_code_and_samples_before_it_asks(curator, monkeypatch, capsys):
    view = start(curator)
    propose(curator, view)
    shown = []
    monkeypatch.setattr("builtins.input", lambda prompt: shown.append(capsys.readouterr().out) or "1")
    view = interview.interview(Session(curator.door, curator.caller), curator.show(view))
    assert "def largest_cm(tumor_size):" in shown[0]
    assert re.search(r"12 x 25 mm +2.5", shown[0])
    assert curator.output(view)[SIZE][1] == "2.5"
