import pytest

from harmolog.primitives.engine.expressions.tree import Column, call
from harmolog.primitives.engine.local.output import materialize, rows_with
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.rows import rows_from
from harmolog.primitives.engine.steps.coalesce import Coalesce
from harmolog.primitives.engine.steps.derive import Derive
from harmolog.primitives.engine.steps.keep_first import KeepFirst
from harmolog.primitives.engine.steps.unpivot import Unpivot
from harmolog.primitives.engine.trace import attributes_fed
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.standard import Attribute
from tests.primitives.engine.specs import lines_of, mapped, spec_with, table, traced

TWO_COLUMNS = mapped("a.x", "t", left_out=["NA"], open=["?"]), mapped("a.y", "t")
TABLES = {"a": table("x,y", "1,2", ",3", "NA,4", "?,5", ",")}
IN_ORDER = Coalesce(attribute="t", columns=[ColumnName(dataset="a", column=name) for name in "xy"])


def test_m11_two_columns_never_overwrite_one_attribute():
    with pytest.raises(InputError, match="Choose one, or coalesce"):
        materialize(spec_with(*TWO_COLUMNS), TABLES)
    draft = materialize(spec_with(*TWO_COLUMNS, IN_ORDER.model_copy(update={"open": True})), TABLES)
    assert (lines_of(draft.cells), draft.open_cells) == ([""] * 5, 4)


def test_a_coalesce_passes_over_what_is_left_out_and_waits_for_what_is_open():
    spec = spec_with(*TWO_COLUMNS, IN_ORDER)
    output = materialize(spec, TABLES)
    assert (lines_of(output.cells), output.open_cells) == (["1", "3", "4", "", ""], 1)
    assert output.usage == {0: {"": 1, "NA": 1, "?": 1}, 1: {"": 2}}
    assert [traced(spec, TABLES, output, row, "t").result for row in range(5)] == lines_of(output.cells)
    assert [cell.column for cell in traced(spec, TABLES, output, 2, "t").sources] == ["x", "y"]
    assert (rows_with(spec, TABLES, 0, "NA").tolist(), rows_with(spec, TABLES, 1, "").tolist()) == ([2], [1, 2])


def test_keep_first_drops_later_rows_of_a_value_and_counts_them():
    spec = spec_with(mapped("a.id", "id"), mapped("a.x", "x"), KeepFirst(dataset="a", attribute="id"))
    output = materialize(spec, {"a": table("id,x", "P1,1", ",2", "P1,3", ",4", "P2,5")})
    assert lines_of(output.cells) == ["P1,1", ",2", ",4", "P2,5"]
    assert (output.reports[0].dropped, rows_from(output.origins, "a", 2), rows_from(output.origins, "a", 4)) == (
        1,
        [],
        [3],
    )


def test_a_union_names_its_datasets_what_each_lacks_and_where_identifiers_overlap():
    steps = mapped("a.id", "id"), mapped("a.x", "x"), mapped("b.key", "id", values={"p2": "P2"})
    spec = spec_with(*steps, datasets="ab", attributes=[Attribute(name="id", type="text", identifier=True)])
    tables = {"a": table("id,x", "P1,1", "P2,2", ",3"), "b": table("key", "P3", "p2", "")}
    output = materialize(spec, tables)
    assert lines_of(output.cells) == ["a,P1,1", "a,P2,2", "a,,3", "b,P3,", "b,P2,", "b,,"]
    assert output.notes == ["b lacks x: those cells are empty.", "Identifiers overlap: a and b share 1 value of id."]
    assert rows_with(spec, tables, 2, "p2").tolist() == rows_from(output.origins, "b", 1) == [4]


def test_a_column_feeds_attributes_through_the_columns_made_from_it():
    spec = spec_with(
        Unpivot(dataset="a", columns=["p", "q"], name_column="visit", value_column="v"),
        Derive(dataset="a", column="d", expression=call("upper", Column(column="v"))),
        *(mapped(f"a.{name}", name) for name in ("id", "v", "d")),
    )
    assert [attributes_fed(spec, "a", name) for name in ("q", "id", "other")] == [["v", "d"], ["id"], []]
    assert rows_from(materialize(spec, {"a": table("id,p,q", "1,a,b", "2,c,d")}).origins, "a", 1) == [2, 3]


@pytest.mark.parametrize("count", [5, 500])
def test_few_and_many_distinct_numbers_are_checked_alike(count):
    spec = spec_with(mapped("a.x", "n"), attributes=[Attribute(name="n", type="integer", minimum=0, maximum=1000)])
    numbers = [str(n) for n in range(count)]
    output = materialize(spec, {"a": table("x", *numbers, "1000", "7.0", "1001", "-1", "1.5")}, partial=True)
    assert lines_of(output.cells) == [*numbers, "1000", "7", "", "", ""]


def test_a_table_with_no_rows_gives_an_output_with_none():
    output = materialize(spec_with(*TWO_COLUMNS, IN_ORDER, KeepFirst(dataset="a", attribute="t")), {"a": table("x,y")})
    assert output.cells.shape == (0, 1)


@pytest.mark.parametrize(
    ("undecided", "states"), [(False, "FILLED FILLED LEFT_OUT OPEN EMPTY"), (True, "OPEN OPEN LEFT_OUT OPEN EMPTY")]
)
def test_a_trace_calls_open_the_cells_that_the_output_counts_as_open(undecided, states):
    spec = spec_with(*TWO_COLUMNS, IN_ORDER.model_copy(update={"open": undecided}))
    tables = {"a": table("x,y", "1,2", "NA,3", "NA,", "?,5", ",")}
    output = materialize(spec, tables)
    assert [traced(spec, tables, output, row, "t").state.name for row in range(5)] == states.split()
    assert output.open_cells == states.count("OPEN")
