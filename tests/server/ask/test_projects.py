"""One project's asker sees nothing of another's."""

import pytest
from sqlalchemy import text

from harmolog.lineage.sql.errors import QueryRefused
from harmolog.server.ask import scope
from harmolog.server.ask.answer import Declined
from harmolog.server.errors import Forbidden, NotFound
from tests.scripted_model import scripted_model
from tests.server.web_server import http_client, served

PASSWORD = "correct horse battery"
VIEWS = ("calls", "datasets", "decisions", "outputs", "questions", "reuse", "runs", "value_mappings", "output")


@pytest.fixture
def hidden(curator):
    """The newest run, in a project where grace has no role. She is a viewer of another."""
    curator.run({"open": "Sex\nfemale\n"}, "column,Sex,,gender\n", project="mine")
    answers = "column,hidden_column,,race\nvalue,hidden_column,hidden value,asian\n"
    view = curator.run({"hidden_set": "hidden_column\nhidden value\n"}, answers, project="hidden_project")
    curator.do("confirm_query", question="hidden riddle", query="SELECT 1 AS hidden", project="hidden_project")
    curator.do("add_user", name="ada", password=PASSWORD, admin=True)
    curator.do("add_user", name="grace", password=PASSWORD)
    curator.do("set_member", project="mine", account="grace", role="viewer")
    return view


def test_no_view_name_or_prompt_tells_of_another_project(curator, hidden, monkeypatch):
    grace = curator.named("grace")
    everything = " UNION ALL ".join(f"SELECT t::text FROM {view} t" for view in VIEWS)
    assert "hidden" not in grace.do("sql", query=everything).model_dump_json()
    assert "hidden value" in str(curator.do("sql", query=everything).rows)
    assert grace.do("ask", question="How many runs are there?").rows == [[1]]
    for request in ({"run": hidden.run}, {"project": "hidden_project"}):
        with pytest.raises(NotFound):
            grace.do("sql", query="SELECT 1", **request)
    for question in ("Who mapped hidden_column?", "hidden riddle"):
        with pytest.raises(Declined, match="'hidden' is neither"):
            grace.do("ask", question=question)
    with scripted_model(monkeypatch, "SELECT 1") as model:
        grace.do("ask", question="A riddle")
    assert "hidden" not in model.sent
    with pytest.raises(Forbidden):
        grace.do("confirm_query", question="A riddle", query="SELECT 1", project="mine")


def test_nor_do_errors_catalogs_or_statistics_with_every_check_of_the_query_gone(curator, hidden, door, monkeypatch):
    with door.engine.begin() as connection:
        connection.execute(text("ANALYZE"))
    monkeypatch.setattr("harmolog.lineage.sql.guard._require_allowed", lambda reader, query: None)
    monkeypatch.setattr("harmolog.lineage.sql.statement.Statement.reads", lambda self, offered: offered)
    grace = curator.named("grace")
    # A filter that ran before that on projects would divide by zero.
    probe = "SELECT count(*) FROM decisions WHERE 1 / (source_column <> 'hidden_column')::integer = 1"
    assert grace.do("sql", query=probe).rows == [[2]]
    for catalog in ("pg_stats", "pg_stats_ext", "pg_class", "pg_attribute", "pg_stat_activity"):
        assert "hidden" not in str(grace.do("sql", query=f"SELECT t::text FROM {catalog} t").rows)
    with pytest.raises(QueryRefused, match="insufficient privilege"):
        grace.do("sql", query="SELECT * FROM harmolog.decision")


def test_a_query_on_several_projects_is_recorded_in_neither(curator, hidden, door):
    found = curator.do("sql", query="SELECT count(*) FROM runs")
    with door.engine.connect() as connection:
        where = text("SELECT name FROM node JOIN project ON project.id = project_id WHERE node.id = :id")
        assert (found.rows, connection.scalar(where, {"id": found.id})) == ([[2]], "system")


def test_rest_gives_rows_says_when_they_are_cut_and_never_stores_them(door, monkeypatch):
    monkeypatch.setattr(scope, "LIMITS", scope.Limits(rows=2))
    with served(door) as address, http_client(address) as client:
        request = {"query": "SELECT 'ro' || 'w', generate_series(1, 3)"}
        found = client.post("/v1/sql", json=request).json()
        client.post("/v1/sql", json=request, headers={"Idempotency-Key": "once"})
        assert client.post("/v1/ask", json={"question": "How many runs?"}).json()["sql"] == "SELECT count(*) FROM runs"
    assert (found["rows"], found["cut"]) == ([["row", 1], ["row", 2]], True)
    assert "Only the first 2 rows" in found["notes"][0]
    with door.engine.connect() as connection:
        assert not connection.scalar(text("""SELECT count(*) FROM payload WHERE body::text LIKE '%"row"%'"""))
