import pytest

from harmolog.primitives.engine.local.output import materialize, rows_with
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.steps.choose import Choose
from harmolog.primitives.engine.steps.join import Join
from harmolog.primitives.engine.steps.merge import Merge
from harmolog.primitives.standards.standard import Attribute
from tests.primitives.engine.groups import DISAGREE, RULES, grouped, summary, visits
from tests.primitives.engine.specs import lines_of, mapped, spec_with, table, traced

MERGE = Merge(dataset="a", attribute="id")


def merging(rule="agree", column="x", attributes=(), **options):
    rule, _, order = rule.partition(" by ")
    order = ColumnName(dataset="a", column=order) if order else None
    chosen = [] if rule == "agree" else [Choose(dataset="a", attribute="x", rule=rule, order=order)]
    return spec_with(mapped("a.id", "id"), mapped(f"a.{column}", "x", **options), *chosen, MERGE, attributes=attributes)


@pytest.mark.parametrize("rule", RULES)
def test_random_rows_merge_as_in_a_plain_model_and_are_traced_to_all_their_rows(rule):
    column = "flag" if rule == "any" else "x"
    for seed in range(12):
        (rows, cells), spec = visits(seed), merging(rule, column)
        output, groups = materialize(spec, {"a": cells}), grouped(rows)
        wanted = [summary(rule, [rows[at] for at in group], column) for group in groups]
        assert output.cells["x"].to_pylist() == ["" if cell is DISAGREE else cell for cell in wanted]
        assert (output.origins["a"].to_pylist(), output.open_cells) == (groups, wanted.count(DISAGREE))
        for at, group in enumerate(groups[:3]):
            cell = traced(spec, {"a": cells}, output, at, "x")
            assert (cell.result, sorted({s.row for s in cell.sources})) == (output.cells["x"][at].as_py(), group)


@pytest.mark.parametrize(
    ("cells", "greatest"),
    [
        (["Visit 10", "visit 9"], "Visit 10"),
        (["2020-01-09", "5 May 2019", "2020-01-08T23:59"], "2020-01-09"),
        (["High", "Low"], ""),
        (["T1b", "T2a"], ""),
        (["03/04/2020", "04/03/2020"], ""),
        (["7", ">= 90"], ""),
        (["None", "Mild"], ""),
    ],
)
def test_cells_are_put_in_order_only_on_one_scale(cells, greatest):
    output = materialize(merging("greatest"), {"a": table("id,x", *(f"P,{cell}" for cell in cells))})
    assert (lines_of(output.cells), output.open_cells) == ([f"P,{greatest}"], int(not greatest))


def test_harmonized_values_are_compared_and_an_open_one_holds_its_cell():
    spec = merging(values={"F": "f", "Female": "f"}, left_out=["-9"], open=["?"])
    tables = {"a": table("id,x", "1,F", "2,F", "1,Female", "2,?", "1,-9")}
    output = materialize(spec, tables)
    assert (lines_of(output.cells), output.open_cells) == (["1,f", "2,"], 1)
    assert (rows_with(spec, tables, 1, "F").tolist(), rows_with(spec, tables, 1, "-9").tolist()) == ([0, 1], [0])


def test_equal_numbers_agree_and_lists_are_put_together():
    numbers = merging(attributes=[Attribute(name="x", type="number")])
    assert lines_of(
        materialize(numbers, {"a": table("id,x", "1,6.50", "1,6.5", "2,10", "2,10.0", "3,10", "3,100")}).cells
    ) == ["1,6.50", "2,10", "3,"]
    lists = merging(attributes=[Attribute(name="x", type="text", many=True)])
    assert lines_of(materialize(lists, {"a": table("id,x", "1,a|b", "1,c|a")}).cells) == ["1,a|b|c"]


def test_joined_rows_merge_beside_a_dataset_that_is_stacked():
    join = Join(dataset="a", right="b", keys=["id"], right_keys=["id"], cardinality="one-to-many")
    spec = spec_with(join, mapped("c.id", "id"), mapped("a.id", "id"), mapped("b.x", "x"), MERGE, datasets="cab")
    tables = {"c": table("id", "1", "1"), "a": table("id", "2", "1"), "b": table("id,x", "1,", "1,u")}
    output = materialize(spec, tables)
    assert lines_of(output.cells) == ["c,1,", "c,1,", "a,2,", "a,1,u"]
    assert [output.origins[name].to_pylist()[2:] for name in "ab"] == [[[0], [1]], [[], [0, 1]]]
    assert [traced(spec, tables, output, row, "x").result for row in range(4)] == ["", "", "", "u"]
