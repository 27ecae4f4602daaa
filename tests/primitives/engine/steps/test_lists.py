"""The steps that take lists apart and put them together, each against a plain model."""

import random
from itertools import zip_longest

import pyarrow as pa
import pytest

from harmolog.primitives.engine.local.output import materialize, rows_with
from harmolog.primitives.engine.steps.gather import labels_of
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.standard import Attribute
from tests.primitives.engine.specs import checked, lines_of, mapped, spec_with, steps_of, table, traced

SEEDS = range(12)
LIST = Attribute(name="x", type="category", values=["A", "B", "C"], many=True)


def drawn(seed, **columns):
    draw = random.Random(seed)
    rows = [{name: cell(draw) for name, cell in columns.items()} for _ in range(draw.randint(1, 8))]
    return rows, {"a": pa.Table.from_pylist(rows)}


def lists(separator, *values):
    return lambda draw: separator.join(draw.choices(values, k=draw.randint(0, 3)))


def parts(cell, separator="|"):
    return [part.strip() for part in cell.split(separator)]


def once(values):
    return "|".join(dict.fromkeys(filter(None, values)))


def made(spec, tables):
    """The output's rows, once each cell is seen to be traced to the same text."""
    output = materialize(checked(spec), tables)
    for at, row in enumerate(output.cells.to_pylist()):
        assert {name: traced(checked(spec), tables, output, at, name).result for name in row} == row
    return [list(row.values()) for row in output.cells.to_pylist()]


def copied(tables, row, *columns):
    return made(spec_with(*steps_of(tables, row), *(mapped(f"a.{name}", name) for name in columns)), tables)


@pytest.mark.parametrize("separator", "|;")
def test_each_value_of_a_list_is_mapped_and_an_open_one_holds_the_cell(separator):
    targets = {"a": "A", "also a": "A", "b": "B", "both": "B|C"}
    spec = spec_with(mapped("a.x", "x", values=targets, left_out=["none"], open=["?"]), attributes=[LIST])
    for seed in SEEDS:
        rows, tables = drawn(seed, x=lists(f"{separator} ", *targets, "none", "?"))
        cells = [parts(row["x"], separator) for row in rows]
        wanted = ["" if "?" in c else once(t for part in c for t in parts(targets.get(part, ""))) for c in cells]
        assert made(spec, tables) == [[cell] for cell in wanted]
        assert rows_with(spec, tables, 0, "b").tolist() == [at for at, cell in enumerate(cells) if "b" in cell]
        assert materialize(spec, tables).usage[0]["b"] == sum("b" in cell for cell in cells)


def test_a_list_that_is_answered_whole_stays_whole_and_a_new_value_is_named():
    spec = spec_with(mapped("a.x", "x", values={"a": "A", "a|z": "C", "b (1; 2)": "B"}), attributes=[LIST])
    assert made(spec, {"a": table("x", "a|z", "b (1; 2)", "a|b (1; 2)|")}) == [["C"], ["B"], ["A|B"]]
    with pytest.raises(InputError, match=r"'z' is a new value \(1 cell, first in row 2"):
        materialize(spec, {"a": table("x", "a", "z|a")})


def test_a_split_makes_a_list_at_any_separator():
    for seed in SEEDS:
        rows, tables = drawn(seed, x=lists(",", "a", " b", "c ", ""))
        assert copied(tables, ("split", "x", "comma", "list"), "x") == [[once(parts(row["x"], ","))] for row in rows]


def test_parallel_lists_become_rows_and_those_that_do_not_pair_up_are_empty():
    for seed in SEEDS:
        rows, tables = drawn(seed, id=lambda d: str(d.random()), x=lists("|", "a", "b"), y=lists("|", "1", " 2", ""))
        wanted = []
        for row in rows:
            columns = [parts(row[name]) if row[name] else [] for name in "xy"]
            pairs = [pair for pair in zip_longest(*columns) if any(pair)] or [("", "")]
            sound = all(
                cell is not None or not column for pair in pairs for cell, column in zip(pair, columns, strict=True)
            )
            wanted += [[row["id"], *((cell or "") * sound for cell in pair)] for pair in pairs]
        assert copied(tables, ("split", "x | y", "", "rows"), "id", "x", "y") == wanted


def test_indicators_are_gathered_and_what_is_neither_yes_nor_no_is_kept():
    cells = {"1": "{}", "Checked": "{}", "YES ": "{}", "0": "", "": "", "Unchecked": "", "unk": "{}: unk"}
    for seed in SEEDS:
        rows, tables = drawn(seed, **dict.fromkeys(["hx_gout", "hx_asthma"], lambda draw: draw.choice(list(cells))))
        wanted = [[once(cells[cell].format(name[3:]) for name, cell in row.items())] for row in rows]
        assert copied(tables, ("gather", "hx_*", "hx", ""), "hx") == wanted


def test_indicators_that_are_coded_1_and_2_are_refused():
    with pytest.raises(InputError, match="either may be yes"):
        steps_of({"a": table("x,y", "1,1", "2,0")}, ("gather", "x | y", "z", ""))


@pytest.mark.parametrize(
    ("descriptions", "labels"),
    [
        ({"Meds (choice=Aspirin)": "", "Meds (choice=ASA (low))": ""}, ["Aspirin", "ASA (low)"]),
        ({"m___1": "Takes: Aspirin", "m___2": "Takes: Atenolol"}, ["Aspirin", "Atenolol"]),
        ({"m___a": "Takes: Aspirin", "m___b": "Takes: Atenolol"}, ["Aspirin", "Atenolol"]),
        ({"m___1": "", "m___10": ""}, ["1", "10"]),
        ({"Lung cancer": "Ever had it?", "Lung_fibrosis": "Seen on CT"}, ["Lung cancer", "Lung fibrosis"]),
    ],
)
def test_an_indicator_stands_for_what_tells_it_from_the_others(descriptions, labels):
    assert [label for _, label in labels_of(list(descriptions), descriptions)] == labels


def test_a_specified_text_takes_the_place_of_other():
    others = ["Other", "other (please specify):"]
    for seed in SEEDS:
        rows, tables = drawn(seed, x=lists("|", "a", "Other Asian", *others), y=lambda d: d.choice(["", "n/a", "u"]))
        wanted = [
            once([*(p for p in parts(r["x"]) if p not in others), "u"]) if r["y"] == "u" else r["x"] for r in rows
        ]
        assert copied(tables, ("fold", "x", "y", ""), "x") == [[cell] for cell in wanted]
    assert copied({"a": table("x,y", "99,u", "a; Other,v")}, ("fold", "x", "y", "99"), "x") == [["u"], ["a|Other|v"]]
    assert copied({"a": table("x,y", "a; Other; b,v")}, ("fold", "x", "y", ""), "x") == [["a|b|v"]]


def test_a_pivot_fills_the_column_of_its_rows_name_or_says_yes_and_no():
    for seed in SEEDS:
        rows, tables = drawn(seed, n=lambda d: d.choice("uv"), x=lambda d: d.choice(["1", "2", ""]))
        names = sorted({row["n"] for row in rows})
        wanted = [[row["x"] * (row["n"] == name) for name in names] for row in rows]
        assert copied(tables, ("pivot", "n", "x", ""), *(f"x_{name}" for name in names)) == wanted
        rows, tables = drawn(seed, n=lists("|", "u", " v"))
        if names := sorted({name for row in rows for name in parts(row["n"]) if name}):
            wanted = [[("yes" if n in parts(row["n"]) else "no") * bool(row["n"]) for n in names] for row in rows]
            assert copied(tables, ("pivot", "n", "", ""), *(f"n_{name}" for name in names)) == wanted


def test_a_pivot_refuses_a_value_that_it_has_no_column_for():
    spec = spec_with(*steps_of({"a": table("n,x", "u,1")}, ("pivot", "n", "x", "")), mapped("a.x_u", "x"))
    assert lines_of(materialize(spec, {"a": table("n,x", "u,1", "w,")}).cells) == ["1", ""]
    with pytest.raises(InputError, match=r"'w' \(1 cell, first in row 2\)\n    '' "):
        materialize(spec, {"a": table("n,x", "u,1", "w,2", ",3")}, partial=True)
