import pyarrow as pa
import pytest

from harmolog.primitives.engine.local.prepared import prepare
from harmolog.primitives.engine.steps.registry import parse_step
from harmolog.primitives.errors import InputError

TABLES = {
    "people": pa.table(
        {
            "id": ["a", "b", "c", ""],
            "Age": ["17", "65.0", "", "90"],
            "sex": ["M", "F", "", "a|b"],
            "seen": ["2019-12-31", "5 May 2020", "", "2021-01-01"],
            "bp_1": ["120", "", "", "1"],
            "bp_2": ["130", "110", "", "2"],
        }
    ),
    "labs.v2": pa.table({"pid": ["b", "a", "z", ""], "sex": ["F", "F", "M", "M"], "hb": ["12", "14", "9", "8"]}),
}


def shaped(*rows):
    steps, tables = [], TABLES
    for kind, *cells in rows:
        steps.append(parse_step(kind, "people", *cells, {name: table.column_names for name, table in tables.items()}))
        tables = prepare(steps, TABLES).tables
    return {name: table.to_pydict() for name, table in tables.items()}


@pytest.mark.parametrize(
    ("column", "value", "target", "kept"),
    [
        ("age", ">= 18", "keep", ["b", ""]),
        ("age", "≥18", "Drop", ["a", "c"]),
        ("Age", "18..65", "keep", ["b"]),
        ("Age", ".. 65", "include", ["a", "b"]),
        ("Age", "17", "keep", ["a"]),
        ("seen", "2020-01-01..", "keep", ["b", ""]),
        ("seen", "2020-01-01..2020-12-31", "exclude", ["a", "c", ""]),
        ("sex", "M | F", "keep", ["a", "b"]),
        ("sex", '"a|b" | (empty)', "keep", ["c", ""]),
        ("sex", "!= M", "keep", ["b", "c", ""]),
        ("sex", "", "drop", ["a", "b", ""]),
        ("", "age < 18 or sex = 'F'", "keep", ["a", "b"]),
        ("*", "sex not in ('M', 'F')", "drop", ["a", "b", "c"]),
    ],
)
def test_a_filter_keeps_the_rows_that_it_says(column, value, target, kept):
    assert shaped(("filter", column, value, target))["people"]["id"] == kept


@pytest.mark.parametrize(
    ("keys", "right", "target", "hb"),
    [
        ("id", "labs.v2: pid", "one-to-one", ["14", "12", "", ""]),
        ("ID", "Labs.v2.pid", "1:1 inner join", ["14", "12"]),
        ("id", "labs.v2.csv: pid", "many to one, outer", ["14", "12", "", "", "9", "8"]),
        ("id + sex", "[labs.v2]: pid, sex", "one_to_many", ["", "12", "", ""]),
        ("sex", "labs.v2", "n:m inner", ["9", "8", "12", "14"]),
    ],
)
def test_a_join_as_a_curator_types_it(keys, right, target, hb):
    assert shaped(("join", keys, right, target))["labs.v2"]["hb"] == hb


def test_steps_read_what_earlier_ones_made():
    people = shaped(
        ("unpivot", "BP_*", "visit | bp", "drop empty"),
        ("filter", "id", "(empty)", "drop"),
        ("join", "id", "labs.v2: pid", "many-to-one"),
        ("transform", "label", "id & split(visit, '_', 2) & ':' & bp + hb", ""),
    )["people"]
    assert people["label"] == ["a1:134", "a2:144", "b2:122"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("filter", "Age", "65..18", "keep"), "lower one first"),
        (("filter", "Age", "> 18 and < 65", "keep"), "A range is written"),
        (("filter", "seen", "> 2020-02-30", "keep"), "a date such as"),
        (("filter", "sex", "> 1", "keep"), "'M' is not a plain number"),
        (("filter", "sex", "M", "yes"), "`keep` or `drop`"),
        (("join", "id", "lab: pid", "1:1"), "Nearest: 'labs.v2'"),
        (("join", "id + sex", "labs.v2: pid", "1:1"), "as many on the right"),
        (("join", "id", "labs.v2: pid", "left"), "one-to-one"),
        (("join", "sex", "labs.v2", "1:1"), "repeat"),
        (("unpivot", "bp_*", "bp", ""), "two new columns"),
        (("unpivot", "hr_*", "visit | hr", ""), "no column 'hr_"),
        (("unpivot", "bp_*", "visit | sex", ""), "already has a column 'sex'"),
        (("transform", "Age", "age + 1", ""), "already has a column 'Age'"),
        (("transform", "x", "hb * 2", ""), "Join the two datasets first"),
    ],
)
def test_a_wrong_step_says_what_to_do(row, message):
    with pytest.raises(InputError, match=message):
        shaped(row)
