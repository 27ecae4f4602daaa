import pyarrow as pa
import pytest

from harmolog.primitives.engine.local.execution import Source, execute
from harmolog.primitives.engine.local.output import materialize
from harmolog.primitives.engine.names import ColumnName
from harmolog.primitives.engine.rows import origins_of
from harmolog.primitives.engine.steps.choose import Choose
from harmolog.primitives.engine.steps.merge import Merge
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables import parts
from tests.primitives.engine.groups import visits
from tests.primitives.engine.specs import checked, mapped, spec_with, steps_of

TABLES = {"a": pa.concat_tables([visits(seed)[1] for seed in range(4)]).combine_chunks()}
LATEST = Choose(dataset="a", attribute="x", rule="last", order=ColumnName(dataset="a", column="day"))
SHAPES = {
    "merge": [LATEST, Merge(dataset="a", attribute="id")],
    "group": steps_of(TABLES, ("group", "id + flag", "last(x)", "day")),
    "split": steps_of(TABLES, ("group", "id", "list(x) | list(flag)", ""), ("split", "x | flag", "|", "rows")),
}


def in_parts(columns):
    return (TABLES["a"].select(columns).slice(start, 3) for start in range(0, TABLES["a"].num_rows, 3))


@pytest.mark.parametrize("shape", SHAPES)
def test_batches_of_whole_groups_give_what_the_whole_table_does(monkeypatch, shape):
    maps = (mapped(f"a.{name}", name) for name in ("id", "x", "flag"))
    spec = checked(spec_with(*SHAPES[shape], *maps, attributes=[Attribute(name="id", type="text", identifier=True)]))
    whole = materialize(spec, TABLES)
    monkeypatch.setattr(parts, "MOST_PART_ROWS", 7)
    execution, made = execute(spec, {"a": Source("a", TABLES["a"].column_names, in_parts)}, list)
    assert len(made) > 1
    assert [row for part in made for row in part.cells.to_pylist()] == whole.cells.to_pylist()
    assert origins_of(["a"], [part.stack for part in made]).to_pylist() == whole.origins.to_pylist()
    assert execution.checking.findings() == whole.checks
