import datetime as dt
import random
import re
import zipfile
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from harmolog.primitives.errors import InputError
from harmolog.primitives.tables import limits
from harmolog.primitives.tables.read import read_table
from harmolog.primitives.tables.table import Reading
from tests.primitives.tables.saving import (
    COHORT,
    FORMATS,
    WRITERS,
    as_text,
    as_version_1,
    cohort_as,
    reread,
    rows_of,
    saved,
    zipped,
)


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_gives_the_same_cells(tmp_path, format):
    assert rows_of(read_table(cohort_as(format, tmp_path))) == as_text(COHORT)


@pytest.mark.parametrize("format", WRITERS)
def test_seeded_text_reads_back_from_every_format(tmp_path, format):
    draw = random.Random(format)
    pieces = ["0", "12", ".", "NA", "é", "漢", ",", ";", '"', "'", " x", "<b>", "&", "#", "-", "1e3", "TRUE", "😀"]
    cells = [["".join(draw.choices(pieces, k=draw.randrange(4))) for _ in range(3)] for _ in range(300)]
    rows = [["id", "a", "b", "c"], *([f"P{number}", *row] for number, row in enumerate(cells))]
    WRITERS[format](rows, tmp_path / f"t.{format}")
    assert rows_of(read_table(tmp_path / f"t.{format}")) == rows


@pytest.mark.parametrize("format", [format for format in FORMATS if format != "csv"])
def test_a_file_that_is_cut_short_is_refused(tmp_path, format):
    data = cohort_as(format, tmp_path).read_bytes()
    with pytest.raises(InputError, match="damaged"):
        read_table(saved(tmp_path, data[: len(data) * 3 // 5], f"cut.{format}"))


@pytest.mark.parametrize("format", FORMATS)
def test_flipped_bytes_give_a_table_or_a_refusal_that_names_the_file(tmp_path, format):
    draw, data = random.Random(format), cohort_as(format, tmp_path).read_bytes()
    for _ in range(40 if format.startswith(("csv", "zip", "parquet")) else 1):
        damaged = bytearray(data)
        for place in draw.sample(range(len(data)), 3):
            damaged[place] = draw.randrange(256)
        try:
            read_table(saved(tmp_path, bytes(damaged), f"flipped.{format}")).cells.validate(full=True)
        except InputError as error:
            message = str(error)
        else:
            continue
        assert "flipped" in message


def test_a_workbook_gives_dates_times_errors_and_the_zeros_that_it_shows(tmp_path):
    cells = {
        "0012": (12, "0000"),
        "12345": (12345, "0000"),
        "P-007": (7, '"P"\\-000'),
        "012-34": (1234, "000\\-00"),
        "1.5": (1.5, "0000"),
        "0.3": (0.1 + 0.2, "0.00"),
        "0.5": (0.5, "0%"),
        "2020-03-04": (dt.datetime.fromisoformat("2020-03-04"), "d/m/yy"),
        "2020-03-04T13:05:00": (dt.datetime.fromisoformat("2020-03-04T13:05"), "d/m/yy h:mm"),
        "13:05:00": (dt.time(13, 5), "h:mm"),
        "TRUE": (True, "General"),
        "#N/A": ("#N/A", "General"),
    }
    workbook = openpyxl.Workbook()
    workbook.active.append(["x"])
    for row, (value, shown_as) in enumerate(cells.values(), 2):
        workbook.active.cell(row, 1, value).number_format = shown_as
    workbook.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx")
    assert table.cells["x"].to_pylist() == list(cells)
    assert any("percentage" in note for note in table.notes)


def test_the_first_sheet_is_read_with_a_note_unless_another_is_chosen(tmp_path):
    workbook, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    workbook.active.append(["about"])
    sheet = workbook.create_sheet("Patients")
    for row in (["Cohort 2"], [], [None, "id", "age"], [None, "P1", 64], [], [None, "P2", 58]):
        sheet.append(row)
    workbook.save(path)
    assert "Not read: 'Patients'" in read_table(path).notes[0]
    chosen = read_table(path, Reading(sheet="patients"))
    assert rows_of(chosen) == [["id", "age"], ["P1", "64"], ["P2", "58"]]
    assert reread(path, chosen.reading).cells == chosen.cells


def test_in_another_export_the_columns_lead_to_the_sheet(tmp_path):
    earlier = read_table(saved(tmp_path, "id,age\nP1,64\n")).reading
    workbook, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    workbook.active.append(["about"])
    workbook.create_sheet("2024").append(["ID", "Age"])
    workbook.save(path)
    assert reread(path, earlier).reading.sheet == "2024"
    workbook.create_sheet("2025").append(["id", "age"])
    workbook.save(path)
    with pytest.raises(InputError, match="ambiguous: sheets '2024' and '2025'"):
        reread(path, earlier)


def test_a_formula_with_no_result_is_not_an_empty_cell(tmp_path):
    WRITERS["xlsx"]([["a", "b"], [1, "=A2*2"]], tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="cell B2: the formula has no saved result"):
        read_table(tmp_path / "t.xlsx")


def test_spss_labels_replace_codes_and_declared_missing_values_stay_apart(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"sex": [1, 2, 9, 7, None]}),
        str(tmp_path / "t.sav"),
        column_labels=["Sex at birth"],
        variable_value_labels={"sex": {1: "Male", 2: "Female", 9: "Refused"}},
        missing_ranges={"sex": [9]},
    )
    table = read_table(tmp_path / "t.sav")
    assert table.cells["sex"].to_pylist() == ["Male", "Female", "Refused", "7", ""]
    assert table.descriptions == {"sex": "Sex at birth"}
    assert read_table(tmp_path / "t.sav", Reading(keep_codes=True)).cells["sex"].to_pylist()[:3] == ["1", "2", "9"]


def test_an_spss_portable_file_is_read(tmp_path):
    pyreadstat.write_por(pd.DataFrame({"ID": ["007"], "AGE": [58.5]}), str(tmp_path / "t.por"))
    assert rows_of(read_table(tmp_path / "t.por")) == [["ID", "AGE"], ["007", "58.5"]]


def test_parquet_types_become_plain_text(tmp_path):
    columns = {
        "0.1": pa.array([0.1, None], pa.float32()),
        "71": pa.array([71.0, float("nan")]),
        "1.50": pa.array([Decimal("1.50"), None]),
        "true": pa.array([True, None]),
        "2020-03-04": pa.array([dt.datetime.fromisoformat("2020-03-04"), None], pa.timestamp("ns")),
        "a": pa.array(["a", None]).dictionary_encode(),
        "[1, 2]": pa.array([[1, 2], None]),
    }
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    assert rows_of(read_table(tmp_path / "t.parquet"))[1:] == [list(columns), [""] * len(columns)]


def test_an_archive_of_several_tables_needs_a_choice(tmp_path):
    path = saved(tmp_path, zipped({"a.csv": "x\n1\n", "b.csv": "y\n2\n"}), "t.zip")
    with pytest.raises(InputError, match=r"'a.csv', 'b.csv'.*`member`"):
        read_table(path)
    assert rows_of(read_table(path, Reading(member="b.csv"))) == [["y"], ["2"]]


@pytest.mark.parametrize("format", ["csv", "csv.gz", "csv.bz2", "csv.xz", "zip", "parquet", "xlsx"])
def test_what_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch, format):
    WRITERS[format]([["a", "b"], *[["x" * 1000, "y"]] * 200], tmp_path / f"t.{format}")
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    with pytest.raises(InputError, match="more than the limit"):
        read_table(tmp_path / f"t.{format}")


@pytest.mark.parametrize("format", ["parquet", "xlsx"])
def test_what_is_unpacked_at_once_has_a_lower_limit(tmp_path, monkeypatch, format):
    monkeypatch.setattr(limits, "MAX_UNSTREAMED_BYTES", 100_000)
    for each in ("csv", format):
        WRITERS[each]([["a", "b"], *[["x" * 1000, "y"]] * 200], tmp_path / f"t.{each}")
    assert read_table(tmp_path / "t.csv").cells.num_rows == 200
    with pytest.raises(InputError, match="more than the limit"):
        read_table(tmp_path / f"t.{format}")


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_too_long_a_cell_and_too_many_cells_are_refused(tmp_path, monkeypatch, format):
    path = tmp_path / f"t.{format}"
    WRITERS[format]([["a", "b"], ["1", "x" * limits.MAX_CELL_BYTES], ["2", "x" * (limits.MAX_CELL_BYTES + 1)]], path)
    with pytest.raises(InputError, match="data row 2, column 'b': the cell is longer than the limit"):
        read_table(path)
    monkeypatch.setattr(limits, "MAX_CELLS", 7)
    with pytest.raises(InputError, match="limit of 7 cells"):
        read_table(cohort_as(format, tmp_path))


def test_a_stray_cell_far_from_the_table_is_refused_before_the_sheet_is_built(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"], workbook.active["XFD1048576"] = "id", "x"
    workbook.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="limit"):
        read_table(tmp_path / "t.xlsx")


def test_r9_a_declared_missing_value_with_no_label_is_no_number(tmp_path):
    ages, path = pd.DataFrame({"age": [61, 99, -8, None], "score": [61, 99, -8, None]}), tmp_path / "t.sav"
    pyreadstat.write_sav(ages, str(path), missing_ranges={"age": [99, {"lo": -9, "hi": -1}]})
    assert read_table(path).cells.to_pydict() == {
        "age": ["61", "Missing (99)", "Missing (-8)", ""],
        "score": ["61", "99", "-8", ""],
    }
    recorded = read_table(path).reading.model_copy(update={"version": None, "labels": {}})
    assert reread(path, recorded).cells["age"].to_pylist() == ["61", "99", "-8", ""]


def test_r9_the_special_missing_values_of_sas_stay_apart(tmp_path):
    path = tmp_path / "t.xpt"
    pyreadstat.write_xport(pd.DataFrame({"id": list("RSTU"), "kg": [None, None, None, 70.5]}), str(path))
    for letter in (b"R", b"D"):
        path.write_bytes(path.read_bytes().replace(b"." + bytes(7), letter + bytes(7), 1))
    assert read_table(path).cells["kg"].to_pylist() == [".R", ".D", "", "70.5"]
    assert [row[1] for row in as_version_1(path)] == ["kg", "", "", "", "70.5"]


_SPSS_2020 = (dt.date(2020, 4, 1) - dt.date(1582, 10, 14)).days * 86_400
DATES = {
    "dta": {
        "%tm": (723, "2020-04"),
        "%tmCCYY-NN": (-1, "1959-12"),
        "%tq": (241, "2020-Q2"),
        "%th": (121, "2020-H2"),
        "%tw": (3121, "2020-01-08"),
        "%ty": (2020, "2020"),
        "%tdDD/NN/CCYY": (22006, "2020-04-01"),
        "%tc": (22006 * 86_400_000 + 60_000, "2020-04-01T00:01:00"),
        "%tC": (22006 * 86_400_000 + 87_000, "2020-04-01T00:01:00"),
        "%tbclinic": (12, "12 (%tbclinic)"),
        "%9.0g": (723, "723"),
    },
    "sav": {
        "MOYR8": (_SPSS_2020, "2020-04"),
        "QYR8": (_SPSS_2020, "2020-Q2"),
        "WKYR10": (_SPSS_2020, "2020-04-01"),
        "EDATE10": (_SPSS_2020 + 60, "2020-04-01"),
        "TIME8": (3660, "01:01:00"),
        "DTIME11": (90_000, "25:00:00"),
        "F8.0": (723, "723"),
    },
    "xpt": {
        "YYMMN6": (22006, "2020-04"),
        "MONYY7": (22010, "2020-04-05"),
        "YYQ6": (22006, "2020-Q2"),
        "WORDDATE18": (22006, "2020-04-01"),
        "E8601DT19": (22006 * 86_400 + 60, "2020-04-01T00:01:00"),
        "TOD8": (22006 * 86_400 + 60, "00:01:00"),
        "BEST12": (723, "723"),
    },
}


@pytest.mark.parametrize("format", DATES)
def test_r10_a_date_in_any_format_is_no_raw_count(tmp_path, format):
    write = {"dta": pyreadstat.write_dta, "sav": pyreadstat.write_sav, "xpt": pyreadstat.write_xport}[format]
    names, path = [f"c{number}" for number in range(len(DATES[format]))], tmp_path / f"t.{format}"
    counts, texts = zip(*DATES[format].values(), strict=True)
    frame = pd.DataFrame([[None] * len(names), counts], columns=names, dtype=float)
    write(frame, str(path), variable_format=dict(zip(names, DATES[format], strict=True)), column_labels=names)
    table = read_table(path)
    assert rows_of(table)[1:] == [[""] * len(names), list(texts)]
    assert table.descriptions["c0"] == "c0"


def test_r10_a_stored_reading_keeps_its_raw_counts(tmp_path):
    pyreadstat.write_dta(pd.DataFrame({"m": [723.0]}), str(tmp_path / "t.dta"), variable_format={"m": "%tm"})
    assert as_version_1(tmp_path / "t.dta") == [["m"], ["723"]]


def with_prefix(path):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    for name in ("xl/worksheets/sheet1.xml", "xl/styles.xml", "xl/workbook.xml"):
        parts[name] = re.sub(rb"<(/?)(?=\w)", rb"<\1x:", parts[name]).replace(b'xmlns="', b'xmlns:x="')
    return saved(path.parent, zipped(parts), "prefixed.xlsx")


def test_r11_a_namespace_prefix_changes_nothing(tmp_path):
    workbook, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    for row in (["id", "ratio"], [12, "#DIV/0!"]):
        workbook.active.append(row)
    workbook.active["A2"].number_format = "0000"
    workbook.save(path)
    assert rows_of(read_table(with_prefix(path)))[1] == rows_of(read_table(path))[1] == ["0012", "#DIV/0!"]
    assert (as_version_1(with_prefix(path))[1], as_version_1(path)[1]) == (["12", ""], ["0012", "#DIV/0!"])
    workbook.active["B2"] = "=A2*2"
    workbook.save(path)
    with pytest.raises(InputError, match="cell B2: the formula has no saved result"):
        read_table(with_prefix(path))


def test_r13_c3_merged_cells_fill_their_rows_and_bound_their_groups(tmp_path):
    workbook, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    body = [["P1", 1, 70, "a"], [None, 2, 71, "b"], [None, 3, 72, "c"], ["P2", 1, 60, "d"], [None, 2, 61, "e"]]
    for row in (["id", "Follow-up"], [None, "visit", "kg", "note"], *body):
        workbook.active.append(row)
    for cells in ("A1:A2", "B1:C1", "A3:A5"):
        workbook.active.merge_cells(cells)
    workbook.save(path)
    table = read_table(path)
    assert table.cells["id"].to_pylist() == ["P1", "P1", "P1", "P2", ""]
    assert table.groups == {"visit": "Follow-up", "kg": "Follow-up"}
    assert [row[0] for row in as_version_1(path)] == ["column 1", "P1", "", "", "P2", ""]


def test_r13_merged_cells_fill_their_rows_in_an_ods_sheet_too(tmp_path):
    WRITERS["ods"]([["kg", "id"], [70, "P1"], [71, ""], [72, ""]], tmp_path / "t.ods")
    with zipfile.ZipFile(tmp_path / "t.ods") as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts["content.xml"] = parts["content.xml"].replace(b"><text:p>P1", b' table:number-rows-spanned="2"><text:p>P1')
    assert read_table(saved(tmp_path, zipped(parts), "merged.ods")).cells["id"].to_pylist() == ["P1", "P1", ""]
    assert read_table(tmp_path / "t.ods").cells["id"].to_pylist() == ["P1", "", ""]
