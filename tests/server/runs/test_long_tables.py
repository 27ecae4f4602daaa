"""A recorded run on tables that stay on disk, and the pieces that its records share."""

import pytest
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from harmolog.lineage.contents import blocks
from harmolog.primitives.tables import parts

SEXES = ["female", "male", "Frau"] * 20
TABLE = "id,sex,bmi\n" + "".join(f"P-{n:03},{sex},{20 + n % 7}\n" for n, sex in enumerate(SEXES))
ANSWERS = "column,id,,submitter_id\ncolumn,sex,,gender\ncolumn,bmi,,bmi\nvalue,sex,Frau,unknown\n"
JOINED = """kind,dataset,column,value,target
join,patients,id,tumors: id,one-to-one
column,patients,id,,submitter_id
column,patients,sex,,gender
column,patients,bmi,,bmi
column,tumors,id,,
column,tumors,grade,,tumor_grade
value,patients,sex,Frau,unknown
"""
VALUES = [("sex", "Frau"), ("tumor_grade", "g2"), ("submitter_id", "p-007"), ("bmi", "21")]


@pytest.fixture(autouse=True)
def _all_is_long(monkeypatch):
    monkeypatch.setattr(parts, "MOST_PART_ROWS", 10)
    monkeypatch.setattr(blocks, "_SHARED_CELLS", 1)
    monkeypatch.setattr(blocks, "_SHARED_BYTES", 1)


def pieces(engine):
    with engine.connect() as connection:
        return connection.scalar(text("SELECT count(*) FROM piece"))


def test_an_answer_stores_only_the_column_that_it_changes(curator, engine):
    first = curator.run(TABLE, ANSWERS)
    before = pieces(engine)
    view = curator.answer(first, "value,sex,Frau,female\n")
    assert 0 < pieces(engine) - before <= 6
    assert curator.output(view)["gender"] == ["female", "male", "female"] * 20
    assert curator.output(view, output=first.output.id)["gender"][-1] == "unknown"
    assert [cell.value for cell in curator.explain(view, "gender", row=60).sources] == ["Frau"]
    assert curator.do("verify").faults == []


def test_an_erasure_takes_every_piece_but_those_that_another_record_needs(curator, engine):
    curator.run({"first": TABLE}, ANSWERS)
    second = curator.run({"second": TABLE}, ANSWERS)
    for statement in ("DELETE FROM piece", "DELETE FROM block_piece", "UPDATE piece SET data = ''"):
        with engine.begin() as connection, pytest.raises(DBAPIError):
            connection.execute(text(statement))
    curator.do("erase", dataset="first", why="Withdrawn.", confirm="first")
    assert curator.output(second)["submitter_id"][-1] == "P-059"
    assert curator.do("verify").faults == []
    curator.do("erase", dataset="second", why="Withdrawn.", confirm="second")
    with engine.connect() as connection:
        owners = "SELECT DISTINCT type FROM piece LEFT JOIN block_piece USING (sha256) LEFT JOIN node ON id = node_id"
        assert connection.scalars(text(owners)).all() == ["standard"]


def test_verify_finds_a_piece_in_the_place_of_another(curator, engine):
    output = curator.run(TABLE, ANSWERS).output.id
    with engine.begin() as connection:
        connection.execute(text("SET LOCAL session_replication_role = replica"))
        own = "node_id = :id AND name = 'submitter_id'"
        other = f"SELECT sha256 FROM block_piece WHERE {own} AND start = 0"
        connection.execute(
            text(f"UPDATE block_piece SET sha256 = ({other}) WHERE {own} AND start = 30"), {"id": output}
        )
    assert curator.do("verify").faults == [f"Record {output} has stored cells that do not match its hash."]


def test_from_a_first_run_to_the_next_delivery_no_long_column_is_loaded_whole(curator, monkeypatch):
    def refuse(table, name):
        raise AttributeError(name) if name.startswith("_") else AssertionError(f"{name} loads a long table")

    monkeypatch.setattr(parts.LongTable, "__getitem__", refuse)
    monkeypatch.setattr(parts.LongTable, "__getattr__", refuse)
    tumors = "id,grade\n" + "".join(f"P-{n:03},Grade {1 + n % 3}\n" for n in range(60))
    view = curator.run({"patients": TABLE, "tumors": tumors})
    view = curator.answer(view, JOINED)
    assert not view.questions
    found = {value: curator.explain(view, column, value=value).cells for column, value in VALUES}
    assert found == {"Frau": 20, "g2": 20, "p-007": 1, "21": 9}
    later = curator.run({"patients": TABLE + "P-060,male,22\n", "tumors": tumors + "P-060,Grade 1\n"})
    assert (later.questions, later.output.rows) == (0, 61)
    assert curator.do("check", run=later.run).ok
    for format in ("csv", "parquet", "spec"):
        assert curator.do("export", run=later.run, format=format).content
    assert curator.do("verify").faults == []
