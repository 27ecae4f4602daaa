import json
import random
import re

import pytest
from rocrate.rocrate import ROCrate

from harmolog.lineage.errors import Erased
from harmolog.primitives.engine.spec import parse_spec
from harmolog.primitives.errors import InputError
from tests.lineage.owner import as_owner, rewrite_chains
from tests.lineage.prov import documents
from tests.server.audit.bundle.bundles import ANSWERS, unpacked
from tests.server.curator import decision
from tests.server.privacy.test_planted import COLUMNS, as_csv, found_in, planted_table
from tests.server.stories import COHORT, answered_and_reused, erase, serous, start

PEOPLE = (
    "id,name,race,age,seen,note\n"
    "P-001,Jane Roe,White,97,2020-03-17,called her son Quincy\n"
    "P-002,John Doe,MRN 4471203,64,2021-04-18,\n"
    "P-003,Ann Poe,Zebulon Quarrie,55,2022-05-19,\n"
    "P-004,Tom Low,White,41,2023-06-20,\n"
    "P-005,Ida Yew,tel 555-0142-777,43,2024-07-21,\n"
)
ABOUT_PEOPLE = (
    "kind,column,value,target,reason\n"
    "filter,id,P-004 | Q-917,drop,Tom Low withdrew\n"
    'transform,flag,"if(name = ""Jane Roe"", ""yes"", ""no"")",,\n'
    "column,flag,,prior_malignancy,\ncolumn,race,,race,Asked John Doe\ncolumn,age,,age_at_index,\nunit,age,,years,\n"
    "value,age,97,89,\nvalue,race,MRN 4471203,not reported,It is 4471203\nvalue,race,Zebulon Quarrie,,\n"
)
PLANTED = r"jane roe|john doe|ann poe|tom low|quincy|4471203|zebulon|quarrie|555-0142|p-00|q-917|2020-03-17|\"97\""


def everything_in(bundle):
    return b"\n".join(data for name, data in unpacked(bundle).items() if name != "locked.bin").decode("latin-1").lower()


def assert_valid(auditor, bundle):
    """By RO-Crate's own library, and W3C's schema."""
    files = unpacked(bundle)
    for name, data in files.items():
        (auditor.folder / "crate" / name).parent.mkdir(parents=True, exist_ok=True)
        (auditor.folder / "crate" / name).write_bytes(data)
    crate = ROCrate(auditor.folder / "crate")
    assert {part.id for part in crate.data_entities} == files.keys() - {"ro-crate-metadata.json"}
    assert all(crate.root_dataset[name] for name in ("name", "description", "datePublished", "license"))
    assert documents.relations(documents.read(files["provenance.json"]))
    documents.validate(files["provenance.json"], "prov-json")
    documents.validate(documents.read(files["provenance.json"]).serialize(format="xml").encode(), "prov-xml")


def test_it_is_an_ro_crate_of_the_output_and_holds_no_source(curator, auditor):
    view = start(curator, answers=ANSWERS)
    files = unpacked(bundle := curator.export(view, "bundle"))
    assert files["output.csv"] == curator.export(view)
    assert parse_spec(files["spec.json"]).steps == parse_spec(curator.export(view, "spec")).steps
    assert files["mappings.sssom.tsv"] == curator.export(view, "sssom")
    assert json.loads(files["checks.json"])["ok"]
    assert COHORT.encode() not in files.values()
    found = auditor.verify(bundle)
    assert (found.ok, found.replayed, auditor.verify(bundle, [COHORT]).replayed) == (True, False, True)
    assert all(found.fingerprint.encode() in files[name] for name in ("README.md", "report.html"))
    assert auditor.do("verify_report", files["report.html"], key=found.fingerprint).ok
    assert_valid(auditor, bundle)


def test_no_patient_text_leaves_and_yet_the_sources_replay(curator, auditor):
    view = start(curator, PEOPLE, ABOUT_PEOPLE)
    bundle = curator.export(view, "bundle")
    assert re.findall(PLANTED, everything_in(bundle)) == []
    assert b"Roe" not in unpacked(bundle)["locked.bin"]
    with pytest.raises(InputError, match="not a spec"):
        parse_spec(unpacked(bundle)["spec.json"])
    assert any("part of it is withheld" in claim for claim in auditor.verify(bundle).not_proved)
    found = auditor.verify(bundle, [PEOPLE])
    assert (found.ok, found.replayed, found.notes[0]) == (True, True, "The output is a draft: it has open questions.")


def test_of_other_runs_only_the_precedent_leaves_and_their_number_adds_nothing(curator, auditor):
    first, view = answered_and_reused(curator)
    before = curator.export(view, "bundle")
    for project in ("default", "default", "hidden"):
        start(curator.named("mallory"), "Secret_column\nG1\n", "", "faraway", project=project)
        curator.export(view)
    view = curator.answer(view, "value,histology,Clear cell,Clear cell carcinoma\n")
    after = curator.export(view, "bundle")
    records = map(json.loads, unpacked(after)["records.jsonl"].splitlines())
    assert {record["id"] for record in records if record["run_id"] == first.run} == {serous(first).id}
    assert re.findall("mallory|secret_column|faraway|as the slides show", everything_in(after)) == []
    lines = [unpacked(bundle)["records.jsonl"].count(b"\n") for bundle in (before, after)]
    assert lines[1] - lines[0] <= 3
    assert auditor.verify(after).ok


def test_a_past_answer_that_was_only_offered_stays_behind(curator):
    for name, target in (("faraway", "other"), ("faraway too", "asian")):
        start(curator.named("mallory"), "race\nMartian\n", f"column,race,,race\nvalue,race,Martian,{target}\n", name)
    view = start(curator, "race\nMartian\nWhite\n", "column,race,,race\n")
    assert "mallory chose 'other' in dataset faraway" in decision(view, "value", "race", "Martian").reason
    assert re.findall("mallory chose|faraway", everything_in(curator.export(view, "bundle"))) == []


def test_nothing_planted_at_random_leaves_but_in_the_output(curator, auditor):
    chance = random.Random(7)
    text, planted = planted_table(chance)
    quote = lambda: f"As for {chance.choice(planted)[1]}, I think"  # noqa: E731
    header = ("kind", "column", "value", "target", "reason")
    answers = [("column", name, "", attribute, quote()) for name, (attribute, _) in COLUMNS.items()]
    answers += [
        ("filter", "race", planted[5][1], "drop", quote()),
        ("select", "submitter_id", planted[0][1], "drop", ""),
    ]
    view = start(curator, text, as_csv([header, *answers, ("unit", "height_cm", "", "cm", "")]))
    asked = [d for d in view.decisions if d.kind == "value" and d.value in {cell for _, cell, _ in planted}]
    answers = [("value", d.column, d.value, {"race": "other"}.get(d.column, ""), quote()) for d in asked[::2]]
    files = unpacked(bundle := curator.export(curator.answer(view, as_csv([header, *answers])), "bundle"))
    del files["output.csv"]
    assert {name: found for name, data in files.items() if (found := found_in(data.decode("latin-1"), planted))} == {}
    assert auditor.verify(bundle, [text]).replayed
    assert auditor.explain(bundle, "race", row=1).result is not None


def test_a_rewritten_database_fails_against_an_earlier_bundle(curator, auditor, database_url):
    view = start(curator, answers=ANSWERS)
    earlier = auditor.file(curator.export(view, "bundle"))
    start(curator, name="later")
    assert curator.do("verify_against", file=earlier).ok
    with as_owner(database_url) as owner:
        owner.execute("UPDATE node SET actor = 'bob' WHERE id = %s", [view.run])
        rewrite_chains(owner)
    found = curator.do("verify_against", file=earlier)
    assert (curator.do("verify").ok, found.ok, found.first_bad_record) == (True, False, view.run)


def test_an_erased_output_has_no_bundle(curator):
    view = start(curator)
    erase(curator, "cohort")
    with pytest.raises(Erased):
        curator.export(view, "bundle")


@pytest.mark.parametrize("target", ["gdc", "own"])
def test_whoever_first_stored_a_shared_standard_is_not_named(curator, auditor, target):
    stranger, table = curator.named("Zebulon"), "race\nwhite\nasian\n"
    stranger.do("add_standard", file={"name": "own.csv", "text": table})
    stranger.run(table, project="other", target=target)
    view = curator.run(table, target=target)
    bundle = curator.export(view, "bundle")
    assert "zebulon" not in everything_in(bundle)
    assert auditor.verify(bundle).ok
    assert curator.do("verify_against", file=auditor.file(bundle)).ok
    if target == "gdc":
        told = curator.explain(view, "race", row=1).model_dump_json() + curator.export(view, "prov-json").decode()
        assert "Zebulon" not in told


@pytest.mark.parametrize(("identifier", "told"), [("submitter_id", True), ("", False)])
def test_a_bundle_s_spec_tells_of_groups_of_patients_only_what_its_output_does(curator, identifier, told):
    table = "patient_id,sex\n" + "".join(f"P-{n:03},{'female' if n % 3 else 'male'}\n" for n in range(30))
    view = curator.run(table, f"column,patient_id,,{identifier}\ncolumn,sex,,gender\n")
    assert b'"groups"' in curator.do("export", run=view.run, format="spec").content
    bundle = unpacked(curator.do("export", run=view.run, format="bundle").content)
    assert (b'"groups"' in bundle["spec.json"]) is told
