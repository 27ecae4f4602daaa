"""Postgres alone, with no parser in front of it."""

import threading
import time
from contextlib import closing

import psycopg
import pytest

from harmolog.lineage.sql import guard
from harmolog.lineage.sql.errors import QueryRefused
from harmolog.lineage.sql.guard import Limits, run_guarded
from harmolog.lineage.sql.reader import connect_reader
from harmolog.lineage.sql.tables import Column, Table
from tests.lineage.sql.refused import REFUSED

CELLS = Table("decisions", (Column("reason", "text"),), lambda names: [b"one\nSECRET-CELL\n"])


@pytest.fixture(scope="module")
def owner(postgres):
    with postgres.migrated_database() as url, psycopg.connect(url, autocommit=True) as connection:
        yield connection


@pytest.fixture
def run(owner):
    def run(query, tables=(CELLS,), **limits):
        with closing(connect_reader(owner)) as reader:
            return run_guarded(reader, query, tables, Limits(**limits))

    return run


@pytest.fixture
def unchecked(monkeypatch):
    """Leaves only the login's lack of rights, the cursor and the limits."""
    monkeypatch.setattr(guard, "_require_allowed", lambda reader, query: None)


@pytest.mark.parametrize("query", REFUSED)
def test_postgres_refuses_without_the_parser(run, owner, query):
    with pytest.raises(QueryRefused) as refusal:
        run(query)
    assert refusal.value.code != "57014"
    assert owner.execute("SELECT count(*) FROM pg_class WHERE relname = 'made'").fetchone() == (0,)


@pytest.mark.usefixtures("unchecked")
@pytest.mark.parametrize(
    "query",
    [
        "SELECT 1; COMMIT; CREATE TABLE made (a int)",
        "WITH gone AS (DELETE FROM decisions RETURNING 1) SELECT * FROM gone",
        "SELECT * FROM harmolog.payload",
        "SELECT * FROM harmolog_views.decisions",
        "SELECT pg_read_file('PG_VERSION')",
        "SELECT * FROM pg_statistic",
        "SELECT set_config('role', 'harmolog', true)",
        "SELECT set_config('transaction_read_only', 'off', true)",
        "SELECT set_config('statement_timeout', '0', true), pg_sleep(5)",
    ],
)
def test_the_login_holds_even_with_no_check_of_the_statement(run, query):
    with pytest.raises(QueryRefused):
        run(query, seconds=0.3)


@pytest.mark.usefixtures("unchecked")
def test_one_query_sees_nothing_of_another_that_runs_beside_it(run, owner):
    other = Table("secret_table", (Column("secret_column", "text"),), CELLS.csv)
    query = "SELECT pg_advisory_xact_lock(1), 'SECRET-TEXT' FROM secret_table"
    owner.execute("SELECT pg_advisory_lock(1)")
    thread = threading.Thread(target=run, args=(query, [other]))
    thread.start()
    try:
        while not owner.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchall():
            assert thread.is_alive()
            time.sleep(0.01)
        seen = run(
            "SELECT query FROM pg_stat_activity UNION SELECT relname FROM pg_class "
            "UNION SELECT attname FROM pg_attribute UNION SELECT most_common_vals::text FROM pg_stats"
        )
    finally:
        owner.execute("SELECT pg_advisory_unlock(1)")
        thread.join()
    assert "secret" not in str(seen.rows).lower()
    assert ["FETCH 10001 FROM answer"] in seen.rows
    assert max(len(text.strip()) for (text,) in seen.rows if text and text.startswith("FETCH")) < 30


@pytest.mark.usefixtures("unchecked")
def test_the_statement_that_holds_the_query_shows_other_sessions_none_of_it(owner):
    with closing(connect_reader(owner)) as reader:
        guard._execute_unseen(reader, "DECLARE answer CURSOR FOR", "SELECT 'SECRET-TEXT'")
        shown = owner.execute("SELECT query FROM pg_stat_activity WHERE pid = %s", [reader.info.backend_pid])
        assert shown.fetchone()[0].strip() == "DECLARE answer CURSOR FOR"


def test_an_endless_query_is_stopped(run):
    with pytest.raises(QueryRefused, match=r"stopped after 0\.2 seconds"):
        run("WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n", seconds=0.2)


def test_rows_beyond_the_limits_are_cut_and_said_to_be(run):
    assert run("SELECT generate_series(1, 1000000000) LIMIT ALL", rows=3) == guard.Rows(
        ["generate_series"], [[1], [2], [3]], cut=True
    )
    assert not run("SELECT generate_series(1, 3)", rows=3).cut
    assert run("SELECT 'abcde' FROM generate_series(1, 9)", characters=12).rows == [["abcde"]] * 2


def test_an_error_gives_its_code_and_position_and_quotes_no_cell(run):
    with pytest.raises(QueryRefused) as misspelt:
        run("SELECT raeson FROM decisions")
    with pytest.raises(QueryRefused) as failed:
        run("SELECT reason::integer FROM decisions WHERE reason <> 'one'")
    assert (misspelt.value.code, misspelt.value.position) == ("42703", 8)
    assert failed.value.code == "22P02"
    assert "SECRET" not in str(failed.value)


def test_values_come_back_as_json_holds_them(run):
    found = run("SELECT 2.50, 3.0, 'NaN'::float, date '2020-03-04', ARRAY[1.5], '{\"a\": 1}'::jsonb, '50%', NULL")
    assert found.rows == [[2.5, 3, "nan", "2020-03-04", [1.5], {"a": 1}, "50%", None]]
    assert run("SELECT reason, reason FROM decisions WHERE false").columns == ["reason", "reason"]


def test_no_table_is_left_when_the_query_ends(owner):
    with closing(connect_reader(owner)) as reader:
        run_guarded(reader, "SELECT * FROM decisions", [CELLS], Limits())
        assert reader.execute("SELECT count(*) FROM pg_class WHERE relpersistence = 't'").fetchone() == (0,)
