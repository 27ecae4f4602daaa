import stat
import subprocess
import sys
import tempfile

import pytest

from harmolog.primitives.scratch import scratch_file, sweep_scratch

HOLDER = """
from harmolog.primitives.scratch import scratch_file
with scratch_file("cohort.csv") as path:
    path.write_text("a cell")
    print(path, flush=True)
    input()
"""


@pytest.fixture(autouse=True)
def _own_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", None)


def test_a_scratch_file_is_private_and_goes_with_its_block(tmp_path):
    with scratch_file("cohort.csv") as path:
        assert [stat.S_IMODE(each.stat().st_mode) for each in (path, path.parent)] == [0o600, 0o700]
    assert list(tmp_path.iterdir()) == []


def test_a_sweep_takes_the_files_of_a_killed_process_and_nothing_else(tmp_path):
    (tmp_path / "harmolog-notes").mkdir()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", HOLDER], **pipes) as holder, scratch_file("own.csv") as own:
        held = tmp_path / holder.stdout.readline().strip()
        sweep_scratch()
        assert held.read_text() == "a cell"
        holder.kill()
        holder.wait()
        sweep_scratch()
        assert (held.parent.exists(), own.exists()) == (False, True)
    assert [path.name for path in tmp_path.iterdir()] == ["harmolog-notes"]
