"""What release 66a76ea stored. Never change a sample: add one with make_sample.py."""

import json
from pathlib import Path

import pytest

from harmolog.server.admin.backups import restore_backup
from tests.compatibility.make_sample import EXPLAINED, REPLAYED, explained, shown
from tests.server.audit.bundle.bundles import Auditor
from tests.server.command_line import CommandLine
from tests.server.curator import decision

SMALL = Path(__file__).with_name("samples") / "0004"
FULL = SMALL.with_name("0004-full")
OBSERVED = json.loads((FULL / "observed.json").read_text())


def restore(curator, sample):
    return list(restore_backup(curator.door.engine, sample / "database.zip").heads.values())


def view(curator, name):
    return curator.do("show_run", run=OBSERVED[name]["run"])


@pytest.mark.parametrize(
    ("sample", "prefix", "files", "status"),
    [
        (SMALL, "", ["people.csv", "tumors.csv"], 3),
        *((FULL, f"{name}.", files, 3 if name == "draft" else 0) for name, files in REPLAYED.items()),
    ],
    ids=["small", *REPLAYED],
)
def test_a_stored_spec_replays_to_the_same_bytes(sample, prefix, files, status, tmp_path):
    sources = [sample / name for name in files]
    CommandLine(tmp_path)("apply", sample / f"{prefix}spec.json", *sources, "-o", "out.csv", status=status)
    assert (tmp_path / "out.csv").read_bytes() == (sample / f"{prefix}output.csv").read_bytes()


def test_the_small_database_opens_whole_and_can_be_worked_in(curator):
    assert curator.do("verify", heads=restore(curator, SMALL)).faults == []
    seen = {}
    for run in curator.do("list_runs").runs:
        seen[run.run] = {"status": run.status, "decisions": sorted(d.id for d in curator.show(run).decisions)}
        for column in run.output.columns if run.status != "erased" else ():
            seen[run.run][column] = explained(curator.explain(run, column, row=1).model_dump(mode="json"))
    assert seen == json.loads((SMALL / "observed.json").read_text())
    assert curator.do("log_in", name="ada", password="only for this sample").account == "ada"
    assert decision(curator.run("race\nmartian\n"), "value", "race").by == "precedent"


def test_a_stored_run_can_be_bundled_and_replays_there(curator, tmp_path):
    restore(curator, FULL)
    for name in ("cohort", "visits"):
        assert Auditor(tmp_path).verify(curator.export(view(curator, name), "bundle", with_sources=True)).replayed


def test_every_stored_run_is_shown_explained_and_exported_as_it_was(curator):
    assert curator.do("verify", heads=restore(curator, FULL)).faults == []
    for name, observed in OBSERVED.items():
        run = view(curator, name)
        seen = shown(run.model_dump(mode="json"))
        for column, row in EXPLAINED.get(name, {}).items():
            why = curator.explain(run, column, row=row).model_dump(mode="json")
            seen.setdefault("cells", {})[column] = explained(why)
        assert seen == observed
        assert curator.export(run, "prov-json")
    for name in REPLAYED:
        run = view(curator, name)
        assert curator.export(run) == (FULL / f"{name}.output.csv").read_bytes()
        assert run.run.encode() in curator.do("report", run=run.run).content
    curator.do("rebuild")
    assert curator.do("verify").faults == []


def test_the_views_name_who_approved_reused_and_erased_in_a_stored_database(curator):
    restore(curator, FULL)
    curator.do("set_policy", project="default", second_review=True)
    answered = curator.answer(view(curator, "later"), "value,race,Venusian,asian\n")
    curator.named("bo").do("approve", decisions=[decision(answered, "value", "race", "Venusian").id])
    people = {"approvals": "approved_by", "reuse": "reused_by", "erasures": "erased_by"}
    with curator.door.engine.connect() as connection:
        for name, person in people.items():
            found = connection.exec_driver_sql(f"SELECT {person} FROM harmolog_views.{name}").scalars().all()
            assert found, name
            assert all(found), name


def test_stored_runs_can_be_finished(curator):
    restore(curator, FULL)
    answers = "column,Age,,age_at_diagnosis\nunit,Age,,years\nvalue,race,Jovian,other\ncolumn,data_format,,\n"
    finished = curator.answer(view(curator, "draft"), answers)
    assert finished.status == "done"
    assert curator.output(finished) == {"race": ["other", "white"], "age_at_diagnosis": ["25932", "21184"]}
    reopened = curator.answer(view(curator, "later"), "value,race,Venusian,asian\n")
    assert curator.output(reopened) == {"race": ["other", "asian"]}
    assert curator.do("verify").faults == []


def test_a_stored_run_keeps_all_its_steps_when_one_value_is_corrected(curator):
    restore(curator, FULL)
    corrected = curator.answer(view(curator, "cohort"), "value,grade,odd,G4\n")
    assert curator.export(corrected) == (FULL / "cohort.output.csv").read_bytes().replace(b"GX", b"G4")


def test_stored_precedents_and_libraries_still_answer_and_retracted_ones_do_not(curator):
    restore(curator, FULL)
    run = curator.run({"new": "race\nmartian\nVenusian\n"})
    reused = decision(run, "value", "race", "martian")
    assert (reused.by, reused.target) == ("precedent", "other")
    assert decision(run, "value", "race", "Venusian").status == "open"
    subscribed = curator.run({"other": "race\nMartian\n"}, project="lung")
    assert decision(subscribed, "value", "race").by == "precedent"


def test_a_stored_run_keeps_its_edition_of_the_built_in_standard_and_new_runs_get_todays(curator):
    restore(curator, FULL)
    old = curator.answer(view(curator, "draft"), "column,data_format,,data_format\nvalue,data_format,BAM,BCR XML\n")
    assert curator.output(old)["data_format"] == ["BCR XML", "BCR XML"]
    today = curator.do("show_standard", standard="gdc@3.0.3", attribute="data_format")
    assert today.attributes[0].values == ("MAF", "TSV")
    curator.run({"new": "race\nwhite\n"})
    assert sorted(standard.name for standard in curator.do("list_standards").standards) == ["gdc", "omop", "trial"]
    assert curator.do("verify").faults == []
