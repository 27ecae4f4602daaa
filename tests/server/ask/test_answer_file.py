import datetime as dt
import hashlib
import io

import pyarrow.parquet as pq
import pytest

from harmolog.lineage.sql.errors import QueryRefused
from harmolog.server.ask import answer_file

NUMBERS = "(VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9))"
MANY = f"SELECT a.column1 AS n FROM {NUMBERS} a, {NUMBERS} b, {NUMBERS} c, {NUMBERS} d, (VALUES (1), (2), (3)) e"
MIXED = """SELECT * FROM (VALUES (1, 0.10000000000000000001, true, date '2020-02-29', 'a,"b"', ARRAY[1, 2]),
    (NULL, NULL, NULL, NULL, '=1+1', NULL)) AS t(n, x, ok, day, note, n)"""


@pytest.fixture
def export(curator):
    curator.do("add_project", project="default")
    return lambda query, **fields: curator.do("export_sql", query=query, **fields)


def test_a_file_has_the_rows_that_an_answer_cuts_and_is_recorded(curator, export, monkeypatch):
    monkeypatch.setattr(answer_file, "_BATCH_ROWS", 7_000)
    assert curator.do("sql", query=MANY).cut
    csv, parquet = export(MANY), export(MANY, format="parquet")
    assert csv.content.count(b"\n") - 1 == pq.read_table(io.BytesIO(parquet.content)).num_rows == 30_000
    assert csv.notes == ("The file has 30,000 rows.",)
    recorded = curator.do("export_prov", project="default").content.decode()
    assert hashlib.sha256(parquet.content).hexdigest() in recorded
    assert curator.do("verify").ok


def test_text_keeps_every_digit_and_parquet_the_types(export):
    assert export(MIXED, for_spreadsheet=True).content.decode().splitlines() == [
        "n,x,ok,day,note,n (2)",
        '1,0.10000000000000000001,true,2020-02-29,"a,""b""","{1,2}"',
        ",,,,'=1+1,",
    ]
    first, second = pq.read_table(io.BytesIO(export(MIXED, format="parquet").content)).to_pylist()
    assert list(first.values()) == [1, 0.1, True, dt.date(2020, 2, 29), 'a,"b"', "{1,2}"]
    assert list(second.values()) == [None, None, None, None, "=1+1", None]
    assert export("SELECT 1 AS n WHERE false").content == b"n\n"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("DELETE FROM decisions", "can only read"),
        ("SELECT nothing FROM decisions", "columns of decisions"),
        (f"SELECT 1 / (n - 9) FROM ({MANY}) AS many", "division by zero"),
        (MANY, "too many for a download"),
    ],
)
def test_a_refusal_gives_no_part_of_a_file(export, monkeypatch, query, message):
    monkeypatch.setattr(answer_file, "DOWNLOAD_BYTES", 1000)
    with pytest.raises(QueryRefused, match=message):
        export(query)


def test_the_command_writes_the_file_whole_or_not_at_all(harmolog, tmp_path):
    out = tmp_path / "rows.parquet"
    harmolog("sql", MANY, "-o", out)
    assert "division by zero" in harmolog.refusal("sql", f"SELECT 1 / (n - 9) FROM ({MANY}) AS many", "-o", out)
    assert pq.read_table(out).num_rows == 30_000
