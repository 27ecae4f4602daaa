"""Behind a real PgBouncer, in session mode. Skipped where it is not installed."""

import os
import shutil
import socket
import subprocess
from contextlib import suppress

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from harmolog.server.door.door import Door
from harmolog.server.door.files import File
from harmolog.server.settings import Settings
from tests.server.curator import Curator
from tests.server.web_server import working
from tests.waiting import eventually

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
# It refuses to run as root. In a user namespace it is someone else, and can still open root's socket to Postgres.
NOT_ROOT = ["unshare", "--user", "--map-user=65534", "--map-group=65534"] if os.geteuid() == 0 else []
SETTINGS = """
[databases]
pooled = host={host} port={port} dbname={dbname} user={user}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {own_port}
unix_socket_dir =
auth_type = any
pool_mode = session
"""


@pytest.fixture
def pooled_url(database_url, tmp_path):
    if PGBOUNCER is None or subprocess.run([*NOT_ROOT, "true"]).returncode:
        pytest.skip("Needs pgbouncer, and a user other than root to run it as.")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "pgbouncer.ini").write_text(SETTINGS.format(**conninfo_to_dict(database_url), own_port=port))
    url = f"postgresql://harmolog@127.0.0.1:{port}/pooled"

    def answers():
        assert pooler.poll() is None
        with suppress(psycopg.OperationalError), psycopg.connect(url):
            return True

    with subprocess.Popen([*NOT_ROOT, PGBOUNCER, tmp_path / "pgbouncer.ini"]) as pooler:
        try:
            eventually(answers)
            yield url
        finally:
            pooler.kill()


def test_a_job_runs_behind_pgbouncer(pooled_url, tmp_path):
    with Door(Settings(home=tmp_path, user="ada", database_url=pooled_url)) as door, working(door):
        curator = Curator(door)
        job = curator.do("run_in_background", files=[File(name="cohort.csv", text="gender\nM\nF\n")])
        eventually(lambda: curator.do("show_job", job=job.job).status == "done")
        assert curator.output(job) == {"gender": ["male", "female"]}
        assert curator.do("verify").ok
