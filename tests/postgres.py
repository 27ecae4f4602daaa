"""Throwaway databases on an embedded server."""

import itertools
from contextlib import contextmanager
from functools import cached_property

import psycopg

from harmolog.lineage.database.cluster import Cluster
from harmolog.lineage.database.connect import open_database


class ScratchServer:
    def __init__(self, url, home):
        self._url = url
        self._home = home
        self._numbers = itertools.count(1)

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
