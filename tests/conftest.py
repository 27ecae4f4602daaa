"""Real Postgres for every test that asks for it. Imports are local, so other tests pay nothing."""

import gc
import os

import pytest

KEPT_SETTINGS = {"HARMOLOG_TEST_DATA", "HARMOLOG_CACHE"}


def pytest_configure():
    for name in list(os.environ):
        if name.startswith(("HARMOLOG_", "OPENAI_")) and name not in KEPT_SETTINGS:
            del os.environ[name]
    # As the command does. The tests make many objects and little garbage.
    gc.set_threshold(100_000)


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="session")
def quick_passwords():
    """A hash of full strength takes a fifth of a second. A command's own process still makes those."""
    from argon2 import PasswordHasher
    from argon2.profiles import CHEAPEST

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("harmolog.server.door.accounts.credentials._HASHER", PasswordHasher.from_parameters(CHEAPEST))
        yield


@pytest.fixture(scope="session")
def postgres(tmp_path_factory, quick_passwords):
    """The session's server, on which `with postgres.database() as url` makes an empty database."""
    from tests.postgres import scratch_server

    with scratch_server(tmp_path_factory.mktemp("home")) as server:
        yield server


@pytest.fixture
def database_url(request, postgres):
    """An empty, migrated database, in the form that HARMOLOG_DATABASE_URL takes."""
    if request.node.get_closest_marker("new_database"):
        with postgres.migrated_database() as url:
            yield url
    else:
        yield postgres.empty_database().url


@pytest.fixture
def engine(database_url, tmp_path):
    from harmolog.lineage.database.connect import open_database

    with open_database(url=database_url, home=tmp_path) as engine:
        yield engine


@pytest.fixture
def door(postgres, database_url, tmp_path):
    from harmolog.server.door.door import Door
    from harmolog.server.settings import Settings

    with Door(Settings(home=tmp_path, user="ada", database_url=database_url)) as door:
        if postgres.kept and postgres.kept.url == database_url:
            door._engine = postgres.kept.engine
        yield door


@pytest.fixture
def curator(door):
    from tests.server.curator import Curator

    return Curator(door)


@pytest.fixture
def harmolog(database_url, tmp_path):
    """The command, working in the test's folder and on its database."""
    from tests.server.command_line import CommandLine

    return CommandLine(tmp_path, HARMOLOG_DATABASE_URL=database_url)


@pytest.fixture(scope="session")
def spark():
    from tests.spark import small_spark

    with small_spark() as session:
        yield session
