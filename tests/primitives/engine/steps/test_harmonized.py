import random

import pyarrow as pa
import pytest

from harmolog.primitives.engine.expressions.syntax import parse_expression
from harmolog.primitives.engine.expressions.tree import Column
from harmolog.primitives.engine.local.output import materialize
from harmolog.primitives.engine.steps.formula import Formula
from harmolog.primitives.engine.steps.select import Select
from harmolog.primitives.standards.standard import Attribute
from tests.primitives.engine.specs import checked, mapped, spec_with, traced

NUMBERS = {"1": 1, "two": 2, "9": 9, "": None, "?": "open"}
ATTRIBUTES = [Attribute(name="x", type="integer"), Attribute(name="y", type="integer", maximum=10)]


def run(step, seed):
    draw = random.Random(seed)
    rows = [{"id": str(at), "x": draw.choice(list(NUMBERS)), "y": draw.choice(["", "7"])} for at in range(6)]
    maps = mapped("a.id", "id"), mapped("a.x", "x", values={"two": "2"}, open=["?"]), mapped("a.y", "y")
    spec, tables = checked(spec_with(*maps, step, attributes=ATTRIBUTES)), {"a": pa.Table.from_pylist(rows)}
    output = materialize(spec, tables)
    assert [traced(spec, tables, output, at, "y").result for at in range(output.cells.num_rows)] == output.cells[
        "y"
    ].to_pylist()
    return rows, output


def expression(text):
    return parse_expression(text, lambda _, name: Column(column=name))


@pytest.mark.parametrize("action", ["fill", "replace"])
def test_a_formula_reads_harmonized_values_and_what_is_not_permitted_fails_its_check(action):
    for seed in range(15):
        rows, output = run(Formula(attribute="y", expression=expression("x * 2"), action=action), seed)
        own = [row["y"] * (action == "fill") for row in rows]
        doubled = [{1: "2", 2: "4"}.get(NUMBERS[row["x"]], "") for row in rows]
        assert output.cells["y"].to_pylist() == [a or b for a, b in zip(own, doubled, strict=True)]
        assert output.checks[0].rows == sum(row["x"] == "9" and not y for row, y in zip(rows, own, strict=True))


@pytest.mark.parametrize("action", ["keep", "drop"])
def test_a_selection_reads_harmonized_values_and_leaves_empty_the_rows_that_wait(action):
    for seed in range(15):
        rows, output = run(Select(condition=expression("x >= 2"), action=action), seed)
        kept = [r for r in rows if r["x"] == "?" or (NUMBERS[r["x"]] in (2, 9)) == (action == "keep")]
        assert output.cells["id"].to_pylist() == [row["id"] * (row["x"] != "?") for row in kept]
