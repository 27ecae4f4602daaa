import pytest

from harmolog.primitives.engine.local.output import materialize
from harmolog.primitives.engine.local.prepared import prepare
from harmolog.primitives.engine.steps.merge import Merge
from harmolog.primitives.errors import InputError
from tests.primitives.engine.groups import DISAGREE, RULES, grouped, summary, visits
from tests.primitives.engine.specs import checked, lines_of, mapped, spec_with, steps_of, table, traced

VISITS = {"a": table("id,day,Mass (kg),sex", "1,10,70,F", "2,1,80,M", "1,9,72,", "1,11,,F")}


@pytest.mark.parametrize("rule", [*RULES, "count"])
def test_random_rows_group_as_in_a_plain_model_and_what_disagrees_is_empty(rule):
    column, (word, _, order) = "flag" if rule == "any" else "x", rule.partition(" by ")
    made = column if rule == "agree" else "made"
    for seed in range(8):
        rows, cells = visits(seed)
        [step] = steps_of({"a": cells}, ("group", "id", f"made = {word}({column})" * (rule != "agree"), order))
        spec = checked(spec_with(step, mapped(f"a.{made}", "x")))
        output, groups = materialize(spec, {"a": cells}), grouped(rows)
        wanted = [summary(rule, [rows[at] for at in group], column) for group in groups]
        assert output.cells["x"].to_pylist() == ["" if cell is DISAGREE else cell for cell in wanted]
        assert (output.origins["a"].to_pylist(), bool(output.questions)) == (groups, DISAGREE in wanted)
        for at, group in enumerate(groups[:3]):
            cell = traced(spec, {"a": cells}, output, at, "x")
            assert (cell.result, sorted({s.row for s in cell.sources})) == (output.cells["x"][at].as_py(), group)


@pytest.mark.parametrize(
    ("rules", "header", "first"),
    [
        ("last(*)", "id,day,Mass (kg),sex", "1,11,70,F"),
        ("first(Mass (kg)), count(); MAX(day)", "id,day,Mass (kg),sex,count", "1,11,72,F,3"),
        (
            "least([mass (kg)]) | greatest(mass (kg)) | days = list(day)",
            "id,sex,least_Mass (kg),greatest_Mass (kg),days",
            "1,F,70,72,9|10|11",
        ),
    ],
)
def test_rules_as_people_write_them(rules, header, first):
    cells = prepare(steps_of(VISITS, ("group", "ID", rules, "by Day")), VISITS).tables["a"]
    assert (",".join(cells.column_names), lines_of(cells)[0]) == (header, first)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([("group", "id", "mean(day)", "")], "The rules are first"),
        ([("group", "id", "last()", "")], "needs a column"),
        ([("group", "id", "last(id)", "")], "or to a key"),
        ([("group", "id", "sex = last(day)", "")], "already has a column"),
        ([("group", "id", "", ""), ("filter", "day", "10", "drop")], r"disagree on day.*last\(day\).*row 1"),
    ],
)
def test_what_cannot_be_grouped_is_refused(rows, cause):
    with pytest.raises(InputError, match=cause):
        prepare(steps_of(VISITS, *rows), VISITS)


def test_a_grouped_table_is_joined_and_merged_and_still_traced():
    tables = {"b": table("pid,site", "3,u", "1,v", "1,v"), **VISITS}
    group = steps_of(tables, ("group", "id", "n = count()", ""))
    join = steps_of(tables, ("join", "pid", "a: id", "many-to-one"), dataset="b")
    spec = spec_with(
        *group, *join, mapped("b.pid", "id"), mapped("a.n", "n"), Merge(dataset="b", attribute="id"), datasets="ba"
    )
    output = materialize(spec, tables)
    assert (lines_of(output.cells), output.origins["a"].to_pylist()) == (["3,", "1,3"], [[], [0, 2, 3]])
    assert [[s.row for s in traced(spec, tables, output, row, "n").sources] for row in (0, 1)] == [[], [0, 2, 3]]
