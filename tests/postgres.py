"""Throwaway databases on an embedded server."""

import itertools
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property

import psycopg

from harmolog.lineage.database.cluster import Cluster
from harmolog.lineage.database.connect import open_database

# A change of the schema writes a row of one of these tables, or removes one.
_SCHEMA = " UNION ALL ".join(
    f"SELECT count(*), max(xmin::text::bigint) FROM {rows}"
    for rows in (
        *(f"pg_{name} WHERE oid >= 16384" for name in ("class", "constraint", "trigger", "proc", "rewrite")),
        "pg_attribute WHERE attrelid >= 16384",
        "pg_namespace WHERE nspname !~ '^pg_'",
        "pg_db_role_setting",
        "harmolog.alembic_version",
    )
)
_TABLES = """
    SELECT format('%I.%I', schemaname, tablename) FROM pg_tables
    WHERE schemaname ~ '^harmolog' AND tablename <> 'alembic_version'
"""


class KeptDatabase:
    """A migrated database with open connections. Emptying one costs far less than making one, and warming it up."""

    def __init__(self, server, home):
        self._resources = ExitStack()
        self.close = self._resources.close
        self.url = self._resources.enter_context(server.migrated_database())
        self.engine = self._resources.enter_context(open_database(url=self.url, home=home, pool_size=20))
        self._owner = self._resources.enter_context(psycopg.connect(self.url, autocommit=True))
        self._owner.execute("SET session_replication_role = replica; SET lock_timeout = '30s'")
        self._schema = self._owner.execute(_SCHEMA).fetchall()
        self._emptying = "; ".join(f"DELETE FROM {table}" for (table,) in self._owner.execute(_TABLES))

    def empty(self):
        """Whether it is as new again, which it is not once its schema has changed or its server has stopped."""
        with suppress(psycopg.Error):
            if self._owner.execute(_SCHEMA).fetchall() == self._schema:
                self._owner.execute(self._emptying)
                return True
        return False


class ScratchServer:
    def __init__(self, url, home):
        self._url = url
        self._home = home
        self._numbers = itertools.count(1)
        self.kept = None

    def execute(self, statement):
        with psycopg.connect(self._url, autocommit=True) as connection:
            connection.execute(statement)

    @contextmanager
    def database(self, options=""):
        name, url = self._create(options)
        try:
            yield url
        finally:
            self.execute(f"DROP DATABASE {name} WITH (FORCE)")

    def migrated_database(self):
        return self.database(f"TEMPLATE {self._template} STRATEGY FILE_COPY")

    def empty_database(self):
        """The same one as last time, where that can be emptied."""
        if self.kept and self.kept.empty():
            return self.kept
        if self.kept:
            self.kept.close()
        self.kept = KeptDatabase(self, self._home)
        return self.kept

    @cached_property
    def _template(self):
        name, url = self._create("")
        with open_database(url=url, home=self._home):
            return name

    def _create(self, options):
        name = f"test_{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name} {options}")
        return name, self._url.replace("/postgres?", f"/{name}?")


@contextmanager
def scratch_server(home):
    with Cluster(home).in_use() as url:
        server = ScratchServer(url, home)
        # Nothing here has to survive a power cut.
        server.execute("ALTER SYSTEM SET fsync = off")
        server.execute("SELECT pg_reload_conf()")
        yield server
        if server.kept:
            server.kept.close()
