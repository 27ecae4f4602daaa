import re

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harmolog.primitives.engine.expressions.evaluation import Cases, evaluate
from harmolog.primitives.engine.expressions.functions import FUNCTIONS
from harmolog.primitives.engine.expressions.syntax import OPERATORS, expression_text, parse_expression
from harmolog.primitives.engine.expressions.tree import Column, Number, Text, call
from harmolog.primitives.engine.local.prepared import prepare
from harmolog.primitives.engine.steps.registry import parse_step
from harmolog.primitives.errors import InputError
from tests.shared_data import ROOT

MANUAL = (ROOT / "docs/how-to/transforms.md").read_text()
HEADER, _, ROW, _, _, *EXAMPLES = [
    [cell.strip(" `") for cell in line.strip("|").split("|")]
    for line in MANUAL.partition("for this row:")[2].partition("\n## ")[0].splitlines()
    if line.startswith("|")
]
ODD_CELLS = [
    "",
    " ",
    "NA",
    "0",
    "-1",
    "1.5",
    "1e99",
    "-1e-99",
    "9" * 60,
    "2020",
    "2020-02-29",
    "03/04/2020",
    "yes",
    "é\n",
]


def computed(expression, **cells):
    table = pa.table({name: [cell] for name, cell in cells.items()})
    step = parse_step("transform", "d", "new", expression, "", {"d": table.column_names})
    return prepare([step], {"d": table}).tables["d"]["new"][0].as_py()


@pytest.mark.parametrize(("expression", "result"), [example[:2] for example in EXAMPLES])
def test_the_manuals_examples(expression, result):
    assert computed(expression, **dict(zip(HEADER, ROW, strict=True))) == result


def test_the_manual_names_every_function_that_is_not_an_operator():
    named = set(re.findall(r"\w+", " ".join(re.findall("`(.*?)`", MANUAL))))
    assert set(FUNCTIONS) - named - {function for function, _ in OPERATORS.values()} == {"negate"}


@pytest.mark.parametrize(
    ("expression", "cell", "result"),
    [
        ("=ROUND(X; 1)", " 2.25 ", "2.3"),
        ("round(x)", "−2.5", "-3"),
        ("round(x, 1)", "-0.04", "0.0"),
        ("round(x, -1)", "155", "160"),
        ("floor(x) & ceil(x) & abs(x)", "-1.5", "-2-11.5"),
        ("x + 0.2", "0.1", "0.3"),
        ("x / 3 * 3", "1", "1"),
        ("x × 2 − 6 ÷ 3", "4", "6"),
        ("-x ^ 2", "3", "-9"),
        ("x ^ 50", "2", "1125899906842624"),
        ("x ^ -1", "4", "0.25"),
        ("mod(x, 3)", "-1", "2"),
        ("log10(x) + ln(1)", "1000", "3"),
        ("sum(x, 1, 2) + max(x, 9)", "10", "23"),
        ("min(x, 2020-03-01)", "5 Jan 2020", "2020-01-05"),
        ("floor(convert(x, 'years', 'days'))", "71", "25932"),
        ("convert(x, “°F”, “°C”)", "98.6", "37"),
        ("bins(x, 'child', 18, 'adult')", "17.99", "child"),
        ("bins(x, 'child', 18, 'adult')", "", ""),
        ("2020-01-01", "", "2020-01-01"),
        ("007", "", "007"),
        ("1.50", "", "1.50"),
        ("x = 007", "7", "no"),
        ("x = 7", "007", "yes"),
        ("x = 7", "NA", "no"),
        ("x != 'a'", "", ""),
        ("x = ''", "", "yes"),
        ("x not in (1, 2) or x = 1", "2.0", "no"),
        ("if(x > 1, TRUE, FALSE)", "2", "yes"),
        ("if(x = 0, 'none', 1 / x)", "0", "none"),
        ("x = 'NA' or x > 1", "NA", "yes"),
        ("x >= 2020-01-01", "Feb 3, 2020", "yes"),
        ("date(x)", "March 2020", "2020-03"),
        ("month(x) & '/' & day(x)", "2020-03-04T10:00:00Z", "3/4"),
        ("days_between(x, 2020-01-01)", "2020-03-01", "-60"),
        ("months_between(x, 2020-02-29)", "2020-01-31", "0"),
        ("years_between(x, 2021-02-28)", "2020-02-29", "0"),
        ("split(x, ' ', 2)", "Stage \u00a0II", "II"),
        ("split(x, ';', -1)", "a; b", "b"),
        ("right(x, 9) & len(x)", "Ménière", "Ménière7"),
        ("trim(lower(x))", " A  B ", "a b"),
        ("extract(x, '(?i)g[1-3]')", "line\nFIGO G2", "G2"),
        ("extract(x, 'a')", "", ""),
        ("x & '-1'", "", ""),
        ("def f(X): return X * 2", "07", "0707"),
        ("def f(x): return 'filled'", "", ""),
        ("if_error(python('def f(n): return n', x + 1), 'odd')", "NA", "odd"),
    ],
)
def test_an_expression_as_a_curator_types_it(expression, cell, result):
    assert computed(expression, x=cell) == result


def test_a_header_alone_needs_no_brackets():
    assert computed("t-stage", **{"t-stage": "T1", "t": "3", "stage": "2"}) == "T1"


@pytest.mark.parametrize(
    ("expression", "cell", "message"),
    [
        *[("x * 2", cell, "is not a plain number") for cell in ("NA", "1,5", ">=90", "nan", "1e999", "2-Jan")],
        ("1 / x", "0", "divides by zero"),
        ("9 ^ 9 ^ x", "9", "out of range"),
        ("10 ^ x", "-300", "out of range"),
        ("sqrt(x)", "-1", "undefined"),
        ("ln(x)", "0", "no logarithm"),
        ("date(x)", "03/04/2020", "day-first or month-first"),
        ("year(x)", "13/04/20", "no century"),
        ("days_between(x, 2020-01-01)", "2019-03", "has no day"),
        ("x > 2020-01-01", "2020", "'2020' has no day"),
        ("make_date(2021, 2, x)", "29", "not a date"),
        ("split(x, '/', 2)", "90", "has no part 2"),
        ("split(x, '', 1)", "a", "needs a separator"),
        ("extract(x, '[0-9]')", "none", "does not match"),
        ("extract(x, '(')", "", "RE2"),
        ("if(x, 1, 2)", "maybe", "neither yes nor no"),
        ("convert(x, 'kg', 'cm')", "", "measure different things"),
        ("convert(x, 'kg^99^99', 'g')", "", "no unit"),
        ("bins(x, 'a', 9, 'b', 5, 'c')", "", "rising numbers"),
        ("Poland", "", "Put text in quotes"),
        ("rond(x)", "", "Nearest: 'round'"),
        ("round(x, 1, 2)", "", r"Write round\(x, places\?\)"),
        ("1 < x < 3", "", "`and` between"),
        ("x * 2,5", "", "character 6"),
        ("x + 1e99999", "", "not a plain number"),
        ("def f(y): return y", "", "no column 'y'"),
        ("python('def f(a, b): return a', x)", "", "one parameter for each column"),
        pytest.param("(" * 5000, "", "too deeply nested", id="parentheses"),
        pytest.param("x in (" * 5000, "", "too deeply nested", id="lists"),
        pytest.param("replace(" * 8 + "x" + ", 'a', 'aaaaaaaaaa')" * 8, "a", "longer than", id="growth"),
    ],
)
def test_what_cannot_be_computed_is_refused_with_its_cause(expression, cell, message):
    with pytest.raises(InputError, match=message):
        computed(expression, x=cell)


def calls(arguments):
    plain = {name: f.parameters.split(", ") for name, f in FUNCTIONS.items() if '"' not in f.parameters}
    counts = {name: len(names) - (names[-1] == "...") for name, names in plain.items() if name not in ("bins", "split")}
    counts |= {"date": 1, "year": 1, "month": 1, "days_between": 2, "years_between": 2, "add_days": 2}
    return st.sampled_from(sorted(counts)).flatmap(
        lambda name: st.tuples(*[arguments] * counts[name]).map(lambda given: call(name, *given))
    )


COLUMNS = [Column(column="a"), Column(column="odd] name")]
LEAVES = st.sampled_from([*COLUMNS, Text(text='say "no"'), Number(number="2"), Number(number="-0.5")])
EXPRESSIONS = st.recursive(LEAVES, calls, max_leaves=6)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(EXPRESSIONS)
def test_any_expression_reads_back_as_written_and_survives_odd_cells(expression):
    assert parse_expression(expression_text(expression), lambda _, name: Column(column=name)) == expression
    cases = Cases(len(ODD_CELLS), dict(zip(COLUMNS, (ODD_CELLS, ODD_CELLS[::-1]), strict=True)))
    assert len(evaluate(expression, cases)) == len(ODD_CELLS)
