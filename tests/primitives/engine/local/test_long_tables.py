"""Tables on disk, a few rows at a time, give what they give in memory."""

import random

import pyarrow as pa
import pytest

from harmolog.primitives.engine.expressions.syntax import parse_expression
from harmolog.primitives.engine.expressions.tree import Column
from harmolog.primitives.engine.local import on_disk
from harmolog.primitives.engine.local.output import materialize
from harmolog.primitives.engine.local.prepared import prepare
from harmolog.primitives.engine.sheet import ACROSS_ROWS
from harmolog.primitives.engine.steps.check import Check
from harmolog.primitives.engine.steps.keep_first import KeepFirst
from harmolog.primitives.engine.steps.merge import Merge
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.parts import parts_of, same_rows
from tests.primitives.engine.specs import checked, mapped, spec_with, steps_of, table
from tests.primitives.tables.long import long_table

SIZE = Attribute(name="size", type="number")
MAPS = mapped("a.id", "id"), mapped("a.size", "size"), mapped("a.sex", "sex", values={"M": "male"}, open=["?"])
JOIN = "join", "id", "b"
SHAPINGS = {
    "stacked": ([], [mapped("b.id", "id")]),
    "left join": ([(*JOIN, "many-to-many")], [mapped("b.site", "site")]),
    "inner join": ([("join", "id + sex", "b", "many-to-many inner")], [mapped("b.site", "site")]),
    "filter, outer join, merge": (
        [("filter", "sex", "F", "drop"), (*JOIN, "many-to-many outer")],
        [mapped("b.site", "site"), Merge(dataset="a", attribute="id")],
    ),
    "keep first": ([], [KeepFirst(dataset="a", attribute="id")]),
    "two groupings": ([], [Merge(dataset="a", attribute="id"), KeepFirst(dataset="a", attribute="sex")]),
}
CONDITIONS = {
    "unique(id, sex)": "id",
    "same(sex, id)": "sex",
    "spelled_once(id)": "id",
    "size <= percentile(size, 80)": "size",
    "one_scale(size)": "size",
    "size < 900": "size",
}


def cohort(seed):
    draw, ids = random.Random(seed), ["", " ", "P-1", *(f"p{n}" for n in range(25))]
    choices = ids, ["M", "F", "?", ""], ["3", "3.5", "4", "5", "4", "3", "", "950"], "xyz"
    return table("id,sex,size,site", *(",".join(map(draw.choice, choices)) for _ in range(40)))


def assert_same(spec, tables):
    held, streamed = materialize(spec, tables), materialize(spec, {n: long_table(t) for n, t in tables.items()})
    assert streamed.cells == held.cells
    assert same_rows(parts_of(streamed.origins), [held.origins])
    for fact in ("usage", "governed", "open_cells", "waiting", "reports", "notes", "checks", "questions"):
        assert getattr(streamed, fact) == getattr(held, fact), fact
    return held


@pytest.mark.parametrize("shaping", SHAPINGS)
def test_steps_give_the_same_rows_origins_and_counts(shaping):
    tables, (rows, later) = {name: cohort(shaping + name) for name in "ab"}, SHAPINGS[shaping]
    steps = steps_of(tables, *rows)
    identifier = Attribute(name="id", type="text", identifier=True)
    made = assert_same(checked(spec_with(*steps, *MAPS, *later, datasets="ab", attributes=[SIZE, identifier])), tables)
    assert made.origins.num_rows


@pytest.mark.parametrize("wide", [3, 4])
def test_the_tables_that_are_matched_are_the_same_too(monkeypatch, wide):
    monkeypatch.setattr(on_disk, "_WIDE", wide)
    tables = {name: cohort(name) for name in "ab"}
    steps = steps_of(tables, (*JOIN, "many-to-many outer"))
    held, streamed = prepare(steps, tables), prepare(steps, {n: long_table(t) for n, t in tables.items()})
    assert {name: cells.slice() for name, cells in streamed.tables.items()} == held.tables


@pytest.mark.parametrize(("seed", "most_listed"), [(0, 100), (1, 100), (2, 6), (3, 2)])
def test_checks_across_rows_fail_alike_before_and_after_their_answers(monkeypatch, seed, most_listed):
    monkeypatch.setattr("harmolog.primitives.engine.steps.check.MOST_LISTED", most_listed)
    tables, draw = {"a": cohort(seed)}, random.Random(seed)
    conditions = {text: parse_expression(text, lambda _, name: Column(column=name), ACROSS_ROWS) for text in CONDITIONS}
    checks = [Check(name=text, says="", attributes=[CONDITIONS[text]], condition=c) for text, c in conditions.items()]
    found = assert_same(spec_with(*MAPS, *checks, attributes=[SIZE]), tables).checks
    assert sum(each.status == "open" for each in found) >= 4
    answered = [
        check.model_copy(update={draw.choice(["keep", "empty", "drop"]): each.unanswered[::2]})
        for check, each in zip(checks, found, strict=True)
    ]
    assert any(
        each.emptied or each.dropped
        for each in assert_same(spec_with(*MAPS, *answered, attributes=[SIZE]), tables).checks
    )


@pytest.mark.parametrize("condition", ["size < 900", "unique(size)"])
def test_an_answer_on_very_many_failing_rows_covers_just_those_in_any_order(monkeypatch, condition):
    monkeypatch.setattr("harmolog.primitives.engine.steps.check.MOST_LISTED", 3)
    parsed = parse_expression(condition, lambda _, name: Column(column=name), ACROSS_ROWS)

    def found(sizes, **answers):
        check = Check(name="c", says="", attributes=["size"], condition=parsed, **answers)
        spec = spec_with(mapped("a.size", "size"), check, attributes=[SIZE])
        return assert_same(spec, {"a": table("size", *map(str, sizes))}).checks[0]

    many, other, few = [1, *[950] * 9, 2], [1, *[950] * 7, 960, 960, 2], [950, 950, 1]
    asked = found(many)
    assert (asked.rows, len(asked.unanswered)) == (9, 1)
    answers = {"keep": found(other).unanswered, "drop": asked.unanswered, "empty": found(few).unanswered}
    assert (found(many[::-1], **answers).dropped, found(other, **answers).status) == (9, "waived")
    assert found(few, **answers).emptied == 2
    assert (found([*many, 950], **answers).status, found([*many, 950], **answers).rows) == ("open", 10)


@pytest.mark.parametrize(("right", "cause"), [(cohort("b"), "Keys repeat"), (table("id", "q", "r"), "share no key")])
def test_a_join_is_refused_in_the_same_words(right, cause):
    tables = {"a": cohort("a"), "b": right}
    spec = spec_with(*steps_of(tables, (*JOIN, "one-to-one")), *MAPS, datasets="ab")
    refusals = []
    for form in (pa.table, long_table):
        with pytest.raises(InputError, match=cause) as refusal:
            materialize(spec, {name: form(cells) for name, cells in tables.items()})
        refusals.append(str(refusal.value))
    assert refusals[0] == refusals[1]
