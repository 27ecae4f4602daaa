import random

import numpy as np
import pyarrow as pa
import pytest

from harmolog.primitives.deliver import ids
from harmolog.primitives.deliver.faults import gaps, table_faults
from harmolog.primitives.deliver.tables import make_tables
from harmolog.primitives.engine.spec import Spec, SpecDataset
from harmolog.primitives.engine.steps.default import Default
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.standard import Standard
from harmolog.primitives.standards.tables import OutputTable, TableColumn, check_tables


def held(*names, **fields):
    return [TableColumn(name=name, attributes=(name,), **fields) for name in names]


CASE = OutputTable(
    name="case", key=("id",), every_row=True, columns=[TableColumn(name="id", id_of="case"), *held("sex")]
)
SAMPLE = OutputTable(
    name="sample",
    parent="case",
    merges="equal",
    columns=[TableColumn(name="id", id_of="sample"), TableColumn(name="case", id_of="case"), *held("tissue")],
)
PERSON = OutputTable(
    name="person",
    key=("who",),
    ids="number",
    where={"kind": ("person",)},
    columns=[TableColumn(name="id", id_of="person")],
)
EVENT = OutputTable(
    name="event",
    key=("who", "day"),
    merges="never",
    ids="number",
    where={"kind": ("event",)},
    columns=[
        TableColumn(name="id", id_of="event"),
        TableColumn(name="person", id_of="person", by=("who",)),
        *held("day"),
    ],
)


def spec_of(*tables, steps=()):
    standard = Standard(name="s", version="1", attributes=())
    return Spec(standard=standard, datasets=[SpecDataset(name="d")], steps=steps, tables=tables)


def flat(header, rows):
    columns = zip(*rows, strict=True) if rows else [[]] * len(header.split())
    return pa.table([pa.array(column, pa.string()) for column in columns], header.split())


def rows_of(made):
    return [tuple(row.values()) for row in made.cells.to_pylist()]


def test_a_case_has_one_row_and_each_of_its_distinct_samples_another():
    rows = [
        ("a", "Unknown", "tumor"),
        ("b", "male", ""),
        ("a", "female", "normal"),
        ("a", "", "tumor"),
        ("", "male", "x"),
    ]
    made = make_tables(spec_of(CASE, SAMPLE), flat("id sex tissue", rows))
    assert rows_of(made["case"]) == [("a", "female"), ("b", "male")]
    assert rows_of(made["sample"]) == [("a_sample", "a", "tumor"), ("a_sample_2", "a", "normal")]
    assert made["sample"].flat_rows[0].as_py() == [0, 3]


def test_a_row_that_only_says_unknown_is_no_second_sample():
    rows = [("a", "", "Not Reported"), ("a", "", "tumor"), ("b", "", "Unknown"), ("b", "", "Not Reported")]
    made = make_tables(spec_of(CASE, SAMPLE), flat("id sex tissue", rows))
    assert rows_of(made["sample"]) == [("a_sample", "a", "tumor"), ("b_sample", "b", "Unknown")]


def test_a_default_makes_no_row_and_waits_while_a_cell_is_open():
    case = CASE.model_copy(update={"columns": (CASE.columns[0], *held("sex", required=True))})
    steps = [Default(attribute=name, text="?", in_tables=True) for name in ("sex", "tissue")]
    cells = flat("id sex tissue", [("a", "", ""), ("b", "male", "")])
    made = make_tables(spec_of(case, SAMPLE, steps=steps), cells)
    assert (rows_of(made["case"]), made["sample"].rows, gaps(made, {})) == ([("a", "?"), ("b", "male")], 0, [])
    waiting = make_tables(spec_of(case, steps=steps), cells, {"sex": 1})
    assert (rows_of(waiting["case"])[0], gaps(waiting, {"sex": 1})) == (("a", ""), [])
    assert [(gap.attribute, gap.rows) for gap in gaps(make_tables(spec_of(case), cells), {})] == [("sex", 1)]


def test_the_least_and_greatest_are_taken_across_attributes_and_rows():
    ends = [TableColumn(name=pick, attributes=("start", "end"), pick=pick) for pick in ("least", "greatest")]
    rows = [("a", "2020-05", ""), ("b", "", ""), ("a", "2019-01", "2021-02")]
    made = make_tables(spec_of(OutputTable(name="t", key=("id",), columns=ends)), flat("id start end", rows))
    assert rows_of(made["t"]) == [("2019-01", "2021-02"), ("", "")]


def test_a_link_across_stacked_rows_resolves_or_is_a_fault():
    rows = [("event", "a", "1"), ("person", "a", ""), ("event", "a", "1")]
    spec = spec_of(PERSON, EVENT)
    made = make_tables(spec, flat("kind who day", rows))
    [(person,)], events = rows_of(made["person"]), rows_of(made["event"])
    assert [link for _, link, _ in events] == [person, person]
    assert events[0][0] != events[1][0]
    assert list(table_faults(made)) == []
    [fault] = table_faults(make_tables(spec, flat("kind who day", [*rows, ("event", "z", "2")])))
    assert fault.says.startswith("In 1 row of event.csv, the link to person leads to no row.")


def test_numbers_stay_whatever_the_order_and_the_other_rows():
    def numbered(names):
        made = make_tables(spec_of(PERSON), flat("kind who", [("person", name) for name in names]))
        return dict(zip(names, made["person"].cells["id"].to_pylist(), strict=True))

    first, later = numbered(["a", "b", "é"]), numbered(["x", "é", "a", "b"])
    assert first.items() <= later.items()
    assert first["a"] == "1112873695"


def test_rows_that_draw_the_same_number_get_different_ones(monkeypatch):
    monkeypatch.setattr(ids, "_LARGEST", 64)
    made = make_tables(spec_of(PERSON), flat("kind who", [("person", f"p{n}") for n in range(60)]))
    numbers = np.array(made["person"].cells["id"].to_pylist(), int)
    assert len(set(numbers)) == 60
    assert 1 <= numbers.min() <= numbers.max() <= 64


@pytest.mark.parametrize("seed", range(25))
def test_no_cell_is_lost_or_invented_however_the_flat_table_is_cut(seed):
    chance = random.Random(seed)
    rows = [(chance.choice(["a", "b", "c", ""]), "", chance.choice(["", "t", "n", "x"])) for _ in range(seed)]
    cells = flat("id sex tissue", rows)
    pieces = [cells.slice(0, seed // 2), cells.slice(seed // 2)]
    coded = pa.concat_tables(pa.table([c.dictionary_encode() for c in p.columns], p.column_names) for p in pieces)
    for source in (cells, coded):
        made = make_tables(spec_of(CASE, SAMPLE), source)
        samples = rows_of(made["sample"])
        assert [id for id, _ in rows_of(made["case"])] == list(dict.fromkeys(id for id, *_ in rows if id))
        assert [row[1:] for row in samples] == list(dict.fromkeys((id, t) for id, _, t in rows if id and t))
        assert len({id for id, *_ in samples}) == len(samples)


@pytest.mark.parametrize(
    ("tables", "fault"),
    [
        ([SAMPLE, CASE], "no earlier table"),
        ([CASE, CASE.model_copy(update={"name": "Case"})], "more than one table"),
        ([CASE.model_copy(update={"key": ()})], "needs a key"),
        ([PERSON.model_copy(update={"key": ("a", "b")}), EVENT], "fits the key of no earlier table"),
    ],
)
def test_tables_that_cannot_be_made_are_refused(tables, fault):
    with pytest.raises(InputError, match=fault):
        check_tables(tables)


def test_a_table_cannot_be_named_out_of_its_folder():
    with pytest.raises(ValueError, match="pattern"):
        OutputTable(name="../case", columns=held("a"))
