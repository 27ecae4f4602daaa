from harmolog.primitives.engine.builder import Mapped, UnitChoice, Unmapped, ValueChoice, build_spec
from harmolog.primitives.engine.expressions.tree import Column
from harmolog.primitives.engine.local.output import materialize
from harmolog.primitives.engine.spec import SpecDataset, dump_spec
from harmolog.primitives.engine.steps.derive import Derive
from harmolog.primitives.engine.steps.keep_first import KeepFirst
from harmolog.primitives.standards.standard import Attribute, Standard
from tests.primitives.engine.specs import lines_of, table

STANDARD = Standard(
    name="s",
    version="1",
    attributes=[
        Attribute(name="unused", type="text"),
        Attribute(name="days", type="integer", unit="days"),
        Attribute(name="gender", type="category", values=["male", "female"]),
    ],
)
SEX, AGE = Mapped("a", "sex", "gender"), Mapped("a", "copy", "days")
PARTS = [
    KeepFirst(dataset="a", attribute="gender"),
    ValueChoice(SEX, "M", "male"),
    SEX,
    Unmapped("a", "note"),
    ValueChoice(SEX, "?", None, open=True),
    AGE,
    ValueChoice(SEX, "NA", None),
    UnitChoice(AGE, "weeks"),
    Derive(dataset="a", column="copy", expression=Column(column="age")),
    Unmapped("a", "site", open=True),
    Unmapped("a", "age"),
    ValueChoice(Mapped("a", "note", "unused"), "x", "y"),
]


def built(parts):
    return build_spec(STANDARD, [SpecDataset(name="a")], parts, [("a", c) for c in ("sex", "age", "site", "note")])


def test_parts_in_any_order_make_a_spec_and_each_step_names_its_parts():
    result = built(PARTS)
    assert [step.step for step in result.spec.steps] == ["derive", "map", "map", "keep_first"]
    assert result.makers == [[8], [2, 4, 1, 6], [5, 7], [0]]
    assert [name.column for name in result.spec.left_out] == ["age", "note"]
    assert result.spec.questions() == ["value '?' of 'sex'", "the attribute of 'site'"]
    output = materialize(result.spec, {"a": table("sex,age", "M,1", "M,2", "NA,3", "?,4")})
    assert (output.cells.column_names, lines_of(output.cells)) == (["gender", "days"], ["male,7", ",21", ",28"])
    assert (output.open_cells, output.governed) == (1, [3, 3, 3, 6])


def test_only_the_order_of_steps_and_mappings_shows_in_the_spec():
    others = [part for part in reversed(PARTS) if part not in (SEX, AGE)]
    assert dump_spec(built([SEX, AGE, *others]).spec) == dump_spec(built(PARTS).spec)
