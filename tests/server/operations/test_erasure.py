"""Erasure leaves nothing of a dataset's contents, and all of the chain."""

import pytest
from sqlalchemy import text

from harmolog.lineage.contents.blocks import bytes_of, rows_of
from harmolog.lineage.errors import Erased
from harmolog.primitives.errors import InputError
from harmolog.server.door.files import File
from harmolog.server.errors import NotFound
from harmolog.server.operations import erasure
from tests.lineage.histories import ANSWERS, COLUMNS, TABLE, harmonize, rows
from tests.lineage.owner import as_owner
from tests.lineage.prov.documents import elements, read, relations
from tests.server.curator import decision

MARKER = "xyzzy"
MARKED = TABLE + f"{MARKER} one,{MARKER}\n{MARKER} two,h\n{MARKER} three,i\n"
MARKED_ANSWERS = (
    "kind,column,value,target,reason\n"
    f"column,Grading,,grade,{MARKER}\ncolumn,Remark,,note,\nvalue,Grading,{MARKER} one,G1,because {MARKER}\n"
    "value,Grading,mild,G1,\n"
)


def places_of(engine, marker=MARKER):
    """Where the database holds the text: in any table, inside the compressed blocks, or in the planner's statistics."""
    tables = rows(engine, "SELECT tablename FROM pg_tables WHERE schemaname = 'harmolog' AND tablename <> 'block'")
    sources = [table["tablename"] for table in tables] + ["(SELECT * FROM pg_stats WHERE schemaname = 'harmolog')"]
    found = [r["row"] for source in sources for r in rows(engine, f"SELECT CAST(t AS text) AS row FROM {source} t")]
    for block in rows(engine, "SELECT * FROM block"):
        plain = (
            bytes_of(block["data"], block["length"]) if block["part"] == "file" else rows_of(block["data"]).to_pydict()
        )
        found.append(f"{block['node_id']} {plain}")
    return [place[:300] for place in found if marker in place.lower()]


def erase(curator, dataset="first", **fields):
    return curator.do("erase", dataset=dataset, why="Consent was withdrawn.", confirm=dataset, **fields)


@pytest.mark.new_database
def test_a_marker_in_cells_answers_reasons_and_errors_is_nowhere_afterwards(curator, engine):
    with pytest.raises(InputError, match=MARKER):
        harmonize(curator, table=MARKED, answers=COLUMNS + f"value,Grading,{MARKER} on,G1\n")
    first = harmonize(curator, table=MARKED, answers=MARKED_ANSWERS)
    with pytest.raises(InputError, match=MARKER):
        harmonize(curator, table=MARKED, answers=COLUMNS + f"value,Grading,{MARKER} on,G1\n")
    with pytest.raises(InputError, match=MARKER):
        curator.answer(first, f"value,Grading,mild,{MARKER}\n")
    first = curator.answer(first, f"value,Grading,{MARKER} two,G2\nvalue,Grading,{MARKER} one,G3\n")
    curator.do("retract", decision=decision(first, "value", "Grading", f"{MARKER} two").id, why=f"Not {MARKER}.")
    curator.do("export_prov", run=first.run, column="Grading", value=f"{MARKER} one")
    curator.do("publish", library="grades", run=first.run)
    other = harmonize(curator, "second", TABLE + "G1,z\n", COLUMNS)
    before = curator.output(other)
    with engine.begin() as connection:
        connection.execute(text("ANALYZE"))
    assert len(places_of(engine)) > 20

    result = erase(curator)

    assert places_of(engine) == []
    assert (result.runs, result.versions, result.exports) == ([first.run], [1], 1)
    assert curator.do("verify").faults == []
    assert (curator.output(other), curator.show(other).decisions) == (before, other.decisions)
    assert [run.status for run in curator.do("list_runs").runs] == ["draft", "erased"]
    assert all(d.erased and d.value is None for d in curator.show(first).decisions)
    assert "erased" in curator.explain(first, "grade", row=1).model_dump_json()
    for format in ("prov-json", "prov-xml"):
        document = read(curator.export(first, format), format)
        assert elements(document)[first.output.id]["record:erased"] is True
        assert any(edge[:2] == (first.datasets[0].id, "Invalidation") for edge in relations(document))


@pytest.mark.new_database
def test_a_value_that_was_a_hint_for_another_dataset_is_nowhere_afterwards(curator, engine):
    harmonize(curator, table=MARKED, answers=MARKED_ANSWERS)
    harmonize(curator, "second", TABLE + "xyzy one,z\n", COLUMNS)
    erase(curator)
    assert places_of(engine) == []


@pytest.mark.new_database
def test_nothing_more_is_kept_about_an_erased_dataset_and_it_cannot_be_used(curator, engine):
    view = harmonize(curator)
    erase(curator)
    with pytest.raises((Erased, InputError)):
        curator.answer(view, f"value,Grading,{MARKER},G1\n")
    with pytest.raises(Erased):
        curator.export(view)
    with pytest.raises(Erased):
        curator.do("run", datasets=["first"], target="trial")
    assert places_of(engine) == []
    assert curator.do("list_runs").total == 1
    assert curator.do("verify").faults == []


def test_its_precedents_are_forgotten_and_their_reuses_stay(curator):
    harmonize(curator)
    second = harmonize(curator, "second", TABLE + "G1,g\n", COLUMNS)
    reused = decision(second, "value", "Grading", "mild")
    assert erase(curator).reuses == 2
    assert decision(curator.show(second), "value", "Grading", "mild") == reused
    assert (reused.by, reused.target) == ("precedent", "G1")
    assert decision(harmonize(curator, "third", answers=COLUMNS), "value", "Grading", "mild").status == "open"


@pytest.mark.new_database
def test_one_version_can_go_while_another_stays(curator, engine):
    old, new = harmonize(curator, table=MARKED, answers=MARKED_ANSWERS), harmonize(curator)
    assert erase(curator, version=1).runs == [old.run]
    assert places_of(engine) == []
    assert curator.output(new)["grade"][2] == "G1"
    assert erase(curator).records["dataset"] == 1
    assert curator.do("verify").faults == []


def test_copies_and_datasets_made_from_its_outputs_are_named_and_kept(curator):
    exported = curator.export(harmonize(curator)).decode()
    later = harmonize(curator, "later", exported, "column,grade,,grade\n", project="other")
    curator.do("add_dataset", file=File(name="last.csv", text=curator.export(later).decode()), project="other")
    curator.do("add_dataset", file=File(name="copy.csv", text=TABLE))
    kin = [(kin.project, kin.name, kin.same_file) for kin in erase(curator).kin]
    assert kin == [("other", "later", False), ("other", "last", False), ("default", "copy", True)]
    assert curator.show(later).status != "erased"


@pytest.mark.new_database
def test_a_standard_that_was_made_from_the_same_file_goes_too(curator, engine):
    table = "arm\n" + f"{MARKER}\nplacebo\n" * 10
    curator.do("add_dataset", file=File(name="first.csv", text=table))
    curator.do("add_standard", file=File(name="arms.csv", text=table))
    other = curator.run({"other": "site\nx\n"}, "column,site,,\n", target="arms", method="lexical")
    harmonize(curator, "unrelated")
    result = erase(curator)
    assert (result.records["standard"], result.stranded_runs) == (1, [other.run])
    assert places_of(engine) == []
    assert curator.do("verify").faults == []


@pytest.mark.new_database
def test_a_file_that_was_only_ever_refused_can_be_erased(curator, engine):
    harmonize(curator, "other")
    with pytest.raises(InputError, match=MARKER):
        harmonize(curator, table=MARKED, answers=COLUMNS + f"value,Grading,{MARKER} on,G1\n")
    assert erase(curator).records == {"operation": 1}
    assert places_of(engine) == []


def test_a_dry_run_tells_the_same_and_changes_nothing(curator):
    harmonize(curator)
    heads = curator.do("list_projects")
    preview = curator.do("preview_erasure", dataset="first")
    assert curator.do("list_projects") == heads
    assert erase(curator) == preview.model_copy(update={"dry_run": False})


def test_slips_are_refused(curator):
    view = harmonize(curator)
    with pytest.raises(InputError, match="Nothing was erased"):
        curator.do("erase", dataset="first", why="Withdrawn.", confirm="yes")
    with pytest.raises(NotFound, match="Nearest: 'first'"):
        erase(curator, "frist")
    with pytest.raises(InputError, match="no version 2"):
        erase(curator, version=2)
    assert curator.output(view)
    erase(curator)
    with pytest.raises(InputError, match="already erased"):
        erase(curator)


@pytest.mark.new_database
def test_an_answer_that_comes_in_during_an_erasure_is_erased_too(curator, engine, monkeypatch):
    view, add_erasure = harmonize(curator, table=MARKED, answers=ANSWERS), erasure.add_erasure

    def answered_meanwhile(*arguments):
        monkeypatch.undo()
        curator.answer(view, f"value,Grading,{MARKER} two,G2\n")
        return add_erasure(*arguments)

    monkeypatch.setattr(erasure, "add_erasure", answered_meanwhile)
    erase(curator)
    assert places_of(engine) == []


def test_verify_finds_contents_that_came_back(curator, database_url):
    (dataset,) = harmonize(curator).datasets
    with as_owner(database_url) as owner:
        owner.execute("CREATE TEMP TABLE backup AS SELECT * FROM payload")
        erase(curator)
        owner.execute("INSERT INTO payload SELECT * FROM backup WHERE node_id = %s", [dataset.id])
    (fault,) = curator.do("verify").faults
    assert f"{dataset.id}, was erased, and yet" in fault


def test_the_command_wants_the_name_again(curator, harmolog):
    view = harmonize(curator)
    assert "--confirm DATASET" in harmolog.refusal("erase", "first", "--why", "Withdrawn.")
    assert curator.show(view).status != "erased"
    done = harmolog("erase", "first", "--why", "Withdrawn.", "--confirm", "first")
    assert done.stdout.startswith("Erased dataset first, version 1")
    assert curator.show(view).status == "erased"
