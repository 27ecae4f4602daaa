import json

import pytest

from harmolog.primitives.engine.materialize.replay import replay
from harmolog.primitives.engine.spec.files import load_spec
from harmolog.server.admin.backups.restoring import restore_backup
from tests.compatibility.sample import PASSWORD, SAMPLES, TABLES, observed
from tests.server.curator import decision

each_sample = pytest.mark.parametrize("sample", sorted(SAMPLES.iterdir()), ids=lambda folder: folder.name)


@each_sample
def test_a_stored_spec_replays_to_the_same_bytes(sample, tmp_path):
    replay(load_spec(sample / "spec.json"), [sample / f"{name}.csv" for name in TABLES], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == (sample / "output.csv").read_bytes()


@each_sample
def test_a_stored_database_opens_whole_and_can_be_worked_in(sample, curator):
    manifest = restore_backup(curator.door.engine, sample / "database.zip")
    assert curator.do("verify", heads=list(manifest.heads.values())).faults == []
    assert observed(curator) == json.loads((sample / "observed.json").read_text())
    assert curator.do("log_in", name="ada", password=PASSWORD).account == "ada"
    assert decision(curator.run("race\nmartian\n"), "value", "race").by == "precedent"
