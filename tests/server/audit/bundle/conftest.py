import pytest

from harmolog.server.door.door import Door
from harmolog.server.settings import Settings
from tests.server.audit.bundle.bundles import Auditor
from tests.server.curator import Curator

SOURCE = "id,grade\nP-001,FIGO grade 1\nP-002,G2\nP-003,FIGO grade 1\n"


@pytest.fixture
def auditor(tmp_path):
    auditor = Auditor(tmp_path)
    yield auditor
    assert not auditor.home.exists()


@pytest.fixture(scope="session")
def small(postgres, tmp_path_factory):
    """A signed-off bundle with its source in it."""
    home = tmp_path_factory.mktemp("signer")
    with postgres.migrated_database() as url, Door(Settings(home, "ada", url)) as door:
        ada = Curator(door)
        view = ada.run(SOURCE, "column,id,,submitter_id\ncolumn,grade,,tumor_grade\n", method="lexical")
        ada.do("sign_off", run=view.run, statement="Checked against the slides")
        return ada.export(view, "bundle", with_sources=True)
