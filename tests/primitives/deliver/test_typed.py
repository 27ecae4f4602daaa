import datetime as dt
import hashlib
import io
import json

import frictionless
import pandas as pd
import pyarrow as pa
import pytest

from harmolog.primitives.deliver.data_package import CSV, DESCRIPTOR, descriptor
from harmolog.primitives.deliver.typed import typed_frame, typed_table, write_typed
from harmolog.primitives.standards.load import load_standard
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.write import write_table
from harmolog.server import Client
from tests.primitives.tables.long import long_table

COLUMNS = {
    "id": (["0012", "13", "NA"], {"type": "integer", "identifier": True, "required": True}),
    "sex": (["2", "", "2"], {"type": "category", "values": ("1", "2"), "labels": {"1": "Male", "2": "Female"}}),
    "age": (["61", "999", ""], {"type": "integer", "unit": "years", "maximum": 120, "values": ("999",)}),
    "nodes": (["+3", "", "9007199254740993"], {"type": "integer", "required": True}),
    "ratio": (["0,5", "2", ""], {"type": "number", "decimal_mark": ",", "minimum": 0.5}),
    "seen": (["2020-02-29", "", "1931-01-02"], {"type": "date"}),
    "born": (["1960-03", "1971-04-05", ""], {"type": "date"}),
    "sent": (["03/04/2021", "", ""], {"type": "date", "time_format": "%d/%m/%Y"}),
    "at": (["2021-03-04T10:00:00Z", "", ""], {"type": "date", "time_format": "%Y-%m-%dT%H:%M:%S[.%f]%z"}),
    "smokes": (["true", "false", ""], {"type": "category", "values": ("true", "false")}),
    "drugs": (["A|B", "", "B"], {"type": "category", "values": ("A", "B"), "many": True}),
    "unfilled": (["", "", ""], {"type": "category", "values": ("x", "y")}),
    "start": (["2021-03-04 10:00:00", "2021-03-05 00:30:00", ""], {"type": "date", "keeps_time": True}),
    "note": ([" a;b", 'say "no"\nagain', "None"], {"type": "text"}),
}
CELLS = pa.table({name: cells for name, (cells, _) in COLUMNS.items()} | {"dataset": ["a", "a", "b"]})
ATTRIBUTES = {name: Attribute(name=name, **fields) for name, (_, fields) in COLUMNS.items()}


@pytest.fixture(params=["whole", "row by row"])
def cells(request):
    return CELLS if request.param == "whole" else long_table(CELLS, rows=1)


def test_each_column_gets_its_type_and_no_cell_is_lost(cells):
    batches, notes = typed_table(cells, ATTRIBUTES)
    table = batches.read_all()
    assert table.to_pydict() == {
        "id": ["0012", "13", "NA"],
        "sex": ["2", None, "2"],
        "age": [61, None, None],
        "age_missing": [None, "999", None],
        "nodes": [3, None, 9007199254740993],
        "ratio": [0.5, 2.0, None],
        "seen": [dt.date(2020, 2, 29), None, dt.date(1931, 1, 2)],
        "born": ["1960-03", "1971-04-05", None],
        "sent": [dt.date(2021, 4, 3), None, None],
        "at": [dt.datetime(2021, 3, 4, 10, tzinfo=dt.UTC), None, None],
        "smokes": [True, False, None],
        "drugs": [["A", "B"], None, ["B"]],
        "unfilled": [None] * 3,
        "start": [dt.datetime.fromisoformat("2021-03-04 10:00"), dt.datetime.fromisoformat("2021-03-05 00:30"), None],
        "note": [" a;b", 'say "no"\nagain', "None"],
        "dataset": ["a", "a", "b"],
    }
    assert [("age_missing" in note, "born stays text" in note) for note in notes] == [(True, False), (False, True)]
    assert table.schema.field("sex").metadata == {b"labels": b"1=Male; 2=Female"}


def test_pandas_reads_categories_and_nullable_numbers(cells):
    write_typed(typed_table(cells, ATTRIBUTES)[0], file := io.BytesIO())
    for frame in (typed_frame(typed_table(cells, ATTRIBUTES)[0].read_all()), pd.read_parquet(file)):
        assert list(map(str, frame.dtypes[["age", "ratio", "smokes"]])) == ["Int64", "Float64", "boolean"]
        assert (list(frame.sex.cat.categories), frame.nodes[2]) == (["1", "2"], 9007199254740993)


@pytest.mark.parametrize("rows", [3, 0])
def test_a_data_package_is_valid_by_frictionless(tmp_path, rows):
    cells = long_table(CELLS, rows=1) if rows else CELLS[:0]
    write_table(cells, tmp_path / CSV)
    csv = (tmp_path / CSV).read_bytes()
    about = descriptor(cells, ATTRIBUTES, "output-1", "A trial.", len(csv), hashlib.sha256(csv).hexdigest())
    (tmp_path / DESCRIPTOR).write_bytes(about)
    assert frictionless.validate(tmp_path / "datapackage.json").flatten(["type", "message"]) == []
    assert typed_table(cells, ATTRIBUTES)[0].read_all().num_rows == rows
    if rows:
        schema = json.loads((tmp_path / "datapackage.json").read_text())["resources"][0]["schema"]
        types = [field["type"] for field in schema["fields"]]
        assert types[2:10] == ["integer", "integer", "number", "date", "string", "date", "datetime", "boolean"]
        assert schema["primaryKey"] == ["id"]
        read = frictionless.Package(tmp_path / "datapackage.json").resources[0].read_rows()
        assert [(row["age"], row["note"]) for row in read[:2]] == [(61, " a;b"), (None, 'say "no"\nagain')]
        again = load_standard(tmp_path)
        assert (again.attribute("sex").labels, again.attribute("age").unit) == (ATTRIBUTES["sex"].labels, "years")


def test_the_client_gives_a_typed_frame(curator, database_url):
    answers = "column,id,,submitter_id\ncolumn,sex,,gender\ncolumn,age,,age_at_index\nunit,age,,years\n"
    view = curator.run("id,sex,age\n007,Female,61\n008,x7,\n", answers, method="lexical")
    with Client(database_url=database_url, user="ada") as client:
        frame = client.output(view.run)
    assert frame.submitter_id.tolist() == ["007", "008"]
    assert (frame.age_at_index.tolist(), frame.gender.isna().tolist()) == ([61, pd.NA], [False, True])
    assert {"male", "female"} < set(frame.gender.cat.categories)
    assert frame.attrs == {
        "units": {"age_at_index": "years"},
        "notes": ["The output is a draft: 1 cell empty for want of an answer. Questions are open on 'gender'."],
    }
