import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harmolog.primitives.engine.local.output import materialize
from harmolog.primitives.engine.local.prepared import prepare
from harmolog.primitives.engine.spec import Spec, SpecDataset, dump_spec, parse_spec
from harmolog.primitives.engine.steps.map import MapColumn
from harmolog.primitives.engine.steps.registry import parse_step
from harmolog.primitives.engine.trace import Tracer
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.standard import Attribute, Standard
from harmolog.primitives.tables.read import read_table
from tests.shared_data import shared


def spec_of(attributes, columns, steps=(), datasets="a", **options):
    maps = [
        MapColumn(dataset="a", column=c, attribute=a.name, **options) for a, c in zip(attributes, columns, strict=True)
    ]
    standard = Standard(name="s", version="1", attributes=attributes)
    return Spec(standard=standard, datasets=[SpecDataset(name=n) for n in datasets], steps=[*steps, *maps])


def column(attribute, cells, **options):
    return materialize(spec_of([attribute], "x", **options), {"a": pa.table({"x": cells})}).cells[0].to_pylist()


def test_m5_years_become_whole_days():
    assert column(Attribute(name="age", type="integer", unit="days"), ["71", ""], unit="years") == ["25932", ""]


def test_r6_no_day_or_order_is_invented():
    date = Attribute(name="on", type="date")
    assert column(date, ["2020", "2020-03", "03/04/2020"], unit="day-first") == ["2020", "2020-03", "2020-04-03"]
    with pytest.raises(InputError, match="day-first or month-first"):
        column(date, ["03/04/2020"])


def test_l1_a_join_says_that_ids_repeat_and_that_none_is_shared():
    tables = {"a": read_table(shared("cptac/dou.csv")).cells, "b": read_table(shared("cptac/dou-2023.csv")).cells}
    names = {name: cells.column_names for name, cells in tables.items()}
    with pytest.raises(InputError, match=r"repeat in a.*repeat in b.*share no key"):
        prepare([parse_step("join", "a", "Proteomics_Participant_ID", "b: Case_id", "one-to-one", names)], tables)


def test_l2_a_renamed_column_and_a_new_value_are_listed_together():
    spec = spec_of([Attribute(name="g", type="category", values=["G1"]), Attribute(name="t", type="text")], "xy")
    tables = {"a": pa.table({"x": ["new"], "y2": ["1"]})}
    with pytest.raises(InputError, match=r"(?s)no column 'y'.*'new' is a new value"):
        materialize(spec, tables)
    assert materialize(spec, tables, partial=True).cells.to_pylist() == [{"g": "", "t": ""}]


CELL = st.sampled_from(["", "1", "2", "NA"])
ROWS = st.lists(st.tuples(CELL, CELL, CELL), max_size=5)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(ROWS, ROWS, st.sampled_from(["left", "inner", "outer"]))
def test_a_trace_recomputes_every_cell(left, right, kind):
    raw = {
        "a": [dict(zip(("k", "p", "q"), row, strict=True)) for row in [("1", "1", "2"), *left]],
        "b": [dict(zip(("k", "r", "s"), row, strict=True)) for row in [("1", "2", ""), *right]],
    }
    names = {"a": ["k", "p", "q"], "b": ["k", "r", "s"]}
    steps = [parse_step("unpivot", "a", "p | q", "n | v", "", names)]
    names["a"] = ["k", "n", "v"]
    steps += [
        parse_step("join", "a", "k", "b", f"many-to-many {kind}", names),
        parse_step("filter", "a", "s", "NA", "drop", names),
        parse_step("transform", "a", "d", 'if_error(coalesce(v, 0) / r, "none")', "", names),
    ]
    spec = spec_of([Attribute(name=name, type="text") for name in "knvd"], "knvd", steps, "ab")
    assert parse_spec(dump_spec(spec)) == spec
    output = materialize(spec, {name: pa.Table.from_pylist(rows) for name, rows in raw.items()})
    for row, cells in enumerate(output.cells.to_pylist()):
        for name, cell in cells.items():
            assert Tracer(spec, lambda d, r: raw[d][r]).trace(output.origins.to_pylist()[row], name).result == cell
