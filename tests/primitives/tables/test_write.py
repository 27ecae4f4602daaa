import csv
import io

import openpyxl
import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from harmolog.primitives.errors import InputError
from harmolog.primitives.tables import write
from harmolog.primitives.tables.read import read_table
from harmolog.primitives.tables.write import FORMATS, write_stream, write_table

CELL = st.just("") | st.text('a1é ,;\t|"\n\r=#', min_size=1, max_size=4).filter(str.strip)
ROWS = st.integers(1, 3).flatmap(lambda width: st.lists(st.tuples(*[CELL] * width), min_size=1, max_size=6))
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(1)", "\t=1", " =1", "{=1}", "<r>x</r>", "http://example.org"]


def table_of(rows):
    return pa.table([pa.array(column, pa.string()) for column in zip(*rows, strict=True)], list("xyz"[: len(rows[0])]))


def written(cells, format, **options):
    sink = io.BytesIO()
    write_stream(cells, sink, format, **options)
    return sink.getvalue()


@settings(derandomize=True, deadline=None, max_examples=200)
@given(ROWS, st.sampled_from(["csv", "tsv", "parquet"]))
@example([("",), (";,",), (";,",)], "csv")
def test_an_output_reads_back_row_for_row_even_where_rows_are_empty(tmp_path_factory, rows, format):
    path = tmp_path_factory.getbasetemp() / f"output.{format}"
    write_table(table_of(rows), path)
    assert read_table(path).cells == table_of(rows)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(ROWS, st.booleans())
def test_coded_columns_give_the_same_bytes_and_any_csv_reader_the_same_cells(rows, for_spreadsheet):
    cells = table_of(rows)
    coded = pa.table([column.dictionary_encode() for column in cells.columns], cells.column_names)
    options = {"for_spreadsheet": for_spreadsheet}
    assert written(coded, "csv", **options) == written(cells, "csv", **options)
    assert list(map(tuple, csv.reader(io.StringIO(written(coded, "csv").decode(), newline=""))))[1:] == rows


@pytest.mark.parametrize("format", FORMATS)
def test_the_bytes_do_not_depend_on_how_the_rows_arrive(monkeypatch, format):
    monkeypatch.setattr(write, "_BATCH_ROWS", 16)
    cells = table_of([(str(n), "a,b" if n == 40 else "c") for n in range(50)])
    parts = [pa.RecordBatchReader.from_batches(cells.schema, cells.to_batches(size)) for size in (1, 7, 16, 33)]
    assert {written(reader, format) for reader in parts} == {written(cells, format)}


def test_a_workbook_holds_text_and_never_a_formula():
    cells = [*FORMULAS, "0012", "1e5"]
    sheet = openpyxl.load_workbook(io.BytesIO(written(pa.table({"=x": cells}), "xlsx"))).active
    assert [(cell.value, cell.data_type) for [cell] in sheet.rows] == [(text, "s") for text in ["=x", *cells]]


def test_csv_for_spreadsheets_defuses_formulas_but_not_numbers():
    data = written(
        pa.table({"@a": [*FORMULAS[:6], "x;=1", "-5", "+1.5e3"], "b": [""] * 9}), "csv", for_spreadsheet=True
    )
    expected = ["'@a", *(f"'{cell}" for cell in FORMULAS[:6]), "x;=1", "-5", "+1.5e3"]
    assert [row[0] for row in csv.reader(io.StringIO(data.decode()))] == expected
    assert b'"x;=1"' in data


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (pa.table({"a": ["x" * 32_768]}), "32,767 characters"),
        (pa.table({"a": ["😀" * 20_000]}), "32,767 characters"),
        (pa.table({"x" * 32_768: ["a"]}), "32,767 characters"),
        (pa.table({"a": pa.repeat("", 1_048_576)}), "1,048,575 rows"),
        (pa.table({str(n): pa.nulls(0, pa.string()) for n in range(16_385)}), "16,384 columns"),
    ],
    ids=["cell", "cell of surrogates", "header", "rows", "columns"],
)
def test_what_a_workbook_cannot_hold_is_refused_and_the_old_file_stays(tmp_path, cells, cause):
    path = tmp_path / "t.xlsx"
    path.write_text("old")
    with pytest.raises(InputError, match=cause):
        write_table(cells, path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


@pytest.mark.parametrize("format", FORMATS)
def test_a_fault_midway_leaves_no_file(tmp_path, format):
    cells = pa.table({"a": ["1"]})

    def batches():
        yield from cells.to_batches()
        raise InputError("line 9 is ragged")

    with pytest.raises(InputError, match="line 9"):
        write_table(pa.RecordBatchReader.from_batches(cells.schema, batches()), tmp_path / f"t.{format}")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("name", "cause"), [("no/t.csv", "Cannot write"), ("t.doc", "End its name with")])
def test_a_path_that_cannot_be_written_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        write_table(pa.table({"a": ["1"]}), tmp_path / name)
