import pytest

from harmolog.primitives.engine.cells import State
from harmolog.primitives.engine.expressions.tree import Column, Number, call
from harmolog.primitives.engine.local import replay as replaying
from harmolog.primitives.engine.local.output import materialize, rows_with
from harmolog.primitives.engine.spec import dump_spec, parse_spec
from harmolog.primitives.engine.steps.check import Check
from harmolog.primitives.errors import InputError
from tests.primitives.engine.specs import lines_of, mapped, spec_with, table, traced

ID, SIZE = Column(column="id"), Column(column="size")
UNIQUE = Check(name="once", says="It repeats.", attributes=("id",), condition=call("unique", ID))
SMALL = Check(name="small", says="It is large.", attributes=("size",), condition=call("less", SIZE, Number(number="5")))
MAPS = mapped("a.id", "id"), mapped("a.size", "size")


def test_rows_are_compared_across_stacked_datasets():
    spec = spec_with(mapped("a.id", "id"), mapped("b.id", "id"), UNIQUE, datasets="ab")
    tables = {"a": table("id", "p", "q"), "b": table("id", "r", "p")}
    output = materialize(spec, tables)
    assert (lines_of(output.cells), output.open_cells) == (["a,", "a,q", "b,r", "b,"], 2)
    assert output.checks[0].says == "It repeats. In 2 rows: row 1 of a, row 2 of b."
    assert [traced(spec, tables, output, row, "id").state for row in (2, 3)] == [State.FILLED, State.OPEN]


def test_an_answer_covers_as_many_like_rows_as_it_saw():
    seen = materialize(spec_with(*MAPS, SMALL), {"a": table("id,size", "p,7", "q,1")}).checks[0].unanswered
    spec = parse_spec(dump_spec(spec_with(*MAPS, SMALL.model_copy(update={"drop": seen}))))
    tables = {"a": table("id,size", "p,7", "q,1", "p,7")}
    assert lines_of(materialize(spec, tables).cells) == ["q,1", "p,"]
    assert rows_with(spec, tables, 0, "").tolist() == [0, 1]


@pytest.mark.parametrize("last", ["p0", "new"])
def test_a_file_of_many_batches_gives_what_the_whole_table_does(tmp_path, last):
    lines = ["id,size", *(f"p{n},{9 if n % 70_000 == 5 else 1}" for n in range(150_000)), f"{last},1"]
    (tmp_path / "a.csv").write_text("\n".join(lines))
    spec = spec_with(*MAPS, UNIQUE, SMALL)
    done, whole = (
        replaying.replay(spec, [tmp_path / "a.csv"], tmp_path / "out.csv"),
        materialize(spec, {"a": table(*lines)}),
    )
    assert (tmp_path / "out.csv").read_text().splitlines()[1:] == lines_of(whole.cells)
    assert done.open == whole.questions == ["the check 'once'"] * (last == "p0") + ["the check 'small'"]
    assert whole.reports[-1].summary in done.notes


def test_a_check_on_an_attribute_that_the_spec_lacks_is_refused():
    with pytest.raises(InputError, match="'size'"):
        spec_with(MAPS[0], SMALL).layout()
