"""The SQL views."""

import re

import psycopg
import pytest

from tests.lineage.histories import COLUMNS, TABLE, harmonize, rows
from tests.server.curator import decision
from tests.shared_data import ROOT

VIEWS = {
    "runs",
    "datasets",
    "outputs",
    "decisions",
    "value_mappings",
    "questions",
    "calls",
    "reuse",
    "approvals",
    "erasures",
}
PAGE = (ROOT / "docs/how-to/ask.md").read_text()
VIEW_COLUMNS = """
    SELECT relname AS view, attname AS name, col_description(pg_class.oid, attnum) AS comment,
        obj_description(pg_class.oid) AS view_comment
    FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
    WHERE relnamespace = to_regnamespace('harmolog_views')
"""


@pytest.fixture
def ask(database_url):
    with psycopg.connect(database_url, options="-c search_path=harmolog_views", autocommit=True) as connection:
        yield lambda query: connection.execute(query).fetchall()


def test_every_column_is_commented_documented_and_needs_no_quotes(engine):
    columns = rows(engine, VIEW_COLUMNS)
    reserved = {row["word"] for row in rows(engine, "SELECT word FROM pg_get_keywords() WHERE catcode <> 'U'")}
    assert {column["view"] for column in columns if column["name"] == "project"} == VIEWS
    assert [column for column in columns if not (column["comment"] and column["view_comment"])] == []
    assert not reserved & {column["name"] for column in columns}
    documented = {
        (view, name)
        for view, names in re.findall(r"^\| `(\w+)` \| [^|]+ \| ([^|]+) \|$", PAGE, re.MULTILINE)
        for name in ("project", *names.split(", "))
    }
    assert documented == {(column["view"], column["name"]) for column in columns}


def test_the_views_tell_who_decided_what_and_what_became_of_it(curator, ask):
    first = harmonize(curator.named("grace"))
    second = harmonize(curator, "second", TABLE + "odd,g\n", COLUMNS)
    mild = "source_value = 'mild' ORDER BY dataset"
    assert ask(f"SELECT dataset, target_value, decided_how, rows_affected FROM value_mappings WHERE {mild}") == [
        ("first", "G1", "user", 2),
        ("second", "G1", "precedent", 2),
    ]
    assert ask(f"SELECT dataset, precedent_dataset, precedent_decided_by FROM reuse WHERE {mild}") == [
        ("second", "first", "grace")
    ]
    assert ask("SELECT source_value, status, answered_by FROM questions") == [("odd", "open", None)]
    curator.answer(second, "value,Grading,odd,Unknown\n")
    assert ask("SELECT status, answer, answered_by FROM questions") == [("answered", "Unknown", "ada")]
    assert ask(f"SELECT is_latest, is_stale FROM outputs WHERE run_id = '{second.run}' ORDER BY written_at") == [
        (False, True),
        (True, False),
    ]
    curator.do("retract", decision=decision(first, "value", "Grading", "mild").id, why="A slip.")
    assert ask(f"SELECT * FROM value_mappings WHERE {mild}") == []
    assert (
        ask(f"SELECT standing, retracted_by, retraction_reason FROM decisions WHERE {mild}")
        == [("retracted", "ada", "A slip.")] * 2
    )
    for query in re.findall(r"```sql\n(SELECT.*?)```", PAGE, re.DOTALL):
        assert ask(query), query


def test_the_views_tell_who_approved_reused_and_erased(curator, ask):
    curator.do("add_project", project="default")
    curator.do("set_policy", project="default", second_review=True)
    first, bo = harmonize(curator.named("grace")), curator.named("bo")
    curator.do("approve", decisions=[decision(first, "value", "Grading", "mild").id])
    bo.answer(first, "value,Grading,mild,G2\n")
    bo.do("undo", run=first.run)
    assert ask("SELECT source_value, target, standing, decided_by, approved_by FROM approvals") == [
        ("mild", "G1", "current", "grace", "ada")
    ]
    harmonize(bo, "second", TABLE, COLUMNS)
    assert ask("SELECT reused_by, precedent_decided_by FROM reuse") == [("bo", "grace")]
    bo.do("erase", dataset="first", why="Withdrawn.", confirm="first")
    assert ask("SELECT dataset, dataset_version, erased_by, reason FROM erasures") == [("first", 1, "bo", "Withdrawn.")]
    assert ask("SELECT source_value, approved_by FROM approvals") == [(None, "ada")]


def test_runs_have_the_status_that_the_commands_show(curator, ask):
    harmonize(curator)
    harmonize(curator)
    harmonize(curator, "draft", TABLE + "odd,g\n")
    harmonize(curator, "unfinished", write_output=False)
    curator.answer(harmonize(curator, "stale", reuse=False), "value,Grading,mild,G2\n", write_output=False)
    curator.do("erase", dataset="first", version=1, why="Withdrawn.", confirm="first")
    shown = [(run.run, run.status, run.questions) for run in curator.do("list_runs").runs]
    assert ask("SELECT run_id, status, open_questions FROM runs ORDER BY started_at DESC") == shown
    assert len({status for _, status, _ in shown}) == 5
    versions = (
        "SELECT dataset_version, is_latest, is_erased, row_count FROM datasets WHERE dataset = 'first' ORDER BY 1"
    )
    assert ask(versions) == [(1, False, True, 6), (2, True, False, 6)]


def test_no_view_holds_a_cell_that_is_only_copied(curator, ask):
    harmonize(curator, table=TABLE.replace(",a\n", ",Jane Doe\n"))
    assert [view for view in VIEWS if "Jane" in str(ask(f"SELECT * FROM {view}"))] == []
