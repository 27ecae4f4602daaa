from contextlib import closing

import psycopg
import pytest

from harmolog.lineage.errors import DatabaseUnavailable
from harmolog.lineage.sql.reader import connect_reader


def as_role(url, role):
    return url.replace("//harmolog@", f"//{role}@")


def test_the_reader_is_made_once_for_a_cluster_and_no_database_refers_to_it(postgres):
    for _ in range(2):
        with (
            postgres.migrated_database() as url,
            psycopg.connect(url) as owner,
            closing(connect_reader(owner)) as reader,
        ):
            assert reader.info.user == "harmolog_reader"
            mentions = "SELECT count(*) FROM pg_shdepend WHERE refobjid = 'harmolog_reader'::regrole"
            assert owner.execute(mentions).fetchone() == (0,)


def test_where_roles_cannot_be_created_the_error_says_how_to_set_one_up(postgres, database_url):
    postgres.execute("CREATE ROLE sql_tenant LOGIN; CREATE ROLE sql_given LOGIN")
    with psycopg.connect(as_role(database_url, "sql_tenant")) as owner:
        with pytest.raises(DatabaseUnavailable, match=r"cannot create the role sql_tenant_reader.*HARMOLOG_READER_URL"):
            connect_reader(owner)
        with closing(connect_reader(owner, as_role(database_url, "sql_given"))) as reader:
            assert reader.info.user == "sql_given"


def test_a_reader_with_rights_is_refused(postgres, database_url):
    postgres.execute("CREATE ROLE sql_member LOGIN IN ROLE pg_read_all_data")
    with psycopg.connect(database_url) as owner:
        for role in ("harmolog", "sql_member"):
            with pytest.raises(DatabaseUnavailable, match="has rights of its own"):
                connect_reader(owner, as_role(database_url, role))


def test_on_a_server_that_wants_passwords_the_readers_follows_the_owners(tmp_path):
    from pathlib import Path

    from harmolog.lineage.database.layout import Layout
    from tests.postgres import scratch_server

    with scratch_server(tmp_path) as server, server.database() as url:
        server.execute("CREATE ROLE keeper LOGIN CREATEROLE")
        Path(Layout(tmp_path).data, "pg_hba.conf").write_text("local all harmolog trust\nlocal all all scram-sha-256\n")
        server.execute("SELECT pg_reload_conf(), pg_sleep(0.1)")
        for password in ("first", "second"):
            server.execute(f"ALTER ROLE keeper PASSWORD '{password}'")
            with psycopg.connect(as_role(url, f"keeper:{password}")) as owner, closing(connect_reader(owner)) as reader:
                assert reader.pgconn.used_password
                assert reader.info.password != password
