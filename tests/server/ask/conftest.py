import pytest

from benchmarks.asking.history import make_history
from harmolog.server.door.door import Door
from harmolog.server.settings import Settings
from tests.server.curator import Curator


@pytest.fixture(scope="module")
def auditor(postgres, tmp_path_factory):
    """On a history that the tests share, and only ask about."""
    home = tmp_path_factory.mktemp("auditor")
    with postgres.migrated_database() as url, Door(Settings(home=home, user="alice", database_url=url)) as door:
        make_history(Curator(door), "trial-0", 0)
        yield Curator(door, "alice")
