import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import psycopg
import pytest

from harmolog.lineage.database.account import server_account
from harmolog.lineage.database.binaries import find_binaries
from harmolog.lineage.database.cluster import cluster_status, start_cluster, stop_cluster
from harmolog.lineage.database.connect import create_database_engine, open_database
from harmolog.lineage.database.layout import Layout
from harmolog.lineage.errors import DatabaseUnavailable
from tests.lineage.database.commands import HOLD, ask, command, holder, scalar
from tests.waiting import eventually

COUNT = "SELECT count(*) FROM visits"
VISIT = "INSERT INTO visits VALUES (1)"
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and a parent-death signal")


@pytest.fixture(scope="module")
def first_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("first")
    ask(home, "CREATE TABLE visits (n int)")
    yield home
    shutil.rmtree(home)


@pytest.fixture
def new_home(tmp_path):
    home = tmp_path / "home"
    yield home
    stop_cluster(home)
    shutil.rmtree(home, ignore_errors=True)


@pytest.fixture
def home(first_home, new_home):
    return shutil.copytree(first_home, new_home)


@pytest.fixture
def no_unshare(tmp_path, monkeypatch):
    """A machine that forbids user namespaces, as a container does by default."""
    (tmp_path / "unshare").symlink_to(shutil.which("false"))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)


def stopped(home):
    return not cluster_status(home).running


def test_the_last_user_leaves_no_server_and_no_socket(home):
    with open_database(url=None, home=home) as engine:
        assert ask(home, COUNT) == 0
        assert cluster_status(home).running
    assert stopped(home)
    assert not Layout(home).pid_file.exists()
    assert not Path(engine.url.query["host"]).exists()


def test_the_server_is_durable_and_off_the_network(home):
    with open_database(url=None, home=home) as engine:
        names = ("fsync", "synchronous_commit", "full_page_writes", "listen_addresses")
        assert [scalar(engine, f"SHOW {name}") for name in names] == ["on", "on", "on", ""]


def test_a_failed_statement_leaves_no_cell_in_the_log(home):
    with open_database(url=None, home=home) as engine, pytest.raises(Exception, match="Jane Roe"):
        scalar(engine, "SELECT 'Jane Roe'::int")
    assert "Jane Roe" not in Layout(home).log.read_text()


def test_a_long_home_with_odd_characters_works_and_its_parents_stay_closed(new_home):
    new_home.mkdir(mode=0o700)
    home = new_home / 'it\'s a "home", $HOME 100% é\\' / ("long " * 40) / ("longer" * 40)
    assert ask(home, "SELECT 'Ménière'") == "Ménière"
    assert new_home.stat().st_mode & 0o777 == home.stat().st_mode & 0o777 == 0o700


@as_root
@pytest.mark.usefixtures("no_unshare")
def test_root_works_without_unshare_and_opens_no_parent(new_home):
    new_home.mkdir(mode=0o700)
    assert ask(new_home / "inner", "SELECT 1") == 1
    assert Layout(new_home / "inner").data.stat().st_uid != 0
    assert new_home.stat().st_mode & 0o777 == 0o700


@as_root
def test_a_home_moves_between_machines_with_and_without_unshare(home, request, monkeypatch):
    path = os.environ["PATH"]
    request.getfixturevalue("no_unshare")
    ask(home, VISIT)
    monkeypatch.setenv("PATH", path)
    assert ask(home, COUNT) == 1


@as_root
def test_a_user_other_than_root_needs_no_stand_in(new_home):
    prefix = server_account(find_binaries()).prefix
    if not prefix:
        pytest.skip("user namespaces are forbidden here")
    with holder(new_home, prefix=prefix) as process:
        assert process.communicate() == ("", "")
        assert process.returncode == 0


@as_root
@pytest.mark.parametrize("forbid_unshare", [False, True])
def test_another_user_cannot_connect(home, forbid_unshare, request):
    if forbid_unshare:
        request.getfixturevalue("no_unshare")
    url = start_cluster(home)
    psycopg.connect(url).close()
    attempt = f"import os, psycopg; os.seteuid(65534); psycopg.connect({url!r})"
    refusal = subprocess.run([sys.executable, "-c", attempt], capture_output=True, text=True).stderr
    assert '.s.PGSQL.5432" failed: Permission denied' in refusal


@as_root
def test_root_does_not_take_over_another_users_home(home):
    os.chown(Layout(home).folder, 65534, -1)
    with pytest.raises(DatabaseUnavailable, match="belongs to another user"):
        ask(home, COUNT)


def test_a_second_role_logs_in_on_its_own_connection(home):
    with open_database(url=None, home=home) as engine:
        scalar(engine, "CREATE ROLE reader LOGIN")
        reader = create_database_engine(engine.url.set(username="reader"), pool_size=1)
        assert scalar(reader, "SELECT session_user") == "reader"
        reader.dispose()


def test_commands_that_start_together_share_one_new_cluster(new_home):
    with ExitStack() as stack:
        processes = [stack.enter_context(command(HOLD, new_home)) for _ in range(3)]
        assert [process.stdout.readline() for process in processes] == ["open\n"] * 3
        assert [process.communicate() for process in processes] == [("", "")] * 3
    assert stopped(new_home)


def test_users_that_come_and_go_at_once_lose_nothing(home):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: ask(home, VISIT), range(24)))
    assert stopped(home)
    assert ask(home, COUNT) == 24


def test_the_server_stops_when_its_last_command_is_killed(home):
    with holder(home) as process:
        process.kill()
        eventually(lambda: stopped(home))


def test_the_server_outlives_the_command_that_started_it_and_holds_none_of_its_pipes(home):
    with holder(home) as first, open_database(url=None, home=home) as engine:
        pid = cluster_status(home).pid
        assert first.communicate(timeout=30) == ("", "")
        assert scalar(engine, COUNT) == 0
        assert cluster_status(home).pid == pid
    assert stopped(home)


def test_a_command_with_no_standard_streams_works(home):
    script = HOLD.replace("with open", "import os; os.closerange(0, 3)\nwith open").partition("    print")[0]
    with command(script + "    pass", home) as process:
        assert process.wait() == 0


def test_an_open_engine_survives_a_killed_postgres_with_its_commits(home):
    with open_database(url=None, home=home) as engine:
        scalar(engine, VISIT)
        os.kill(cluster_status(home).pid, signal.SIGKILL)
        eventually(lambda: stopped(home))
        assert scalar(engine, COUNT) == 1
    assert stopped(home)


@on_linux
def test_a_killed_keeper_takes_its_server_along(home):
    with open_database(url=None, home=home) as engine:
        keeper = int(Path(f"/proc/{cluster_status(home).pid}/stat").read_text().split()[3])
        assert b"keeper.py" in Path(f"/proc/{keeper}/cmdline").read_bytes()
        os.kill(keeper, signal.SIGKILL)
        eventually(lambda: stopped(home))
        assert scalar(engine, COUNT) == 0


def test_a_killed_initdb_is_started_afresh(new_home):
    with command(HOLD, new_home, start_new_session=True) as process:
        eventually((Layout(new_home).unfinished_data / "PG_VERSION").exists)
        os.killpg(process.pid, signal.SIGKILL)
    assert cluster_status(new_home).major_version is None
    assert ask(new_home, "SELECT 1") == 1


@pytest.mark.parametrize("text", ["", "rubbish\n", "1\n/data\n1\n5432\n/nowhere\n\n0 0\nready   \n"])
def test_a_stale_pid_file_is_no_obstacle(home, text):
    Layout(home).pid_file.write_text(text)
    assert stopped(home)
    assert ask(home, COUNT) == 0


def test_a_copy_of_a_running_home_is_a_database_of_its_own(home, tmp_path):
    start_cluster(home)
    copy = shutil.copytree(home, tmp_path / "copy")
    ask(copy, VISIT)
    assert stopped(copy)
    assert (ask(home, COUNT), ask(copy, COUNT)) == (0, 1)
    shutil.rmtree(copy)


def test_deleting_a_home_stops_even_a_kept_server(home):
    start_cluster(home)
    sockets = Layout(home).postmaster().sockets
    home.rename(deleted := home.with_name("deleted"))
    shutil.rmtree(deleted, ignore_errors=True)
    eventually(lambda: not sockets.exists())


def test_a_started_server_runs_until_stopped_and_keeps_its_url(home):
    url = start_cluster(home)
    ask(home, VISIT)
    psql = [
        find_binaries(cluster_status(home).major_version) / "psql",
        "-XAtc",
        "SELECT count(*) FROM harmolog.visits",
        url,
    ]
    assert subprocess.check_output(psql, text=True) == "1\n"
    status = cluster_status(home)
    assert (status.running, status.kept, status.url) == (True, True, url)
    assert not stop_cluster(home).running
    assert start_cluster(home) == url


def test_stopping_spares_a_command_that_is_at_work(home):
    start_cluster(home)
    with open_database(url=None, home=home) as engine:
        status = stop_cluster(home)
        assert (status.running, status.kept) == (True, False)
        assert scalar(engine, COUNT) == 0
    assert stopped(home)


def test_asking_about_an_unused_home_creates_nothing(new_home):
    assert cluster_status(new_home) == stop_cluster(new_home)
    assert cluster_status(new_home).major_version is None
    assert not new_home.exists()


def test_settings_meant_for_another_server_are_ignored(home, monkeypatch):
    settings = {"PGPORT": "1", "PGUSER": "x", "PGDATABASE": "x", "PGDATA": "/x", "PGCHANNELBINDING": "require"}
    for name, value in (settings | {"PGHOSTADDR": "not-an-address", "PGOPTIONS": "-c no_such=1"}).items():
        monkeypatch.setenv(name, value)
    assert ask(home, COUNT) == 0


def test_a_cluster_of_another_major_version_names_what_to_install(home):
    (Layout(home).data / "PG_VERSION").write_text("99\n")
    with pytest.raises(DatabaseUnavailable, match=r"made by Postgres 99.*postgresql-99"):
        ask(home, COUNT)


def test_a_damaged_cluster_is_reported_and_left_alone(home):
    (Layout(home).data / "global" / "pg_control").write_bytes(b"damaged")
    with pytest.raises(DatabaseUnavailable, match=r"(?s)stopped while starting.*pg_control"):
        ask(home, COUNT)
    assert (Layout(home).data / "global" / "pg_control").read_bytes() == b"damaged"


def test_a_home_that_is_a_file_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(DatabaseUnavailable, match="HARMOLOG_HOME"):
        ask(tmp_path / "file", COUNT)
