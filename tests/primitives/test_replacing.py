import os
import stat
import subprocess
import sys

import pytest

from harmolog.primitives.replacing import replacing

WRITER = """
import os, pathlib, sys
from harmolog.primitives.replacing import replacing
if sys.argv[2] == "named":
    vars(os).pop("O_TMPFILE", None)
with replacing(pathlib.Path(sys.argv[1])) as file:
    file.write(b"a cell")
    file.flush()
    print(flush=True)
    input()
"""


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def write(path, **options):
    with replacing(path, **options) as file:
        file.write(b"whole")
    return path


def half_written(path, how):
    writer = subprocess.Popen([sys.executable, "-c", WRITER, path, how], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert writer.stdout.readline()
    return writer


@pytest.mark.parametrize("named", [False, True])
def test_a_file_gets_the_usual_mode_or_keeps_its_own(tmp_path, monkeypatch, named):
    if named:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    (usual := tmp_path / "usual").touch()
    (old := tmp_path / "old").touch(mode=0o640)
    written = write(tmp_path / "new"), write(old), write(tmp_path / "private", private=True)
    assert [mode_of(path) for path in written] == [mode_of(usual), mode_of(usual) & 0o640, 0o600]
    assert {path.read_bytes() for path in written} == {b"whole"}
    assert len(list(tmp_path.iterdir())) == 4


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has files with no name.")
def test_a_kill_leaves_nothing(tmp_path):
    with half_written(tmp_path / "out.csv", "unnamed") as writer:
        writer.kill()
    assert list(tmp_path.iterdir()) == []


def test_a_partial_file_with_a_name_is_private_and_swept_once_its_writer_is_dead(tmp_path):
    with half_written(tmp_path / "out.csv", "named") as writer:
        (partial,) = tmp_path.iterdir()
        write(tmp_path / "other.csv")
        assert (partial.read_bytes(), mode_of(partial)) == (b"a cell", 0o600)
        writer.kill()
    write(tmp_path / "other.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["other.csv"]
