import errno
import os
import subprocess
import sys
from operator import methodcaller

import pytest

from harmolog.primitives.deliver.folder import check_folder, write_folder
from harmolog.primitives.errors import InputError

OLD, NEW = {"case.tsv": b"old", "sample.tsv": b"old"}, {"case.tsv": b"new", "diagnosis.tsv": b"new"}


def write(files, *place):
    write_folder({name: methodcaller("write", content) for name, content in files.items()}, *place)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def folder(tmp_path):
    write(OLD, tmp_path / "out")
    return tmp_path / "out"


def test_a_table_that_is_no_longer_made_goes_and_a_note_stays(folder):
    (folder / "notes.txt").write_bytes(b"mine")
    write(NEW, folder, OLD)
    assert contents(folder) == NEW | {"notes.txt": b"mine"}
    assert list(folder.parent.iterdir()) == [folder]


@pytest.mark.parametrize(("call", "failing"), [("fsync", 2), ("rename", 2), ("rename", 3)])
def test_a_failure_at_any_point_leaves_the_earlier_folder(folder, monkeypatch, call, failing):
    real, calls = getattr(os, call), []

    def fail(*arguments):
        calls.append(arguments)
        if len(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*arguments)

    monkeypatch.setattr(os, call, fail)
    with pytest.raises(InputError, match="No space left"):
        write(NEW, folder, OLD)
    assert contents(folder) == OLD
    assert list(folder.parent.iterdir()) == [folder]


def test_what_a_kill_left_is_private_and_goes_with_the_next_write(folder):
    script = "import os, sys, pathlib; from harmolog.primitives.deliver.folder import write_folder; "
    script += (
        "os.fsync = lambda _: os._exit(0); write_folder({'case.tsv': id, 'sample.tsv': id}, pathlib.Path(sys.argv[1]))"
    )
    subprocess.run([sys.executable, "-c", script, folder], check=True)
    [left] = set(folder.parent.iterdir()) - {folder}
    assert (contents(folder), left.stat().st_mode & 0o077) == (OLD, 0)
    write(NEW, folder, OLD)
    assert list(folder.parent.iterdir()) == [folder]


def test_a_table_of_somebody_elses_is_neither_deleted_nor_handed_in(folder):
    (folder / "mine.tsv").write_bytes(b"mine")
    with pytest.raises(InputError, match=r"holds mine\.tsv"):
        write(NEW, folder, OLD)
    assert contents(folder) == OLD | {"mine.tsv": b"mine"}


def test_a_file_a_source_and_the_working_folder_are_not_replaced(folder, monkeypatch):
    for path, sources in [(folder / "case.tsv", []), (folder / "new.csv", []), (folder, [folder / "case.tsv"])]:
        with pytest.raises(InputError, match="Name a"):
            check_folder(path, sources)
    monkeypatch.chdir(folder)
    with pytest.raises(InputError, match="replaced as a whole"):
        check_folder(folder)
