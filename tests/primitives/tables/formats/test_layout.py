import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.formats.source import open_source
from harmolog.primitives.tables.read import read_table
from harmolog.primitives.tables.table import Reading
from tests.primitives.tables.saving import delimited, reread, rows_of, saved

HEADER, BODY = "id,sex,age\n", "P1,Male,64\nP2,Female,58\nP3,Male,71\n"
CLEAN = [line.split(",") for line in (HEADER + BODY).split()]
CELL = st.sampled_from(["", "Male", "White", "Total", "years", "1", "2", "3", "2020", "NA", "#4", "a;b", "x y", "P1"])
TABLES = st.integers(2, 6).flatmap(
    lambda width: st.lists(st.lists(CELL, min_size=width, max_size=width).filter(any), min_size=1, max_size=8)
)
NAMES = ["id", "sex", "race", "age", "site", "note"]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("Cohort A\n" + HEADER + BODY, "Skipped row 1 above"),
        ("Cohort A,,\n,,\n" + HEADER + BODY, "Skipped rows 1 to 2 above"),
        ("Exported:,2020-01-02\nBy:,Lab\n\n" + HEADER + BODY, "Skipped rows 1 to 3 above"),
        ("# Source: lab, floor 2, east\n" + HEADER + BODY, "Skipped row 1 above"),
        ("sep=,\n" + HEADER + BODY, "Skipped row 1 above"),
        (HEADER + ",,years\n" + BODY, "units"),
        (HEADER + ",,-\n" + BODY, "units"),
        (HEADER + "\n  \n" + BODY + ',,\n"","",""\n', "Skipped 4 empty rows"),
        (HEADER + BODY + "Total,,193\n", "holds the sums"),
        ((HEADER + BODY).replace("\n", ",\n"), "Skipped 1 column"),
    ],
)
def test_what_surrounds_a_table_is_skipped_with_a_note(tmp_path, text, note):
    table = read_table(saved(tmp_path, text))
    assert rows_of(table) == CLEAN
    assert note in " ".join(table.notes)


@pytest.mark.parametrize(
    "text",
    [
        "gastrectomy,nodes\nPartial,1\nDistal,1\nProximal,1\nTotal,3\n",
        "gastrectomy,nodes\nPartial,10\nPartial,20\nDistal,30\nTotal,60\n",
        "gastrectomy,nodes,days\nTotal,10,1\nPartial,20,2\nDistal,30,3\nTotal,60,6\n",
        "id,age\nP1,64\nP2,58\nP3,71\nTotal,200\n",
        "#,sex\n1,Male\n2,Female\n",
        "# of nodes,sex\nnone,Male\n2,Male\n3,Male\n",
        ",,site,\nP1,Male,Lung,Poland\nP2,Female,Skin,China\nP3,Female,Skin,China\n",
        "id,sex,age\nP1,,\nP2,,\nP3,Male,old\nP4,Female,58\n",
        "sex,dose\nM,g\nF,1\nF,2\n",
    ],
)
def test_no_real_row_is_taken_for_a_header_units_or_totals(tmp_path, text):
    assert rows_of(read_table(saved(tmp_path, text)))[1:] == [line.split(",") for line in text.splitlines()[1:]]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("id\nP1,Male,White\nP2,Female,Asian\nP3,Male,White\n", 2),
        ("id,sex\nP1,Other,Black,x\nP2,Male,White,y\nP3,Male,White,y\n", 2),
        ("a,b,c\nx,y\nz,w\n", 2),
        ("a,b\n1,2,3\n", 2),
        ('a,b\n"x\ny",2\n3,4,5\n', 4),
        ("a;b\r\n1;2\r\n\r\n3\r\n", 4),
        ("a,b\n" + "1,2\n" * 700_000 + "3\n", 700_002),
    ],
    ids=range(7),
)
def test_a_ragged_file_is_refused_with_its_line(tmp_path, text, line):
    with pytest.raises(InputError, match=f"line {line}: the row is ragged"):
        read_table(saved(tmp_path, text))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(TABLES, st.sampled_from(",;\t|"))
def test_no_row_under_a_plain_header_is_lost_without_a_note(tmp_path_factory, rows, separator):
    rows = [NAMES[: len(rows[0])], *rows]
    table = read_table(saved(tmp_path_factory.getbasetemp(), delimited(rows, delimiter=separator)))
    if "units" in " ".join(table.notes):
        assert set(rows.pop(1)) <= {"", "years"}
    assert rows_of(table) == rows


@settings(derandomize=True, deadline=None, max_examples=200)
@given(TABLES, st.integers(0), st.booleans())
def test_a_row_with_a_cell_more_or_less_is_never_accepted(tmp_path_factory, rows, which, longer):
    header, rows = NAMES[: len(rows[0])], [[f"P{number}", *row[1:]] for number, row in enumerate(rows)]
    row = rows[which % len(rows)]
    row[:] = [*row, "x"] if longer else row[:-1]
    with pytest.raises(InputError, match=f"line {which % len(rows) + 2}: the row is ragged"):
        read_table(saved(tmp_path_factory.getbasetemp(), delimited([header, *rows])))


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_lone_column_keeps_its_empty_cells(tmp_path, ending):
    table = read_table(saved(tmp_path, "grade\n\nG1\n\n\nG2 high\n\n".replace("\n", ending)))
    assert table.cells["grade"].to_pylist() == ["", "G1", "", "", "G2 high"]
    assert "Skipped 1 empty row at the end." in table.notes


def test_choices_override_what_is_detected(tmp_path):
    path = saved(tmp_path, "x\n" + HEADER + "a,b,c\n" + BODY + ",,\nA footnote\n")
    reading = Reading(header_row=2, skip_rows=1, last_row=7, keep_all_rows=True)
    assert rows_of(read_table(path, reading)) == [*CLEAN, ["", "", ""]]


def test_another_export_of_a_file_with_no_header_keeps_its_first_row(tmp_path):
    first = read_table(saved(tmp_path, BODY), Reading(header_row=0))
    assert rows_of(reread(saved(tmp_path, "P9;Male;50\nP8;Male;51\n"), first.reading))[1] == ["P9", "Male", "50"]


def test_another_export_skips_the_row_of_labels_only_if_it_has_one(tmp_path):
    labels = "Patient,Sex at birth,Age at entry\n"
    first = read_table(saved(tmp_path, HEADER + labels + "P0,Male,30\n"), Reading(skip_rows=1))
    assert rows_of(reread(saved(tmp_path, HEADER + labels + BODY), first.reading)) == CLEAN
    assert rows_of(reread(saved(tmp_path, HEADER + BODY), first.reading)) == CLEAN


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ('a,b\n"x, y",5" long\n3" wide,"z"\n', [["x, y", '5" long'], ['3" wide', "z"]]),
        ('a, b\n"x, y", "z"\n1,2\n', [["x, y", "z"], ["1", "2"]]),
        ("a;b\n1,5;2,5\n", [["1,5", "2,5"]]),
        ("a,b\n1,u|v|w|x\n2,u|v|w|y\n", [["1", "u|v|w|x"], ["2", "u|v|w|y"]]),
        ("Site 4, 2020\n\na\tb\n1,5\tx\n2,5\ty\n", [["1,5", "x"], ["2,5", "y"]]),
        ("a;b, c;d\n1;2,5;3\n4;5,5;6\n", [["1", "2,5", "3"], ["4", "5,5", "6"]]),
    ],
)
def test_quotes_and_other_separators_in_cells_stay_as_typed(tmp_path, text, cells):
    assert rows_of(read_table(saved(tmp_path, text)))[1:] == cells


@pytest.mark.parametrize("row", ['P2,"open', 'P2,"Big" mass', '"P2,x', 'P2,"a "b" c"'])
@pytest.mark.parametrize("more", ["", "P3,y\n", 'P3,"y"\nP4,5" long\n'])
def test_a_quote_that_does_not_enclose_its_cell_is_refused_with_its_line(tmp_path, row, more):
    path = saved(tmp_path, f'id,note\nP1,"two\nlines"\n{row}\n{more}')
    with pytest.raises(InputError, match=r"line 4: .*unclosed quote.*`quoted`"):
        read_table(path)
    assert rows_of(read_table(path, Reading(last_row=2)))[1:] == [["P1", "two\nlines"]]


def test_a_file_with_stray_quotes_that_release_0_1_stored_gives_the_same_cells(tmp_path):
    path = saved(tmp_path, 'a,b\n"Big" mass,"u, v"\n"x" ,y\n')
    fingerprint = open_source(path, "t.csv", None).fingerprint()
    stored = Reading(separator=",", quoted=True, header_row=1, fingerprint=fingerprint)
    assert rows_of(reread(path, stored))[1:] == [['"Big" mass', "u, v"], ["x", "y"]]


@pytest.mark.parametrize("text", ["dx\ttags\nnone\tu|v|w\nflu\tu|v|w\n", "Weight, kg;drugs\n56,7;x\n60,1;y\n"])
def test_a_table_is_never_split_at_the_wrong_mark_in_silence(tmp_path, text):
    path, separator = saved(tmp_path, text), "\t" if "\t" in text else ";"
    try:
        table, message = read_table(path), "`separator`"
    except InputError as error:
        table, message = read_table(path, Reading(separator=separator)), str(error)
    assert "`separator`" in message
    assert rows_of(table) == [line.split(separator) for line in text.splitlines()]
    assert reread(saved(tmp_path, text + "\n"), table.reading).cells == table.cells


@pytest.mark.parametrize(
    "text",
    [
        '"site" "nodes"\n"7" "Lung" 3\n"9" "Skin" NA\n',
        '"site","nodes"\n"1","Lung",3\n"2","Skin",NA\n',
        "site\tnodes\n1\tLung\t3\n2\tSkin\tNA\n",
    ],
)
def test_r8_row_names_get_a_column_of_their_own(tmp_path, text):
    table = read_table(saved(tmp_path, text))
    assert [row[1:] for row in rows_of(table)] == [["site", "nodes"], ["Lung", "3"], ["Skin", "NA"]]
    assert "one name short" in table.notes[-1]
    assert reread(tmp_path / "t.csv", table.reading).cells == table.cells


def test_a_title_with_a_comma_does_not_make_commas_the_separator(tmp_path):
    path = saved(tmp_path, 'Ward 2, May\n\nMass, g;drugs\n28,2;"x;y"\n77,6;"a;b"\n')
    with pytest.raises(InputError, match="ambiguous: it may be comma or semicolon"):
        read_table(path)
    assert read_table(path, Reading(separator=";")).cells.column_names == ["Mass, g", "drugs"]


def test_r8_an_extra_cell_that_may_be_a_decimal_comma_shifts_nothing(tmp_path):
    path = saved(tmp_path, "id,kg\n1,70,5\n2,81,2\n")
    with pytest.raises(InputError, match=r"ragged.*`row_names`"):
        read_table(path)
    assert read_table(path, Reading(row_names=True)).cells["kg"].to_pylist() == ["5", "2"]
    assert rows_of(read_table(saved(tmp_path, '"id" "kg"\n"1" 70\n'))) == [["id", "kg"], ["1", "70"]]


@pytest.mark.parametrize(
    "values",
    [
        ["aspirin;statin", "insulin;metformin", "none", "warfarin;digoxin"],
        ["a;b;c", "d;e;f", "g;h;i", "j;k;l"],
        ["gout;asthma", "acne;eczema", "acne;eczema", "acne;eczema"],
        ["x|y|z", "u|v|w", "r|s|t"],
        ["", "a;b", "c;d", "e;f"],
        ["1;2", "3;4", "5;6"],
        ["none", "a;b", "c;d;e", "f;g"],
    ],
)
def test_r16_a_lone_column_of_lists_is_one_column_or_names_the_doubt(tmp_path, values):
    path = saved(tmp_path, "\n".join(["drugs", *values]))
    try:
        table, message = read_table(path), "one column"
    except InputError as error:
        table, message = read_table(path, Reading(separator="comma")), str(error)
    assert "one column" in message
    assert table.cells.to_pydict() == {"drugs": values}


def test_r16_a_title_above_a_table_with_semicolons_is_still_a_title(tmp_path):
    assert rows_of(read_table(saved(tmp_path, "Cohort A\n" + (HEADER + BODY).replace(",", ";")))) == CLEAN


@pytest.mark.parametrize(
    "top",
    [
        ",Mother,,Child,\nid,age,smokes,sex,weight",
        "id,Mother,,Child,\n,age,smokes,sex,weight",
        ",Mother,Mother,Child,Child\nid,age,smokes,sex,weight",
        "Births,,,,\n,Mother,,Child,\nid,age,smokes,sex,weight",
    ],
)
def test_c3_each_column_knows_its_group_header(tmp_path, top):
    table = read_table(saved(tmp_path, top + "\nB1,31,no,F,3100\nB2,28,yes,M,2900\nB3,35,no,F,3600\n"))
    assert (table.cells.column_names, len(table.cells)) == (["id", "age", "smokes", "sex", "weight"], 3)
    assert table.groups == {"age": "Mother", "smokes": "Mother", "sex": "Child", "weight": "Child"}


@pytest.mark.parametrize("top", ["", "Cohort A,,\n", "Exported:,today,\n", "# a,b,c\n", ",Cohort A,\n,,\n"])
def test_c3_a_title_is_no_group_header(tmp_path, top):
    table = read_table(saved(tmp_path, top + HEADER + BODY))
    assert (rows_of(table), table.groups) == (CLEAN, {})
