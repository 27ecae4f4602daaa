"""Both engines give the same rows in the same order, and say the same of them."""

import random
from contextlib import closing
from typing import get_args

import pyarrow as pa
import pytest

from harmolog.primitives.engine.expressions.syntax import parse_expression
from harmolog.primitives.engine.expressions.tree import Column
from harmolog.primitives.engine.local.output import materialize
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.sheet import ACROSS_ROWS
from harmolog.primitives.engine.steps import registry as steps
from harmolog.primitives.engine.steps.check import MOST_LISTED
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.standard import Attribute, Coding
from harmolog.primitives.tables.table import Reading
from tests.primitives.engine.specs import checked, mapped, spec_with, steps_of, table
from tests.spark import in_parts, on_spark

ATTRIBUTES = [
    Attribute(name="id", type="text", identifier=True),
    *(Attribute(name=name, type="number") for name in ("size", "age", "twice")),
    Attribute(name="code", type="text", coding=Coding(source_value="text", domain="domain")),
]
MAPS = mapped("a.id", "id"), mapped("a.size", "size"), mapped("a.sex", "sex", values={"M": "male"}, open=["?"])
JOIN = "join", "id", "b"


def expression(text):
    return parse_expression(text, lambda _, name: Column(column=name), ACROSS_ROWS)


def columns(*names):
    return [ColumnName(dataset="a", column=name) for name in names]


ONCE = steps.Check(name="once", says="", attributes=["site"], condition=expression("unique(id, site)"))
CASES = {
    "cell by cell": (
        [
            ("transform", "label", "id & ':' & site", ""),
            ("gather", "hx_*", "hx", ""),
            ("fold", "tags", "site", ""),
            ("pivot", "sex", "", ""),
            ("split", "tags", "|", "rows"),
            ("unpivot", "size | age", "what | amount", "drop empty"),
        ],
        [
            steps.Reread(dataset="a", column="size", doubt="decimal"),
            *(mapped(f"a.{name}", name) for name in ("id", "label", "hx", "tags", "sex_M", "what", "amount")),
            mapped("b.id", "id"),
        ],
    ),
    "mapped rows": (
        [],
        [
            *MAPS,
            *(mapped(f"a.{source}", name) for source, name in [("age", "age"), ("site", "t"), ("tags", "t")]),
            *(mapped("a.none", name) for name in ("twice", "old", "domain", "where")),
            steps.Coalesce(attribute="t", columns=columns("tags", "site")),
            steps.Formula(attribute="twice", expression=expression("size * 2")),
            steps.LimitAges(days=20_000, ages={"age": 365.25}, hidden=["t"], flag="old"),
            steps.Select(condition=expression("size < 5")),
            steps.Default(attribute="where", text="here"),
            steps.KeepFirst(dataset="a", attribute="id"),
        ],
    ),
    "concepts": (
        [],
        [steps.MapConcepts(dataset="a", column="site", attribute="code", values={"x": "1|2", "y": "3"}, open=["z"])],
    ),
    "group, left join": (
        [("group", "id", "last(size) | n = count()", "by age"), (*JOIN, "one-to-many")],
        [*MAPS, mapped("a.n", "n"), mapped("b.site", "site")],
    ),
    "inner join": ([("join", "id + sex", "b", "many-to-many inner")], [*MAPS, mapped("b.site", "site"), ONCE]),
    "filter, outer join, merge": (
        [("filter", "sex", "F|X", "drop"), (*JOIN, "many-to-many outer")],
        [
            *MAPS,
            mapped("b.site", "site"),
            steps.Merge(dataset="a", attribute="id"),
            steps.Choose(dataset="a", attribute="size", rule="greatest"),
        ],
    ),
    "two groupings": (
        [],
        [*MAPS, steps.Merge(dataset="a", attribute="id"), steps.KeepFirst(dataset="a", attribute="sex")],
    ),
}
CONDITIONS = {
    "unique(id, sex)": "id",
    "same(sex, id)": "sex",
    "spelled_once(id)": "id",
    "among(sex, id)": "sex",
    "size <= percentile(size - percentile(size, 10), 80) + 3": "size",
    "one_scale(size)": "size",
    "size < 900": "size",
}


def cohort(seed):
    draw, ids = random.Random(seed), ["", " ", "P-1", "NA", "0012", *(f"p{n}" for n in range(15))]
    sizes, ticks = ["3", "3.5", "4", "5", "4", "3", "", "950"], ["yes", "no", ""]
    choices = ids, ["M", "F", "f", "?", ""], sizes, "xyz", ["30", "47", "61"], ["u|v", "Other", ""], ticks, ticks, [""]
    rows = (",".join(map(draw.choice, choices)) for _ in range(40))
    return table("id,sex,size,site,age,tags,hx_a,hx_b,none", *rows)


def spec_of(case, tables):
    rows, later = CASES[case]
    spec = spec_with(*steps_of(tables, *rows), *later, datasets="ab", attributes=ATTRIBUTES)
    if case == "concepts":
        attributes = (*spec.standard.attributes, *(Attribute(name=n, type="text") for n in ("domain", "text")))
        spec = spec.model_copy(update={"standard": spec.standard.model_copy(update={"attributes": attributes})})
    return checked(spec)


@pytest.fixture
def on_both(spark, tmp_path_factory):
    from harmolog.primitives.engine.spark.execution import SparkExecution
    from harmolog.primitives.engine.spark.sources import Source, files_in
    from harmolog.primitives.engine.spark.tasks import Kept
    from harmolog.primitives.lake.survey import survey

    def source(name, cells):
        files = files_in(in_parts(tmp_path_factory.mktemp("lake") / name, cells, cells.num_rows // 3))
        survey(found := Source.of_files(spark, f"dataset {name!r}", files, Reading()))
        return found

    def on_spark(spec, tables, partial):
        with closing(Kept()) as kept:
            run = SparkExecution(spec, {n: source(n, t) for n, t in tables.items()}, kept, partial=partial)
            return run, [row for part in run.take(lambda own: [b.to_pylist() for b in own]) for b in part for row in b]

    def compare(spec, tables, *, partial=False):
        try:
            local = materialize(spec, tables, partial=partial)
        except InputError as error:
            with pytest.raises(InputError) as refusal:
                on_spark(spec, tables, partial)
            assert str(refusal.value) == str(error)  # noqa: PT017
            return str(error)
        run, rows = on_spark(spec, tables, partial)
        assert rows == local.cells.to_pylist()
        assert (run.open_cells, dict(run.waiting), run.governed()) == (local.open_cells, local.waiting, local.governed)
        assert (run.reports(), run.notes(), run.questions()) == (local.reports, local.notes, local.questions)
        assert [each.model_dump() for each in run.checking.findings()] == [each.model_dump() for each in local.checks]
        return local

    return compare


def test_the_cases_hold_every_kind_of_step():
    specs = [spec_of(case, {name: cohort(name) for name in "ab"}) for case in CASES]
    assert {type(step) for spec in specs for step in spec.steps} == set(get_args(get_args(steps.AnyStep)[0]))


class TestOnSpark:
    pytestmark = on_spark

    @pytest.mark.parametrize("case", CASES)
    def test_every_step_gives_the_same_rows_and_counts(self, on_both, case):
        tables = {name: cohort(case + name) for name in "ab"}
        assert on_both(spec_of(case, tables), tables).cells.num_rows

    def test_checks_across_rows_fail_alike_before_and_after_their_answers(self, on_both):
        # Twice over, so that rows which fail alike lie in different pieces.
        tables, fates = {"a": pa.concat_tables([cohort(0)] * 2)}, ["keep", "empty", "drop"] * 3
        checks = [
            steps.Check(name=text, says="", attributes=[name], condition=expression(text))
            for text, name in CONDITIONS.items()
        ]
        found = on_both(spec_with(*MAPS, *checks, attributes=ATTRIBUTES), tables).checks
        assert {each.status for each in found} == {"open"}
        answered = [
            check.model_copy(update={fate: each.unanswered[: len(each.unanswered) // 2 : 3]})
            for check, each, fate in zip(checks, found, fates, strict=False)
        ]
        found = on_both(spec_with(*MAPS, *answered, attributes=ATTRIBUTES), tables).checks
        assert any(each.emptied for each in found)
        assert any(each.dropped for each in found)

    def test_very_many_failing_rows_have_one_answer_across_pieces(self, on_both):
        cells = pa.concat_tables([cohort(0)] * (MOST_LISTED // cohort(0).num_rows * 2))
        check = steps.Check(name="once", says="", attributes=["id"], condition=expression("unique(id)"))
        [asked] = on_both(spec_with(*MAPS, check, attributes=ATTRIBUTES), {"a": cells}).checks
        answered = spec_with(*MAPS, check.model_copy(update={"drop": asked.unanswered}), attributes=ATTRIBUTES)
        assert on_both(answered, {"a": cells}).checks[0].dropped == asked.rows > MOST_LISTED
        assert on_both(answered, {"a": cells.slice(10)}).checks[0].status == "open"

    @pytest.mark.parametrize(
        ("right", "cause"),
        [(cohort("b"), "Keys repeat"), (table("id", "P2", "q", "r"), "letter case"), (table("x", *"123"), "Without")],
    )
    def test_a_join_is_refused_in_the_same_words(self, on_both, right, cause):
        tables = {"a": cohort("a"), "b": cohort("b")}
        spec = spec_with(*steps_of(tables, (*JOIN, "many-to-one")), *MAPS, datasets="ab")
        assert cause in on_both(spec, tables | {"b": right})

    def test_values_that_the_spec_lacks_are_refused_or_left_empty_alike(self, on_both):
        tables = {"a": cohort("a")}
        spec = spec_with(mapped("a.site", "size"), mapped("a.gone", "id"), attributes=ATTRIBUTES)
        assert "first in row" in on_both(spec, tables)
        assert on_both(spec, tables, partial=True).open_cells
