"""What `verify` finds when the database's owner has been at the record."""

import json
import re

import pyarrow as pa
import pytest
from psycopg.conninfo import conninfo_to_dict
from pydantic import ValidationError

from harmolog.lineage.contents.blocks import _encode, rows_of
from harmolog.lineage.graph.chain import payload_digest
from harmolog.server.door.door import Door
from harmolog.server.door.files import File
from harmolog.server.errors import NotFound
from harmolog.server.fronts.cli.commands.record import print_verification
from harmolog.server.settings import Settings
from tests.lineage.histories import COLUMNS, TABLE, harmonize
from tests.lineage.owner import as_owner, rewrite_chains
from tests.server.curator import Curator, decision
from tests.shared_data import shared


@pytest.fixture(scope="module")
def history(postgres, tmp_path_factory):
    """Two projects, with a reuse, a correction and a retraction."""
    with postgres.migrated_database() as url:
        with Door(Settings(home=tmp_path_factory.mktemp("home"), user="ada", database_url=url)) as door:
            curator = Curator(door)
            first = harmonize(curator)
            second = harmonize(curator, "second", TABLE + "G3,g\n", COLUMNS)
            curator.answer(first, "value,Grading,mild,G2\n")
            curator.do("retract", decision=decision(second, "value", "Grading", "severe").id, why="Too bold.")
            harmonize(curator, project="other")
            curator.export(second)
        yield conninfo_to_dict(url)["dbname"]


@pytest.fixture
def database_url(postgres, history):
    with postgres.database(f"TEMPLATE {history} STRATEGY FILE_COPY") as url:
        yield url


@pytest.fixture
def owner(database_url):
    with as_owner(database_url) as connection:
        yield connection


def first_of(owner, type):
    return owner.execute("SELECT id FROM node WHERE type = %s ORDER BY time, seq", [type]).fetchone()["id"]


def tamper(owner, type, statements):
    """Runs statements in which `:id` is the oldest record of a type, and `:project` is its project."""
    id = first_of(owner, type)
    project = owner.execute("SELECT project_id FROM node WHERE id = %s", [id]).fetchone()["project_id"]
    owner.execute(statements.replace(":id", f"'{id}'").replace(":project", f"'{project}'"))
    return id


def test_an_untouched_record_is_sound(curator, capsys):
    result = curator.do("verify")
    assert (result.ok, result.faults, result.notes, result.datasets, result.outputs) == (True, [], [], 3, 4)
    heads = {head.project: head.hash for head in result.heads}
    assert heads.keys() == {"default", "other", "system"}
    assert all(heads[project.name] == project.hash for project in curator.do("list_projects").projects)
    print_verification(result)
    assert heads["default"] in capsys.readouterr().out


COPY = "CREATE TEMP TABLE copy AS SELECT * FROM node WHERE id = :id; "
OWN_FAULTS = [
    ("decision", "UPDATE node SET actor = 'eve' WHERE id = :id", "was changed"),
    ("decision", "UPDATE node SET actor_known = 'login' WHERE id = :id", "was changed"),
    ("decision", "UPDATE node SET time = time - interval '1 microsecond' WHERE id = :id", "was changed"),
    ("decision", "UPDATE node SET time = 'infinity' WHERE id = :id", "cannot have written"),
    ("decision", "UPDATE node SET attributes = '[1e9999]' WHERE id = :id", "cannot have written"),
    ("dataset", "UPDATE node SET attributes = 'null' WHERE id = :id", "was changed"),
    ("output", "UPDATE node SET run_id = NULL, type = 'erasure' WHERE id = :id", "was changed"),
    ("call", "UPDATE node SET hash = repeat('a', 64) WHERE id = :id", "was changed"),
    ("decision", "UPDATE link SET role = 'x' WHERE record_id = :id AND position = 0", "was changed"),
    ("decision", "DELETE FROM link WHERE record_id = :id AND relation = 'wasAttributedTo'", "was changed"),
    ("decision", "INSERT INTO link VALUES (:id, 99, :id, 'wasDerivedFrom', :project)", "was changed"),
    ("spec", "UPDATE link SET position = -position WHERE record_id = :id", "was changed"),
    ("decision", """UPDATE payload SET body = body || '{"target": "G3"}' WHERE node_id = :id""", "its digest"),
    ("decision", "UPDATE payload SET body = 'null' WHERE node_id = :id", "its digest"),
    ("result", "UPDATE payload SET about = '{}' WHERE node_id = :id", "its digest"),
    ("result", "DELETE FROM payload WHERE node_id = :id", "no erasure names it"),
    ("run", "INSERT INTO payload VALUES (:id, '', '{}', '{}')", "its digest"),
    ("dataset", "DELETE FROM block WHERE node_id = :id AND part = 'file'", "lost its file"),
    ("standard", "DELETE FROM block WHERE node_id = :id", "lost its file"),
    ("output", "DELETE FROM block WHERE node_id = :id AND part = 'origins'", "lost its origins"),
    ("dataset", "UPDATE block SET data = 'junk' WHERE node_id = :id", "damaged"),
    ("output", "UPDATE block SET data = substr(data, 1, 200) WHERE node_id = :id", "damaged"),
    ("dataset", "UPDATE block SET length = 2000000000 WHERE node_id = :id AND part = 'file'", "its hash"),
    ("output", "UPDATE block SET start = 1 WHERE node_id = :id AND part = 'cells'", "make up its rows"),
    ("output", "INSERT INTO block SELECT node_id, part, 6, length, data FROM block WHERE node_id = :id", "its rows"),
    ("run", "INSERT INTO block VALUES (:id, 'cells', 0, 0, '')", "not its own"),
    ("decision", "UPDATE decision SET target = 'G3' WHERE id = :id", "differs from the graph in target"),
    ("decision", "UPDATE decision SET standing = 'aside' WHERE id = :id", "differs from the graph in standing"),
    ("decision", "DELETE FROM decision WHERE id = :id", "is missing"),
]


@pytest.mark.parametrize(("type", "statements", "fault"), OWN_FAULTS)
def test_a_changed_record_is_named_first(curator, owner, type, statements, fault):
    id = tamper(owner, type, statements)
    result = curator.do("verify")
    assert (result.ok, result.first_bad_record) == (False, id)
    assert id in result.faults[0]
    assert fault in result.faults[0]


LAST = "(SELECT id FROM node WHERE project_id = :project ORDER BY seq DESC LIMIT 1)"
WHOLE_PROJECT = (
    "; ".join(
        f"DELETE FROM {table} WHERE {column} IN (SELECT id FROM node WHERE project_id = :project)"
        for table, column in {"link": "record_id", "payload": "node_id", "block": "node_id", "decision": "id"}.items()
    )
    + "; DELETE FROM node WHERE project_id = :project"
)
SWAP = """
    CREATE TEMP TABLE place AS SELECT seq FROM node WHERE id = :id;
    UPDATE node SET seq = 1000000 WHERE id = :id;
    UPDATE node SET seq = seq - 1 WHERE project_id = :project AND seq = (SELECT seq + 1 FROM place);
    UPDATE node SET seq = (SELECT seq + 1 FROM place) WHERE id = :id"""
FORGED = "UPDATE copy SET id = 'decision-forged', seq = {}; INSERT INTO node SELECT * FROM copy"
SHIFT = """
    UPDATE node SET seq = seq + 1000001 WHERE project_id = :project AND seq > (SELECT seq FROM copy);
    UPDATE node SET seq = seq - 1000000 WHERE seq > 1000000;"""


@pytest.mark.parametrize(
    ("statements", "fault"),
    [
        ("DELETE FROM node WHERE id = :id", "records were removed"),
        (SWAP, "does not follow from the record before it"),
        (COPY + SHIFT + FORGED.format("seq + 1"), "decision-forged, does not follow"),
        (COPY + FORGED.format("(SELECT seq + 1 FROM project WHERE id = :project)"), "decision-forged, does not follow"),
        (f"DELETE FROM link WHERE record_id = {LAST}; DELETE FROM node WHERE id = {LAST}", "but its head says"),
        ("UPDATE project SET hash = repeat('0', 64) WHERE id = :project", "not the hash of its last record"),
        ("UPDATE project SET name = 'renamed' WHERE id = :project", "was renamed"),
        ("DELETE FROM project WHERE id = :project", "whose head is missing"),
        (WHOLE_PROJECT, "has no records"),
        (WHOLE_PROJECT + "; DELETE FROM project WHERE id = :project", "refers to project-.*, which is missing"),
        ("INSERT INTO link VALUES ('nobody', 0, :id, 'wasDerivedFrom', :id)", "nobody is missing"),
        ("UPDATE decision SET id = :project WHERE id = :id", "is missing"),
        ("DROP TABLE payload CASCADE", "cannot be read"),
        ("DROP TABLE project CASCADE", "cannot be read"),
    ],
)
def test_records_that_were_deleted_inserted_or_reordered_are_found(curator, owner, statements, fault):
    tamper(owner, "decision", statements)
    result = curator.do("verify")
    assert not result.ok
    assert any(re.search(fault, found) for found in result.faults[:4]), result.faults


def change_block(owner, type, part, change):
    id = first_of(owner, type)
    place = "WHERE node_id = %s AND part = %s"
    data = owner.execute(f"SELECT data FROM block {place}", [id, part]).fetchone()["data"]
    owner.execute(f"UPDATE block SET data = %s {place}", [change(data), id, part])
    return id


def reversed_rows(data):
    table = rows_of(data)
    return _encode(table.take(list(reversed(range(table.num_rows)))))


@pytest.mark.parametrize(
    ("type", "part", "change", "fault"),
    [
        (
            "dataset",
            "file",
            lambda _: pa.compress(TABLE.replace("G2", "G3").encode(), "zstd", asbytes=True),
            "its hash",
        ),
        ("dataset", "cells", reversed_rows, "not those of its file"),
        ("output", "cells", reversed_rows, "do not match its hash"),
        ("output", "origins", reversed_rows, "not those of its rows"),
    ],
)
def test_well_formed_blocks_with_other_contents_are_one_fault(curator, owner, type, part, change, fault):
    id = change_block(owner, type, part, change)
    (found,) = curator.do("verify").faults
    assert id in found
    assert fault in found


def test_an_output_that_its_spec_does_not_give_is_found_in_a_consistent_chain(curator, owner):
    spec = owner.execute("SELECT * FROM payload WHERE node_id = %s", [first_of(owner, "spec")]).fetchone()
    body = {"text": re.sub(r'("mild": ?)"G1"', r'\1"G3"', spec["body"]["text"])}
    digest = payload_digest(spec["salt"], body, spec["about"])
    owner.execute("UPDATE payload SET body = %s WHERE node_id = %s", [json.dumps(body), spec["node_id"]])
    owner.execute("UPDATE node SET payload_digest = %s WHERE id = %s", [digest, spec["node_id"]])
    rewrite_chains(owner)
    assert curator.do("verify").faults == [
        f"Record {first_of(owner, 'output')} is not what its spec makes of its datasets."
    ]


def linked(relation, object):
    return f"INSERT INTO link SELECT :id, count(*), :id, '{relation}', {object} FROM link WHERE record_id = :id"


def oldest(type):
    return f"(SELECT id FROM node WHERE type = '{type}' ORDER BY time, seq LIMIT 1)"


@pytest.mark.parametrize(
    ("type", "statements", "fault"),
    [
        ("output", linked("used", oldest("dataset")), "joins an entity to an entity by used"),
        ("output", linked("likes", oldest("dataset")), "not in the vocabulary"),
        ("output", "DROP INDEX link_generated_once; " + linked("wasGeneratedBy", oldest("run")), "second generation"),
        ("dataset", linked("wasDerivedFrom", oldest("export")), "which came later"),
        ("spec", linked("wasDerivedFrom", oldest("output")), "derive from itself"),
        ("dataset", linked("wasInvalidatedBy", oldest("run")), "after it was invalidated"),
        ("export", "UPDATE node SET kind = 'agent' WHERE id = :id", "which no export can be"),
    ],
)
def test_prov_constraints_are_checked_in_a_consistent_chain(curator, owner, type, statements, fault):
    tamper(owner, type, statements)
    rewrite_chains(owner)
    assert fault in curator.do("verify").faults[0]


@pytest.mark.parametrize(
    "statements",
    [
        "UPDATE node SET actor = 'eve' WHERE id = :id",
        "DELETE FROM link WHERE record_id = :id; DELETE FROM node WHERE id = :id",
    ],
)
def test_only_a_kept_head_shows_a_history_that_was_rewritten_or_shortened(curator, owner, statements):
    kept = curator.do("verify", project="default").heads[0].hash
    tamper(owner, "export", statements)
    rewrite_chains(owner)
    assert curator.do("verify").ok
    (fault,) = curator.do("verify", heads=[kept]).faults
    assert "rewritten or shortened" in fault


def test_a_kept_head_holds_while_the_history_grows(curator):
    kept = curator.do("verify", project="default").heads[0]
    curator.do("export", run="latest", format="csv")
    harmonize(curator, "third")
    result = curator.do("verify", project="default", heads=[kept.hash.upper()])
    assert result.ok
    assert f"is record {kept.records} of {result.heads[0].records} " in result.notes[0]
    assert not curator.do("verify", project="other", heads=[kept.hash]).ok


def test_one_project_is_verified_apart_from_the_others(curator, owner):
    tamper(owner, "decision", "UPDATE node SET actor = 'eve' WHERE id = :id")
    assert curator.do("verify", project="other").ok
    assert not curator.do("verify", project="default").ok
    with pytest.raises(NotFound, match="'other'"):
        curator.do("verify", project="otter")
    with pytest.raises(ValidationError, match="heads"):
        curator.do("verify", heads=["abc"])


def test_many_faults_are_counted_and_quote_no_cell(curator, owner):
    owner.execute("UPDATE node SET actor = 'eve'; UPDATE decision SET value = 'secret'")
    result = curator.do("verify")
    assert len(result.faults) == 101
    assert re.fullmatch(r"And \d+ more\.", result.faults[-1])
    assert not re.search("secret|mild", result.model_dump_json())


def test_triggers_that_are_turned_off_are_noted(curator, owner):
    owner.execute("ALTER TABLE link DISABLE TRIGGER only_grows")
    result = curator.do("verify")
    assert result.ok
    assert result.notes[0].endswith("turned off on: link.")


def test_rebuild_mends_the_look_up_table(curator, owner):
    before = owner.execute("SELECT * FROM decision ORDER BY id").fetchall()
    owner.execute("DELETE FROM decision WHERE kind = 'column'; UPDATE decision SET standing = 'current', target = 'x'")
    assert curator.do("rebuild").decisions == len(before)
    assert owner.execute("SELECT * FROM decision ORDER BY id").fetchall() == before
    assert curator.do("verify").ok


def test_files_of_other_formats_read_the_same_again(curator):
    for name in ("indo_rct_pep.dta", "cdiscpilot_dm.xpt", "cbioportal_brca_cptac_data_clinical_patient.txt"):
        curator.do("add_dataset", file=File.at(shared(f"files/{name}")))
    codes = File.at(shared("files/redcap_longitudinal_dictionary.csv"))
    curator.do("add_dataset", file=File.at(shared("files/redcap_longitudinal_export.csv")), dictionary=codes)
    result = curator.do("verify")
    assert (result.faults, result.datasets) == ([], 7)


def test_the_command_exits_with_1_on_a_fault(harmolog, owner):
    id = tamper(owner, "decision", "UPDATE node SET actor = 'eve' WHERE id = :id")
    result = harmolog.json("verify", status=1)
    assert result["ok"] is False
    assert id in result["faults"][0]
