"""The steps that a spec may hold. A new one is named in one of the unions."""

from collections.abc import Mapping, Sequence
from typing import Annotated, get_args

from pydantic import Field

from harmolog.primitives.engine.names import Names
from harmolog.primitives.engine.steps.check import Check
from harmolog.primitives.engine.steps.choose import Choose
from harmolog.primitives.engine.steps.coalesce import Coalesce
from harmolog.primitives.engine.steps.concepts import MapConcepts
from harmolog.primitives.engine.steps.default import Default
from harmolog.primitives.engine.steps.derive import Derive
from harmolog.primitives.engine.steps.filter import Filter
from harmolog.primitives.engine.steps.fold import Fold
from harmolog.primitives.engine.steps.formula import Formula
from harmolog.primitives.engine.steps.gather import Gather
from harmolog.primitives.engine.steps.group import Group
from harmolog.primitives.engine.steps.join import Join
from harmolog.primitives.engine.steps.keep_first import KeepFirst
from harmolog.primitives.engine.steps.limit_ages import LimitAges
from harmolog.primitives.engine.steps.map import MapColumn
from harmolog.primitives.engine.steps.merge import Merge
from harmolog.primitives.engine.steps.pivot import Pivot
from harmolog.primitives.engine.steps.reread import Reread
from harmolog.primitives.engine.steps.select import Select
from harmolog.primitives.engine.steps.split import Split
from harmolog.primitives.engine.steps.step import TableStep
from harmolog.primitives.engine.steps.unpivot import Unpivot
from harmolog.primitives.errors import UnknownName

AnyTableStep = Derive | Filter | Join | Unpivot | Pivot | Group | Split | Gather | Fold
AnySourceStep = Reread | AnyTableStep
AnyStep = Annotated[
    AnySourceStep
    | MapColumn
    | MapConcepts
    | Coalesce
    | Choose
    | Merge
    | Formula
    | LimitAges
    | KeepFirst
    | Select
    | Default
    | Check,
    Field(discriminator="step"),
]


def parse_step(
    kind: str, dataset: str, column: str, value: str, target: str, columns: Mapping[str, Sequence[str]]
) -> TableStep:
    """The step that one row of an answers file gives. `columns` holds each dataset's columns at that row."""
    names = Names(columns, dataset).seen_from(dataset)
    steps: dict[str, type[TableStep]] = {step.answer_kind: step for step in get_args(AnyTableStep)}
    if kind.strip().lower() not in steps:
        raise UnknownName("kind of step", kind, steps)
    return steps[kind.strip().lower()].parse(names, column, value.strip(), target.strip().lower())
