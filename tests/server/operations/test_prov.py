"""PROV of a run, a project and a cell."""

import json

import pytest
from pydantic import ValidationError

from harmolog.lineage.graph.append import append
from harmolog.lineage.graph.batch import Actor, Batch
from harmolog.lineage.graph.projects import find_project
from harmolog.lineage.prov.notations import NOTATIONS
from harmolog.primitives.errors import InputError
from tests.lineage.histories import ANSWERS, TABLE, harmonize, rows
from tests.lineage.prov.documents import elements, of_type, read, relations, text_of, validate
from tests.server.curator import decision


def test_l4_a_diamond_and_an_awkward_column_are_valid_in_every_format(curator):
    table, answers = TABLE.replace("Grading", "a:b/c d"), ANSWERS.replace("Grading", "a:b/c d")
    first = harmonize(curator, table=table, answers=answers)
    second = harmonize(curator, "second", table, "column,a:b/c d,,grade\n")
    curator.answer(second, "value,a:b/c d,G2,Unknown\n")
    curator.do("retract", decision=decision(first, "value", "a:b/c d", "mild").id, why='A "slip"\n\x01')
    earlier = set()
    for format in NOTATIONS:
        content = curator.export(second, format)
        validate(content, format)
        document = read(content, format)
        assert "a:b/c d" in {fields["harmolog:column"] for fields in of_type(document, "decision").values()}
        assert [text_of(f, "payload:why") for f in of_type(document, "retraction").values()] == ['A "slip"\n\x01']
        # Each export is recorded, so the next one holds a little more.
        assert earlier < (earlier := relations(document))
    # The profile is reached from the dataset through every match.
    (dataset,) = second.datasets
    assert sum(kind == "Derivation" and object == dataset.id for _, kind, object in earlier) > 2


def test_a_run_holds_every_record_call_and_failure(curator, engine):
    view = harmonize(curator)
    with pytest.raises(InputError):
        curator.answer(view, "value,Grading,mild,banana\n")
    stored = rows(engine, "SELECT id FROM node WHERE type NOT IN ('project', 'registration')")
    document = read(curator.export(view, "prov-json"))
    assert elements(document).keys() == {row["id"] for row in stored}
    (refused,) = [f for f in of_type(document, "operation").values() if f["harmolog:status"] == "refused"]
    assert "banana" in refused["payload:message"]
    assert of_type(document, "decision")[decision(view, "value", "Grading", "mild").id]["payload:target"] == "G1"


def test_the_calls_of_a_failed_operation_are_activities(curator, engine):
    harmonize(curator)
    with pytest.raises(InputError):
        harmonize(curator, "ragged", "a,b\n1,2,3,4\n5\n")
    document = read(curator.do("export_prov", project="default").content)
    calls = of_type(document, "call")
    assert [f["harmolog:name"] for f in calls.values() if f["harmolog:status"] == "failed"] == ["read_table"]
    assert calls.keys() == {row["call_id"] for row in rows(engine, "SELECT call_id FROM harmolog_views.calls")}


def test_a_run_brings_its_precedents_and_their_authors_but_not_their_run(curator):
    first = harmonize(curator.named("grace"))
    second = harmonize(curator, "second", TABLE.replace("severe", "mild"), "column,Grading,,grade\n")
    document = read(curator.export(second, "prov-json"))
    nodes, precedent = elements(document), decision(first, "value", "Grading", "mild").id
    assert (decision(second, "value", "Grading", "mild").id, "Derivation", precedent) in relations(document)
    (author,) = [
        object for subject, kind, object in relations(document) if (subject, kind) == (precedent, "Attribution")
    ]
    assert nodes[author]["harmolog:name"] == "grace"
    assert not {first.run, first.output.id, decision(first, "value", "Grading", "severe").id} & nodes.keys()


def test_a_project_holds_its_records_and_only_the_ids_of_another_projects(curator, engine):
    harmonize(curator)
    theirs = harmonize(curator, "confidential", project="theirs").datasets[0].id
    with engine.connect() as connection:
        batch, project = Batch(Actor("ada")), find_project(connection, "default").id
        batch.add(project, "query", {}).link("wasDerivedFrom", theirs)
        append(connection, batch)
    own = {row["id"] for row in rows(engine, "SELECT id FROM node WHERE project_id = :id", id=project)}
    content = curator.do("export_prov", project="default", format="prov-xml").content
    validate(content, "prov-xml")
    assert elements(read(content, "prov-xml")).keys() == own | {theirs}
    assert b"confidential" not in content


def test_a_cell_is_derived_from_its_source_cell_and_its_decisions(curator):
    view = harmonize(curator)
    content = curator.do("export_prov", run=view.run, column="grade", row=3).content
    validate(content, "prov-json")
    document = read(content)
    cells = {fields["payload:value"]: id for id, fields in of_type(document, "cell").items()}
    applied = {decision(view, "value", "Grading", "mild").id, decision(view, "column", "Grading").id}
    assert {object for subject, _, object in relations(document) if subject == cells["G1"]} == {cells["mild"], *applied}
    assert (view.datasets[0].id, "Membership", cells["mild"]) in relations(document)
    assert decision(view, "value", "Grading", "severe").id not in elements(document)


def test_a_value_holds_the_steps_that_explain_gives(curator):
    view = harmonize(curator)
    document = read(
        curator.do("export_prov", run=view.run, column="Grading", value="G2", format="prov-n").content, "prov-n"
    )
    assert {step.id for step in curator.explain(view, "Grading", value="G2").steps} <= elements(document).keys()
    assert relations(document)
    assert decision(view, "column", "Remark").id not in elements(document)


@pytest.mark.parametrize("fields", [{}, {"run": "latest"}, {"project": "default", "column": "grade"}, {"column": "a"}])
def test_the_subject_must_be_a_project_or_a_column(curator, fields):
    with pytest.raises(ValidationError, match="Name either a project"):
        curator.do("export_prov", **fields)


def test_the_command_writes_a_file(curator, harmolog, tmp_path):
    view = harmonize(curator)
    harmolog("prov", "latest", "--column", "grade", "--row", 1, "-o", "cell.json")
    assert f"id:{view.output.id}" in json.loads((tmp_path / "cell.json").read_text())["entity"]
