import json
import random
import stat
import zipfile

import pytest
from sqlalchemy import text

from harmolog.lineage.database.connect import open_database
from harmolog.lineage.database.revisions import known_revisions
from harmolog.primitives.errors import InputError
from harmolog.server.admin.backups import restore_backup
from tests.server.command_line import CommandLine

COHORT = 'gender,race\nM,"Mar\\tian\t\n"\nF,White\n'


@pytest.fixture
def backup(curator, tmp_path):
    curator.run(COHORT, 'column,race,,race\nvalue,race,"Mar\\tian\t\n",other\n')
    curator.do("backup", path=tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


@pytest.fixture
def empty(postgres, tmp_path):
    with postgres.migrated_database() as url, open_database(url=url, home=tmp_path) as engine:
        yield engine


def count_records(engine):
    with engine.connect() as connection:
        return connection.scalar(text("SELECT count(*) FROM node"))


def test_a_backup_restored_into_an_empty_home_explains_the_same_and_has_the_same_heads(harmolog, backup, tmp_path):
    harmolog("backup", "-o", "second.zip")
    assert stat.S_IMODE((tmp_path / "second.zip").stat().st_mode) == 0o600
    restored = CommandLine(tmp_path, HARMOLOG_HOME=str(tmp_path / "new home"))
    assert restored.json("restore", "second.zip")["heads"] == harmolog.json("verify")["heads"]
    why = ("explain", "latest", "--column", "race", "--row", 1)
    assert restored.json(*why) == harmolog.json(*why)


def test_an_older_backup_goes_through_the_migrations_and_a_newer_one_is_refused(backup, empty, door, tmp_path):
    def from_revision(revision):
        with zipfile.ZipFile(backup) as old, zipfile.ZipFile(tmp_path / "other.zip", "w") as new:
            manifest = json.loads(old.read("manifest.json")) | {"revision": revision}
            for name in old.namelist():
                new.writestr(name, json.dumps(manifest) if name == "manifest.json" else old.read(name))
        return tmp_path / "other.zip"

    with pytest.raises(InputError, match="newer Harmolog"):
        restore_backup(empty, from_revision("9999"))
    restore_backup(empty, from_revision("0003"))
    with empty.connect() as connection:
        assert connection.scalar(text("SELECT version_num FROM alembic_version")) == known_revisions()[-1]
    assert count_records(empty) == count_records(door.engine)


def test_a_restore_overwrites_nothing(backup, door):
    before = count_records(door.engine)
    with pytest.raises(InputError, match="already has records"):
        restore_backup(door.engine, backup)
    assert count_records(door.engine) == before


def test_a_damaged_backup_restores_nothing(backup, empty, tmp_path):
    whole, generator, damaged = backup.read_bytes(), random.Random(3), tmp_path / "damaged.zip"
    with zipfile.ZipFile(backup) as archive:
        member = archive.getinfo("node.copy")
    inside = [member.header_offset + 100 + generator.randrange(member.compress_size - 100) for _ in range(5)]
    for content in [
        b"",
        whole[: len(whole) // 2],
        *(whole[:i] + bytes([whole[i] ^ 85]) + whole[i + 1 :] for i in inside),
    ]:
        damaged.write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            restore_backup(empty, damaged)
        assert count_records(empty) == 0


def test_doctor_names_what_is_wrong(harmolog, engine):
    assert harmolog.json("doctor")["ok"]
    with engine.begin() as connection:
        connection.execute(text("ALTER TABLE node DISABLE TRIGGER only_grows"))
    findings = {finding["check"]: finding for finding in harmolog.json("doctor", status=2)["findings"]}
    assert (findings["guards"]["state"], "node" in findings["guards"]["detail"]) == ("fault", True)
