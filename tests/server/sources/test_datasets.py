import pytest

from harmolog.lineage.queries.datasets import list_datasets
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.read import read_table
from harmolog.server.recent import Recent
from harmolog.server.sources import datasets
from tests.primitives.tables.saving import saved


def test_r15_a_header_with_no_rows_makes_no_run(curator):
    with pytest.raises(InputError, match="has a header and no rows"):
        curator.run("race\n")
    assert curator.run("race\nwhite\n").output.rows == 1


def test_groups_and_doubts_are_stored_with_the_dataset(curator, tmp_path, monkeypatch):
    path = saved(tmp_path, ";Blood;\nid;platelets;hb\nP1;250.000;13,5\nP2;310.000;9,8\n")
    curator.run(path)
    monkeypatch.setattr(datasets, "_recent", Recent(1))
    with curator.door.engine.connect() as connection:
        (dataset,) = list_datasets(connection, curator.do("list_projects").projects[0].id)
        stored = datasets.load_table(connection, dataset)
    assert (stored.groups["hb"], stored.doubts[0].column) == ("Blood", "platelets")
    assert stored == read_table(path)
