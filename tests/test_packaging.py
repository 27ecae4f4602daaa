import os
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = ("primitives", "lineage", "server", "migrations")
USE_THE_DATABASE = """
from importlib.metadata import distribution
from pathlib import Path
from harmolog.lineage.database import connect

assert Path(connect.__file__).is_relative_to(Path.cwd() / "site")
assert callable(distribution("harmolog").entry_points["harmolog"].load())
with connect.open_database(url=None, home=Path("home")) as engine, engine.connect() as connection:
    print(connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar())
"""


def build(source, target, folder):
    command = [sys.executable, "-m", "hatchling", "build", "--target", target, "--directory", folder]
    subprocess.run(command, cwd=source, check=True, capture_output=True)
    [built] = folder.iterdir()
    return built


def package_files(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name for name in archive.namelist() if ".dist-info/" not in name}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build(ROOT, "wheel", tmp_path_factory.mktemp("wheel"))


def test_the_wheel_holds_every_source_and_data_file_under_harmolog(wheel):
    paths = [path.relative_to(ROOT) for folder in FOLDERS for path in (ROOT / folder).rglob("*") if path.is_file()]
    sources = {f"harmolog/{path}" for path in paths if "__pycache__" not in path.parts and path.name[0] != "."}
    assert package_files(wheel) == sources
    assert {"harmolog/migrations/script.py.mako", "harmolog/server/example/cohort.csv"} <= sources


def test_the_sdist_builds_the_same_wheel(wheel, tmp_path):
    with tarfile.open(build(ROOT, "sdist", tmp_path / "sdist")) as archive:
        archive.extractall(tmp_path / "source", filter="data")
    [source] = (tmp_path / "source").iterdir()
    assert package_files(build(source, "wheel", tmp_path / "wheel")) == package_files(wheel)
    assert (source / "examples/cohort.csv").read_bytes() == (ROOT / "examples/cohort.csv").read_bytes()


def test_the_wheel_works_outside_the_checkout(wheel, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    # -S skips the editable install's .pth file, so the dependencies are found and the checkout is not.
    path = os.pathsep.join([str(tmp_path / "site"), sysconfig.get_path("purelib"), sysconfig.get_path("platlib")])
    result = subprocess.run(
        [sys.executable, "-S", "-c", USE_THE_DATABASE],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.strip() == max(path.name[:4] for path in ROOT.glob("migrations/versions/0*.py"))
