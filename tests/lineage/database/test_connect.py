import socket
import traceback
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from harmolog.lineage.database.connect import open_database
from harmolog.lineage.database.revisions import known_revisions
from harmolog.lineage.errors import DatabaseUnavailable
from tests.lineage.database.commands import command, scalar

REVISION = "SELECT version_num FROM alembic_version"


def ask(url, statement):
    with open_database(url=url, home=None) as engine:
        return scalar(engine, statement)


def refusal(url):
    """All that a traceback would show of the errors, with their causes."""
    with pytest.raises(DatabaseUnavailable) as caught:
        ask(url, "SELECT 1")
    return "".join(traceback.format_exception(caught.value, limit=0))


def test_every_form_of_address_opens_the_same_database(database_url):
    rest = database_url.removeprefix("postgresql")
    forms = [f"postgres{rest}", f" postgresql+psycopg{rest}\n", make_conninfo(**conninfo_to_dict(database_url))]
    assert {ask(form, "SELECT current_database()") for form in forms} == {conninfo_to_dict(database_url)["dbname"]}


def test_connections_keep_their_schema_and_time_zone_after_a_rollback(database_url, monkeypatch):
    monkeypatch.setenv("PGTZ", "Asia/Tokyo")
    with open_database(url=database_url, home=None) as engine:
        engine.dispose()
        with engine.connect() as connection:
            connection.exec_driver_sql("SELECT 1")
            connection.rollback()
        assert (scalar(engine, "SHOW search_path"), scalar(engine, "SHOW timezone")) == ("harmolog", "UTC")


def test_a_dropped_connection_is_replaced(engine, postgres):
    postgres.execute(f"SELECT pg_terminate_backend({scalar(engine, 'SELECT pg_backend_pid()')}, 10000)")
    assert scalar(engine, "SELECT 1") == 1


def test_openers_that_start_together_migrate_once_and_only_in_their_schema(postgres):
    with postgres.database() as url, ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, [url] * 4, [REVISION] * 4)) == known_revisions()[-1:] * 4
        assert ask(url, "SELECT count(*) FROM pg_class WHERE relnamespace = 'public'::regnamespace") == 0


def test_a_current_database_opens_without_alembic(database_url):
    script = """
import sys
from harmolog.lineage.database.connect import open_database
with open_database(url=sys.argv[1], home=None):
    print("alembic" in sys.modules)
"""
    with command(script, database_url) as process:
        assert process.communicate() == ("False\n", "")


def test_an_older_program_refuses_a_newer_database(database_url):
    ask(database_url, "UPDATE alembic_version SET version_num = '9999'")
    assert "a newer Harmolog has upgraded it to revision 9999" in refusal(database_url)


def test_a_database_that_is_not_utf8_is_refused(postgres):
    with postgres.database("ENCODING 'SQL_ASCII' TEMPLATE template0") as url:
        assert "its encoding is SQL_ASCII" in refusal(url)


def test_a_role_needs_only_schemas_of_its_own(postgres):
    postgres.execute("CREATE ROLE modest LOGIN")
    with postgres.database() as url:
        modest = url.replace("harmolog@", "modest@")
        assert "permission denied for database" in refusal(modest)
        with psycopg.connect(url) as connection:
            for schema in ("harmolog", "harmolog_views", "harmolog_jobs"):
                connection.execute(f"CREATE SCHEMA {schema} AUTHORIZATION modest")
        assert ask(modest, REVISION) == known_revisions()[-1]


def test_a_read_only_database_is_refused(database_url):
    assert "it is read-only" in refusal(make_conninfo(database_url, options="-c default_transaction_read_only=on"))


@pytest.mark.parametrize("port", [None, 5432])
def test_the_first_of_several_hosts_that_answers_is_used(database_url, tmp_path, port):
    given = conninfo_to_dict(database_url)
    assert ask(make_conninfo(**given | {"host": f"{tmp_path},{given['host']}", "port": port}), "SELECT 1") == 1


def test_a_missing_database_is_named(database_url):
    assert 'database "missing" does not exist' in refusal(make_conninfo(database_url, dbname="missing"))


@pytest.mark.parametrize(("listens", "cause"), [(False, "Connection refused"), (True, "timeout")])
def test_an_unreachable_server_is_named_without_the_password(listens, cause):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if listens:
            server.listen()
        host = f"127.0.0.1:{server.getsockname()[1]}"
        message = refusal(f"postgres://ann:s3cret@{host}/trial?connect_timeout=2")
    assert f'"trial" at {host}' in message
    assert cause in message
    assert "s3cret" not in message
