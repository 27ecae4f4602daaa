import pandas as pd
import pytest

from harmolog.primitives import InputError
from harmolog.server import Client
from tests.server.stories import COHORT

ANSWERS = pd.DataFrame([["column", "id", None, "submitter_id"]], columns=["kind", "column", "value", "target"])


@pytest.fixture
def client(database_url):
    with Client(database_url=database_url, user="grace") as client:
        yield client


def test_frames_and_paths_are_files(client, tmp_path):
    fields = {"answers_file": ANSWERS, "columns": ["id"], "method": "lexical"}
    view = client.perform("run", files=pd.DataFrame({"id": ["0012", "NA", None, "a,b"], "n": range(4)}), **fields)
    cells = [(cell.text, cell.state) for (cell,) in client.perform("list_cells", run=view.run).rows]
    assert cells == [("0012", "filled"), ("", "open"), ("", "empty"), ("a,b", "filled")]
    other = client.perform("run", files=[pd.DataFrame({"id": ["x"]})], **fields)
    assert (view.author, other.datasets[0].version) == ("grace", 1)
    (tmp_path / "cohort.csv").write_text(COHORT)
    view = client.perform("run", files=[tmp_path / "cohort.csv"], **fields)
    assert client.perform("explain", run=view.run, column="id", row=2).sources[0].dataset == "cohort"


def test_mistakes_are_named(client):
    for operation, fields, message in [
        ("explian", {}, "Nearest: 'explain'"),
        ("start_run", {}, "There is no operation"),
        ("explain", {"run": "latest", "colum": "x"}, "Nearest: 'column'"),
        ("explain", {"run": "latest"}, "column: Field required"),
        ("preview", {"file": "absent.csv"}, "absent.csv"),
    ]:
        with pytest.raises(InputError, match=message):
            client.perform(operation, **fields)


def test_the_secret_of_a_server_with_no_accounts_changes_nothing_here(database_url, monkeypatch):
    monkeypatch.setenv("HARMOLOG_TOKEN", "the secret of a server")
    with Client(database_url=database_url, user="grace") as client:
        me = client.perform("show_me")
    assert (me.name, me.known) == ("grace", "self-asserted")
