"""Work that holds its table in memory, beside work that streams it."""

import pytest

from harmolog.primitives.errors import InputError
from harmolog.primitives.tables import limits, write
from harmolog.server.door.files import File

TABLE = "submitter_id,gender\nP-1,female\nP-2,male\nP-3,male\n"


def test_past_the_limit_only_what_holds_the_table_is_refused(curator, monkeypatch, tmp_path):
    view = curator.run(TABLE)
    monkeypatch.setattr(limits, "MAX_HELD_ROWS", 2)
    monkeypatch.setattr(write, "_SHEET_ROWS", 3)
    for format in ("csv", "parquet", "parquet-typed", "datapackage"):
        assert curator.export(view, format)
    (tmp_path / "bundle.zip").write_bytes(curator.export(view, "bundle"))
    bundle = File.at(tmp_path / "bundle.zip")
    assert curator.do("verify_bundle", file=bundle).ok
    assert curator.do("ask", question="How many runs are there?").rows
    for refused in (
        lambda: curator.do("diff", before=view.run, after=view.run),
        lambda: curator.do("sql", query="SELECT count(*) FROM output"),
        lambda: curator.do("explain_bundle", file=bundle, column="gender"),
        lambda: curator.export(view, "cbioportal"),
        lambda: curator.export(view, "xlsx"),
        lambda: curator.run(TABLE, submission=True),
    ):
        with pytest.raises(InputError, match=r"(at most|holds) 2 rows"):
            refused()
