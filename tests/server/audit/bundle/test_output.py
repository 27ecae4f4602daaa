import json

import pytest

from harmolog.primitives.errors import InputError
from tests import paper_case
from tests.server.audit.bundle.bundles import ANSWERS, repacked, unpacked
from tests.server.audit.bundle.test_packing import ABOUT_PEOPLE, PEOPLE, assert_valid, everything_in
from tests.server.command_line import CommandLine
from tests.server.runs import omop
from tests.server.stories import ADENOCARCINOMA, COHORT, answered_and_reused, say_serous, serous, start
from tests.shared_data import shared

VISITS = (
    "id,sex,kg,cm,asthma,gout,status,days\n"
    "P-1,F,70,170,1,0,Alive,20\nP-1,Female,70,170,1,1,Alive,\nP-2,M,,180,0,0,Dead,300\nP-3,F,60,160,0,1,Alive,\n"
)
SHAPES = (
    "column,id,,submitter_id\nidentifier,id,,merge\ncolumn,sex,,gender\ncolumn,kg,,weight\nunit,kg,,kg\n"
    "column,cm,,height\nunit,cm,,cm\ngather,asthma | gout,ills,comorbidities\ncolumn,status,,vital_status\n"
    'column,days,,days_to_death\nunit,days,,days\nformula,bmi,"round(weight / (height / 100) ^ 2, 1)",fill\n'
    "select,submitter_id,P-3,drop\n"
)


def decided(explanation):
    (output,) = [step for step in explanation.steps if step.id == explanation.output]
    return set(output.causes)


@pytest.mark.parametrize(("table", "answers"), [(PEOPLE, ABOUT_PEOPLE), (VISITS, SHAPES)], ids=["withheld", "shaped"])
def test_each_cell_is_explained_as_in_the_database_or_by_all_that_it_can_have_been(curator, auditor, table, answers):
    view = start(curator, table, answers)
    bundle = curator.export(view, "bundle")
    for column in view.output.columns:
        for row in range(1, view.output.rows + 1) if column == "race" else (1,):
            true = curator.explain(view, column, row=row)
            exact, inferred = (auditor.explain(bundle, column, given, row=row) for given in ([table], ()))
            same = {"result", "status", "sources", "attribute", "cells", "stale"}
            assert (exact.model_dump(include=same), decided(exact)) == (true.model_dump(include=same), decided(true))
            assert [step.id for step in exact.steps] == [step.id for step in true.steps]
            assert (inferred.result, inferred.status) in {(true.result, true.status), ("", "undetermined")}
            assert [step.summary for step in true.steps if step.id in decided(true) - decided(inferred)] == []
            allowed = {(s.column, s.row, s.value) for s in inferred.sources}
            assert all({(s.column, s.row, s.value), (s.column, s.row, "[withheld]")} & allowed for s in true.sources)


def test_a_precedent_a_value_a_column_and_a_later_change_are_explained(curator, auditor):
    first, view = answered_and_reused(curator)
    curator.do("retract", decision=serous(first).id, why="Slides mixed up")
    bundle = curator.export(view, "bundle", output=view.output.id)
    found = auditor.explain(bundle, "histology", value="serous")
    assert (found.cells, found.stale, "was opened again" in found.notes[-2]) == (3, True, True)
    assert {("decision", "ada"), ("retraction", "ada")} <= {(step.type, step.agent) for step in found.steps}
    assert {s.value for s in auditor.explain(bundle, "tumor_grade", row=1).sources} == {"FIGO grade 1", "G1"}
    assert decided(auditor.explain(bundle, "grade")) == decided(curator.explain(view, "grade", output=view.output.id))
    with pytest.raises(InputError, match="does not verify"):
        auditor.explain(repacked(unpacked(bundle) | {"output.csv": b"tumor_grade\nG3\n"}), "tumor_grade", row=1)


def test_two_bundles_say_which_cells_changed_by_which_decisions(curator, auditor):
    first = start(curator, answers=ANSWERS)
    earlier = auditor.file(curator.export(first, "bundle"), "earlier.zip")
    say_serous(curator, first, ADENOCARCINOMA)
    second = start(curator, COHORT.replace("P-003,FIGO grade 2", "P-003,G1"), "")
    later = auditor.file(curator.export(second, "bundle"), "later.zip")
    found = auditor.person.do("diff_bundles", files=[earlier, later])
    corrected = [serous(first).id, serous(second).id]
    assert [(c.row, c.after, c.decisions) for c in found.cells if c.column != "tumor_grade"] == [
        (1, ADENOCARCINOMA, corrected),
        (2, ADENOCARCINOMA, corrected),
    ]
    assert (found.aligned_by, found.total_cells) == ("identifier", 3)


def test_a_submission_is_bundled_verified_and_explained_by_its_tables(curator, auditor):
    view = start(curator, answers=ANSWERS + "default,projects.code,,MY-STUDY\n", submission=True)
    files = unpacked(bundle := curator.export(view, "bundle"))
    tables = unpacked(curator.export(view, "submission"))
    assert {"case.tsv", "diagnosis.tsv"} <= tables.keys()
    assert {name: files[f"tables/{name}"] for name in tables} == tables
    assert auditor.verify(bundle, [COHORT]).replayed
    for column in ("tumor_grade", "projects.code", "diagnosis.submitter_id"):
        true, found = curator.explain(view, column, row=1), auditor.explain(bundle, column, row=1)
        assert (found.table, found.result, decided(found) >= decided(true)) == (true.table, true.result, True)
    assert_valid(auditor, bundle)


def test_what_no_table_of_a_submission_takes_stays_behind(curator, auditor):
    events = omop.EVENTS + "p1,2019-01-02,44054006,Jane Roe's sugar\n"
    omop.add_athena(curator, auditor.folder / "athena")
    view = omop.run_omop(curator, events, method="lexical")
    bundle = curator.export(view, "bundle")
    assert (b"Roe" in curator.export(view), "jane roe" in everything_in(bundle)) == (True, False)
    assert auditor.verify(bundle, [omop.PEOPLE, events]).replayed
    assert auditor.explain(bundle, "year_of_birth", row=2).result == "1971"


def test_the_papers_case_on_the_command_line_with_no_home(curator, auditor):
    source = shared("cptac/dou.csv")
    view = curator.run(source, paper_case.ANSWERS, columns=list(paper_case.COLUMNS), method="lexical")
    auditor.file(bundle := curator.export(view, "bundle"))
    auditor.file(repacked(unpacked(bundle) | {"checks.json": b"{}"}), "changed.zip")
    harmolog = CommandLine(auditor.folder, HARMOLOG_HOME=str(auditor.home))
    key = curator.do("show_key").fingerprint
    said = harmolog("verify", "--bundle", "bundle.zip", "--key", key, "--source", source).stdout
    assert said.endswith("The bundle is sound.\n")
    assert "checks.json was changed" in harmolog.json("verify", "--bundle", "changed.zip", status=1)["faults"][0]
    found = harmolog.json("explain", "--bundle", "bundle.zip", "--column", "tumor_grade", "--row", 1)
    true = json.loads(curator.explain(view, "tumor_grade", row=1).model_dump_json())
    assert (found.keys(), found["result"], found["sources"]) == (true.keys(), "G1", true["sources"])
    assert [(s["id"], s["summary"]) for s in found["steps"]] == [(s["id"], s["summary"]) for s in true["steps"]]
    assert "0 cells changed" in harmolog("diff", "--bundles", "bundle.zip", "bundle.zip").stdout
    assert_valid(auditor, bundle)
