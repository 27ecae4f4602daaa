"""What a kill leaves of patients' cells, in the home and in the temporary folder."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text

from harmolog.lineage.database.connect import open_database
from tests.server.command_line import CommandLine
from tests.server.web_server import SECRET, http_client
from tests.waiting import eventually

PLANTED = "Quillfeather"
COHORT = f"gender,race\nM,{PLANTED}\nF,White\n"
# The command, killed once it has written a file's bytes and before it puts the file in place.
DIES_AT_FSYNC = """
import os, signal
from harmolog.server.fronts.cli.main import main
os.fsync = lambda descriptor: os.kill(os.getpid(), signal.SIGKILL)
main()
"""


@pytest.fixture
def harmolog(tmp_path):
    """On an embedded database, with a temporary folder of its own."""
    (tmp_path / "temporary").mkdir()
    settings = {"HARMOLOG_HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path / "temporary")}
    return CommandLine(tmp_path, **settings, HARMOLOG_TOKEN=SECRET, HARMOLOG_EMBEDDINGS="off")


def holders(folder):
    return [path for path in folder.rglob("*") if path.is_file() and PLANTED.encode() in path.read_bytes()]


def kill_during_an_upload(harmolog, engine):
    with (
        engine.connect() as holder,
        harmolog.start("serve", "--port", 0, "--no-worker", stdout=subprocess.PIPE, text=True) as server,
        http_client(server.stdout.readline().split()[-1]) as client,
        ThreadPoolExecutor() as beside,
    ):
        try:
            holder.execute(text("LOCK TABLE project"))
            beside.submit(client.post, "/v1/datasets", files={"file": ("cohort.csv", COHORT)})
            (upload,) = eventually(lambda: holders(harmolog.folder / "temporary"))
        finally:
            server.kill()
    return upload


def test_after_kills_a_restart_and_an_erasure_no_file_holds_a_cell(harmolog, tmp_path):
    (tmp_path / "cohort.csv").write_text(COHORT)
    (tmp_path / "answers.csv").write_text("kind,column,value,target\ncolumn,race,,race\n")
    with open_database(url=None, home=tmp_path / "home") as engine:
        harmolog("run", "cohort.csv", "--answers", "answers.csv", status=3)
        (tmp_path / "cohort.csv").unlink()

        upload = kill_during_an_upload(harmolog, engine)
        assert upload.stat().st_mode & 0o077 == upload.parent.stat().st_mode & 0o077 == 0
        harmolog("runs")
        assert not upload.exists()

        dying = [sys.executable, "-c", DIES_AT_FSYNC]
        export = ["export", "latest", "--format", "questions", "-o", "temporary/questions.csv"]
        assert subprocess.run([*dying, *export], cwd=tmp_path, env=harmolog.environment).returncode == -signal.SIGKILL

    assert holders(tmp_path / "home")
    harmolog("erase", "cohort", "--why", "Consent was withdrawn", "--confirm", "cohort")
    assert holders(tmp_path) == []
    assert harmolog.json("verify")["ok"]
