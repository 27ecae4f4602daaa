import random

import numpy as np
import pytest

from harmolog.primitives.engine.cells import Cells, State
from harmolog.primitives.engine.expressions.evaluation import Cases, evaluate
from harmolog.primitives.engine.expressions.syntax import parse_expression
from harmolog.primitives.engine.expressions.tree import Column
from harmolog.primitives.engine.sheet import ACROSS_ROWS, Sheet
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.buffers import text_array


def parsed(condition):
    return parse_expression(condition, lambda _, name: Column(column=name), ACROSS_ROWS)


def failing(condition, **columns):
    """`a`, `b` and `c` hold numbers, and any other column categories."""
    rows = len(next(iter(columns.values())))
    cells = {n: Cells(np.arange(rows), text_array(t), np.full(rows, State.FILLED)) for n, t in columns.items()}
    attributes = {name: Attribute(name=name, type="number" if name in "abc" else "category") for name in columns}
    return np.flatnonzero(Sheet(cells, attributes, rows).fails(parsed(condition))).tolist()


@pytest.mark.parametrize(
    "condition",
    [
        "a + b = c",
        "a * 3 <= c or b > 0",
        "not (a < b and b < c)",
        "abs(a - b) != max(c, 0.2)",
        "coalesce(a, b, 0) >= -c ^ 2",
        "a / b < 1",
        "is_empty(a) or round(b) = 0",
        "coalesce(a < b, c > 0)",
        "if(a > 0, b, c) > 0.1",
    ],
)
def test_a_condition_fails_where_exact_arithmetic_says_no(condition):
    chance = random.Random(condition)
    columns = {name: chance.choices(["", "0.1", "0.2", "0.3", "-1", "2.5"], k=300) for name in "abc"}
    exact = evaluate(parsed(condition), Cases(300, {Column(column=name): texts for name, texts in columns.items()}))
    assert failing(condition, **columns) == [row for row, truth in enumerate(exact) if truth == "no"] != []


def test_a_row_for_which_a_condition_cannot_be_computed_fails():
    assert failing("word > 2", word=["3", "three", ""]) == [1]


def test_conditions_across_rows():
    assert failing("unique(x, y)", x=["p", "p", "p", "", ""], y=["1", "2", "1", "", ""]) == [0, 2]
    sexes = ["male", "unknown", "", "male", "female", "male", "female"]
    assert failing("same(sex, id)", sex=sexes, id=["p", "p", "p", "q", "q", "", ""]) == [3, 4]
    ids = ["É-1", "é 1", "E-1", "甲1", "乙1", "p\n1", "P1", "Ｐ１", "x", "x"]
    assert failing("spelled_once(id)", id=ids) == [0, 1, 5, 6, 7]
    assert failing("a <= percentile(a, 50)", a=["1", "", "2", "9"]) == [3]
