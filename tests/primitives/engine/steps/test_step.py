"""A step that the engine has never heard of, registered as a real one would be."""

import runpy
from typing import Annotated, Literal

import numpy as np
import pyarrow.compute as pc
import pytest
from pydantic import Field

from harmolog.primitives.engine import spec as spec_module
from harmolog.primitives.engine.cells import State, Trace
from harmolog.primitives.engine.local.output import materialize
from harmolog.primitives.engine.local.replay import replay
from harmolog.primitives.engine.steps import registry
from harmolog.primitives.engine.steps.map import MapColumn
from harmolog.primitives.engine.steps.step import TableStep
from harmolog.primitives.engine.trace import attributes_fed
from harmolog.primitives.errors import InputError
from tests.primitives.engine.specs import lines_of, mapped, spec_with, table, traced


class Shout(TableStep):
    """Keeps the rows where a column is filled, and adds that column in capitals."""

    step: Literal["shout"] = "shout"
    column: str

    answer_kind = "shout"

    @classmethod
    def parse(cls, names, column, value, target):
        return cls(dataset=names.dataset, column=names.own(column))

    def sentence(self):
        return f"Shout {self.column!r}."

    def reads(self):
        return self.own(self.column)

    def makes(self):
        return self.own("loud")

    def apply(self, stacks, context):
        kept = stacks[0].take(np.flatnonzero(stacks[0].columns[self.reads()[0]].to_numpy() != ""))
        context.tally.add(dropped=stacks[0].rows - kept.rows)
        return kept.adding(self.makes()[0], pc.utf8_upper(kept.columns[self.reads()[0]]).combine_chunks())

    def trace(self, index, name, row):
        cell = row.cell(self.reads()[0], index)
        return Trace.of(cell.result.upper(), State.FILLED, [cell], [index])


@pytest.fixture
def spec(monkeypatch):
    """A spec with the step, from a row of an answers file and through its JSON."""
    monkeypatch.setattr(registry, "AnyTableStep", registry.AnyTableStep | Shout)
    monkeypatch.setattr(registry, "AnyStep", Annotated[registry.AnyTableStep | MapColumn, Field(discriminator="step")])
    fresh = runpy.run_path(spec_module.__file__)
    step, plain = registry.parse_step("shout", "a", "X", "", "", {"a": ["x"]}), spec_with(mapped("a.loud", "t"))
    made = fresh["Spec"](standard=plain.standard, datasets=[{"name": "a"}], steps=[step, *plain.steps])
    return fresh["parse_spec"](fresh["dump_spec"](made))


def test_a_new_step_is_run_reported_and_explained(spec):
    tables = {"a": table("x", "p", "", "q")}
    output = materialize(spec, tables)
    assert lines_of(output.cells) == ["P", "Q"]
    assert output.reports[0].summary == "Shout 'x'. 3 rows became 2, with 1 dropped."
    trace = traced(spec, tables, output, 1, "t")
    assert (trace.result, trace.steps, [(cell.row, cell.value) for cell in trace.sources]) == ("Q", [0, 1], [(2, "q")])
    assert attributes_fed(spec, "a", "x") == ["t"]


def test_a_new_step_is_replayed_and_says_what_a_file_lacks(spec, tmp_path):
    (tmp_path / "new.csv").write_text("id,x\n1,r\n2,\n")
    replay(spec, [tmp_path / "new.csv"], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "t\nR\n"
    with pytest.raises(InputError, match="Without 'x' this step cannot be done: Shout 'x'"):
        materialize(spec, {"a": table("y", "1")}, partial=True)
