import pytest

from harmolog.lineage.graph.append import append
from harmolog.lineage.graph.batch import Actor, Agent, Batch
from harmolog.primitives.errors import InputError
from harmolog.server.fronts.cli.commands.explain import print_explanation
from tests.server.curator import decision
from tests.server.stories import (
    ADENOCARCINOMA,
    CARCINOMA,
    COHORT,
    COLUMNS,
    answered_and_reused,
    erase,
    fed_from,
    say_serous,
    serous,
    start,
)


def cells(explanation):
    return [(source.dataset, source.row, source.column, source.value) for source in explanation.sources]


def of_type(explanation, type):
    return [step for step in explanation.steps if step.type == type]


def test_a_cell_shows_its_source_its_calls_and_who_chose_the_column(curator, capsys):
    view = start(curator)
    found = curator.explain(view, "tumor_grade", row=1)
    assert (found.result, found.status, cells(found)) == ("G1", "filled", [("cohort", 1, "grade", "FIGO grade 1")])
    best = {step.agent: step.candidates[0].target for step in of_type(found, "call")}
    assert best["match_values"] == "G1"
    assert {(step.decision.kind, step.agent) for step in of_type(found, "decision")} == {
        ("column", "ada"),
        ("value", "match_values"),
    }
    print_explanation(found)
    lines = capsys.readouterr().out.splitlines()
    assert lines[:2] == [
        "tumor_grade is 'G1' in row 1",
        "├── From 'FIGO grade 1' in dataset cohort, column grade, row 1",
    ]
    assert len(lines) <= 12


def test_an_output_value_gathers_every_source_value_that_became_it(curator):
    view = start(curator)
    assert [cell[3] for cell in cells(curator.explain(view, "tumor_grade", value="G1"))] == ["FIGO grade 1", "G1"]
    assert [cell[3] for cell in cells(curator.explain(view, "grade", value="G1"))] == ["G1"]
    paged = curator.explain(view, "tumor_grade", value="G1", limit=1)
    assert (paged.cells, len(paged.sources)) == (2, 1)
    assert {step.decision.value for step in of_type(paged, "decision")} == {None, "FIGO grade 1", "G1"}


def test_open_empty_and_left_out_cells_are_told_apart(curator):
    view = start(curator, answers=COLUMNS + "value,histology,Clear cell,\n")
    waiting = curator.explain(view, "histology", row=1)
    assert (waiting.status, waiting.result, waiting.questions) == ("open", "", [serous(view)])
    assert curator.explain(view, "histology", row=3).status == "left-out"
    assert curator.explain(view, "age", row=3).status == "empty"


def test_l4_a_precedent_leads_to_its_author_with_each_node_once(curator, capsys):
    first, second = answered_and_reused(curator)
    found = curator.explain(second, "histology", row=4)
    ids = [step.id for step in found.steps]
    assert len(ids) == len(set(ids))
    assert all(cause in ids[:index] for index, step in enumerate(found.steps) for cause in step.causes)
    reuse = found.steps[ids.index(serous(second).id)]
    assert serous(first).id in reuse.causes
    (call,) = [step for step in of_type(found, "call") if step.id in reuse.causes]
    assert call.candidates[0].score < reuse.candidates[0].score == 1
    print_explanation(found)
    shown = capsys.readouterr().out
    assert f"becomes '{CARCINOMA}' (dataset cohort). Reason: As the slides show." in shown
    assert shown.count(serous(first).id) == 1


def test_corrections_and_retractions_say_who_and_why(curator, capsys):
    first = say_serous(curator, start(curator))
    corrected = say_serous(curator.named("bob"), first, ADENOCARCINOMA, "The code is 8441")
    old = curator.explain(first, "histology", row=1, output=first.output.id)
    assert (old.result, old.stale) == (CARCINOMA, True)
    assert "bob decided" in old.notes[0]
    curator.named("eve").do("retract", decision=serous(corrected).id, why="The slides were mixed up")
    curator.do("resume", run=first.run)
    print_explanation(curator.explain(first, "histology", row=1))
    shown = capsys.readouterr().out
    told = [
        "is open in row 1",
        "The code is 8441",
        "eve retracted the decision. Reason: The slides were",
        "ada decided",
    ]
    assert all(part in shown for part in told)


def test_l3_a_new_version_changes_no_old_answer(curator):
    view = start(curator)
    before = curator.explain(view, "grade", row=1)
    assert curator.explain(start(curator, COHORT.replace("grade 1", "grade 3")), "grade", row=1).result == "G3"
    assert curator.explain(view, "grade", row=1) == before


def test_an_output_that_fed_a_later_run_leads_to_the_first_source_cell(curator, capsys):
    # The first row comes out blank, so that reading the output back shifts the others.
    table = "grade,race\nodd,\nFIGO grade 2,White\n,White\nFIGO grade 1,White\n"
    first = start(curator, table, "column,grade,,tumor_grade\ncolumn,race,,race\n")
    last = fed_from(curator, fed_from(curator, first, "tumor_grade"), name="again")
    found = curator.explain(last, "tumor_grade", value="G1")
    assert [source.dataset for source in found.sources] == ["again", "harmonized", "cohort"]
    assert cells(found)[-1] == ("cohort", 4, "grade", "FIGO grade 1")
    assert len(of_type(found, "output")) == len(of_type(curator.explain(last, "tumor_grade"), "output")) == 3
    print_explanation(found)
    assert "From 'FIGO grade 1' in dataset cohort, column grade, row 4" in capsys.readouterr().out


def test_after_an_erasure_it_says_erased(curator, capsys):
    first, second = answered_and_reused(curator)
    later = fed_from(curator, second)
    erase(curator, "cohort")
    for place in ({"row": 1}, {"value": "Serous"}, {}):
        found = curator.explain(first, "histology", **place)
        assert (found.status, found.result, found.sources) == ("erased", None, [])
        assert "Serous" not in found.model_dump_json()
    print_explanation(found)
    assert "ada erased the contents. Reason: Consent was withdrawn." in capsys.readouterr().out
    reused = curator.explain(second, "histology", row=1)
    assert reused.result == CARCINOMA
    assert "an erased value" in next(step.summary for step in reused.steps if step.id == serous(first).id)
    erase(curator, "second")
    assert "erased" in curator.explain(later, "tumor_grade", row=1).model_dump_json(include={"status", "notes"})


def test_a_library_shows_nothing_of_the_project_that_published_it(curator):
    first = say_serous(curator, start(curator, name="secret", project="theirs"))
    curator.do("publish", library="shared", decisions=[serous(first).id])
    curator.do("subscribe", library="shared", project="ours")
    view = start(curator, project="ours")
    found = curator.explain(view, "histology", row=1)
    assert serous(view).by == "precedent"
    assert "As the slides show" in "".join(step.summary for step in found.steps)
    assert not {first.run, first.datasets[0].id} & {id for step in found.steps for id in (step.id, step.run)}


def test_unknown_names_get_near_matches(curator):
    view = start(curator)
    for fields, message in [
        ({"run": view.run[:-1], "column": "grade"}, f"Nearest: '{view.run}'"),
        ({"column": "tumour_grade"}, "Nearest: 'tumor_grade'"),
        ({"column": "grade", "value": "FIGO grad 1"}, "Nearest: 'FIGO grade 1'"),
        ({"column": "grade", "row": 4}, "rows are 1 to 3"),
        ({"column": "grade", "row": 1, "value": "G1"}, "not both"),
        ({"column": "grade", "output": "output-x"}, view.output.id),
    ]:
        with pytest.raises(InputError, match=message):
            curator.do("explain", **{"run": view.run} | fields)


def test_every_step_can_be_followed_as_a_node(curator):
    first, second = answered_and_reused(curator)
    for step in curator.explain(second, "histology", row=1).steps:
        assert curator.do("show_node", node=step.id).step.id == step.id
    node = curator.do("show_node", node=serous(first).id)
    assert {"question", "call", "dataset"} <= {step.type for step in node.story}
    assert [step.id for step in node.consequences] == [first.output.id, serous(second).id]
    assert curator.do("show_node", node=serous(first).id, offset=1).consequences == node.consequences[1:]
    call = next(step for step in node.story if step.agent == "match_schema")
    assert decision(first, "column", "age").id in [s.id for s in curator.do("show_node", node=call.id).consequences]
    with pytest.raises(InputError, match=f"Nearest: '{first.run}'"):
        curator.do("show_node", node=first.run[:-1])


def test_a_models_call_is_a_step_under_the_models_name(curator, engine):
    start(curator)
    (project,), batch = curator.do("list_projects").projects, Batch(Actor("ada"))
    model = batch.agent(project.id, Agent("model", "tiny"))
    call = batch.add(project.id, "call", {"name": "chat"}).link("wasAssociatedWith", model)
    result = batch.add(project.id, "result", {}, payload={"reply": "G1"}).link("wasGeneratedBy", call.id)
    fields = {"kind": "value", "column": "grade", "status": "accepted", "by": "llm", "author": "tiny"}
    guess = batch.add(project.id, "decision", fields, payload={"value": "one", "target": "G1"})
    guess.link("wasRevisionOf", result.id).link("wasAttributedTo", model)
    with engine.connect() as connection:
        append(connection, batch)
    asked, decided = curator.do("show_node", node=guess.id).story
    assert (asked.agent, asked.summary, decided.causes) == ("tiny", "The model tiny was asked.", (call.id,))
    assert [found.id for found in curator.do("impact", model="tiny").decisions] == [guess.id]
