"""The tables of a long submission are stored, so that a page of one costs the same at any length."""

import pytest
from sqlalchemy import text

from harmolog.lineage.errors import Erased
from tests.server.runs.test_submission import submit


def test_stored_tables_are_read_like_made_ones_and_are_verified_and_erased(curator, monkeypatch):
    def seen():
        pages = [curator.do("list_cells", run=view.run, table=t.name, sources=True).rows for t in view.output.tables]
        rows = curator.do("list_rows", run=view.run, table="sample", offset=1, limit=2).rows
        return pages, rows, curator.explain(view, "gender", row=1).sources

    def change(statement):
        with curator.door.engine.begin() as connection:
            connection.execute(text("SET LOCAL session_replication_role = replica"))
            return connection.execute(text(statement)).rowcount

    with monkeypatch.context() as long:
        long.setattr("harmolog.server.runs.tables.BLOCK_ROWS", 1)
        view = submit(curator)
        long.delattr("harmolog.server.runs.stored.make_tables")
        stored = seen()
    assert stored == seen()
    assert curator.do("verify").ok
    other = "SELECT data FROM block WHERE part = 'table case'"
    assert change(f"UPDATE block SET data = ({other}) WHERE part = 'table demographic'")
    assert "has stored tables that are not what its spec makes" in curator.do("verify").faults[0]
    curator.do("erase", dataset="cohort", why="Consent was withdrawn.", confirm="cohort")
    assert not change("DELETE FROM block WHERE part LIKE 'table %'")
    with pytest.raises(Erased):
        seen()
