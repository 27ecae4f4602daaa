import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harmolog.primitives.engine.cells import SourceCell
from harmolog.primitives.engine.local.output import materialize
from harmolog.primitives.engine.local.prepared import prepare
from harmolog.primitives.engine.steps.join import Join
from harmolog.primitives.engine.trace import attributes_fed
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.read import read_table
from tests.primitives.engine.specs import lines_of, mapped, spec_with, table, traced
from tests.shared_data import shared

KEYS = st.lists(st.sampled_from(["", " ", "1", "2", "3"]), max_size=4).map(lambda keys: [*keys, "1"])
KINDS = st.sampled_from(["left", "inner", "outer"])


def joining(cardinality="one-to-one", kind="left", left="a", right="b", key="k"):
    return Join(dataset=left, right=right, keys=[key], right_keys=[key], cardinality=cardinality, kind=kind)


def test_l1_blank_keys_never_join_and_a_repeated_key_is_named():
    tables = {"a": table("k,x", "1,p", ",q", "2,r"), "b": table("k,y", ",s", "1,t", "1,u")}
    with pytest.raises(InputError, match=r"Keys repeat in b.*'1' in row 2 and row 3"):
        prepare([joining()], tables)
    joined = prepare([joining("one-to-many")], tables)
    assert lines_of(joined.tables["b"]) == ["1,t", "1,u", ",", ","]
    assert (joined.reports[0].unmatched_left, joined.reports[0].unmatched_right) == (2, 1)


def test_a_join_that_would_explode_is_refused_before_it_is_built():
    side = table("k", *["1"] * 100_000)
    with pytest.raises(InputError, match="10,000,000,000 rows"):
        prepare([joining("many-to-many")], {"a": side, "b": side})


def test_keys_that_differ_only_in_form_are_named_as_the_cause():
    with pytest.raises(InputError, match="leading zeros"):
        prepare([joining()], {"a": table("k", "0012"), "b": table("k", "12.0")})


def test_an_outer_join_carries_the_key_of_a_row_that_one_side_lacks():
    tables = {"a": table("k", "1", "2"), "b": table("k,y", "3,p", "1,q")}
    spec = spec_with(joining(kind="outer"), mapped("a.k", "id"), mapped("b.y", "y"), datasets="ab")
    output = materialize(spec, tables)
    assert lines_of(output.cells) == ["1,q", "2,", "3,p"]
    assert traced(spec, tables, output, 2, "id").sources == [SourceCell("b", 0, "k", "3")]
    assert attributes_fed(spec, "b", "k") == ["id"]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(KEYS, KEYS, KINDS)
def test_a_join_pairs_the_rows_that_two_loops_would(left, right, kind):
    pairs = []
    for at, key in enumerate(left):
        partners = [other for other, same in enumerate(right) if key.strip() and same == key]
        pairs += [([at], [other]) for other in partners] or [([at], [])] * (kind != "inner")
    if kind == "outer":
        pairs += [([], [at]) for at, key in enumerate(right) if not key.strip() or key not in left]
    spec = spec_with(joining("many-to-many", kind), mapped("a.k", "k"), datasets="ab")
    origins = materialize(spec, {"a": table("k", *left), "b": table("k", *right)}).origins
    assert [(row["a"], row["b"]) for row in origins.to_pylist()] == pairs


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.tuples(KEYS, KEYS, KEYS), KINDS, KINDS, st.sampled_from(["ab ac", "ab bc", "bc ab", "bc ac"]))
def test_a_trace_recomputes_the_keys_of_two_joins(keys, first, second, order):
    tables = {name: table("k", *cells) for name, cells in zip("abc", keys, strict=True)}
    joins = [joining("many-to-many", kind, *pair) for kind, pair in zip((first, second), order.split(), strict=True)]
    spec = spec_with(*joins, *(mapped(f"{name}.k", name) for name in "abc"), datasets="abc")
    output = materialize(spec, tables)
    for row, cells in enumerate(output.cells.to_pylist()[-6:], max(output.cells.num_rows - 6, 0)):
        assert {name: traced(spec, tables, output, row, name).result for name in cells} == cells


def test_a_cohort_split_by_columns_and_shuffled_joins_back():
    whole = read_table(shared("cptac/dou.csv")).cells
    order = random.Random(1).sample(range(153), 153)
    tables = {"a": whole.select(["idx", "Age"]), "b": whole.select(["idx", "BMI"]).take(order)}
    maps = mapped("a.idx", "idx"), mapped("a.Age", "Age"), mapped("b.BMI", "BMI")
    spec = spec_with(joining(key="idx"), *maps, datasets="ab")
    output = materialize(spec, tables)
    assert output.cells == whole.select(["idx", "Age", "BMI"])
    assert traced(spec, tables, output, 5, "BMI").sources[0].row == order.index(5)
