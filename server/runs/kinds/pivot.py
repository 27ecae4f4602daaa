"""Long to wide, or a list as indicator columns. It runs in `primitives/engine/steps/pivot.py`."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, cast

import pyarrow as pa

from harmolog.primitives.engine.steps.pivot import Pivot
from harmolog.primitives.engine.steps.step import TableStep
from harmolog.primitives.tables.column_words import names_personal_text
from harmolog.server.privacy.disclosure import Disclosure
from harmolog.server.privacy.discretion import Discretion, Source
from harmolog.server.runs.answers import Answer
from harmolog.server.runs.delivery import last_delivery
from harmolog.server.runs.kinds.group import GroupDecision
from harmolog.server.runs.kinds.shaping import ShapingDecision
from harmolog.server.runs.state import RunState

_KEEP_ROWS = "keep rows"


class PivotDecision(ShapingDecision):
    kind: Literal["pivot"]

    label = "Long to wide"
    reported = "Pivot {value} by {column}, {target}"
    form = {
        "column": ("Column of names", "visit"),
        "value": ("Columns of values", "bp | pulse"),
        "target": ("Keys", "id"),
    }

    @classmethod
    def target_of(cls, answer: Answer) -> str:
        return answer.target.strip() or _KEEP_ROWS

    @classmethod
    def _parsed(cls, state: RunState, dataset: str, words: Answer, tables: Mapping[str, pa.Table]) -> TableStep:
        """Headers leave the project, so a cell that must not is given an alias. It is the same in each delivery."""
        step = cast(Pivot, super()._parsed(state, dataset, words, tables))
        column, last = _names_of(state, step, tables[step.dataset]), last_delivery(state, dataset)
        earlier = [cast(Pivot, d.table_step()) for d in (last.every_decision() if last else ()) if isinstance(d, cls)]
        hidden = {name: name in old.aliases for old in filter(None, earlier) for name in old.names}
        kept = (name for name in step.names if hidden.get(name, not column.suits_header(name)))
        return step.model_copy(update={"aliases": {name: _alias(state, name) for name in kept}})

    @classmethod
    def implied(cls, state: RunState, steps: Sequence[TableStep], answer: Answer) -> Sequence[Answer]:
        """Keys as the target amount to a group, unless there is one on them."""
        if answer.word in ("", _KEEP_ROWS):
            return []
        rules = "" if answer.value.strip() else f"any([{steps[0].reads()[0].column}_*])"
        words = {"kind": GroupDecision.name, "column": answer.target, "value": rules, "target": ""}
        groups = [answer.model_copy(update=words | {"dataset": step.dataset}) for step in steps]
        olds = [GroupDecision.earlier(state, group.dataset, group) for group in groups]
        return [group for group, old in zip(groups, olds, strict=True) if not old or old.status != "accepted"]


def _names_of(state: RunState, step: Pivot, cells: pa.Table) -> Disclosure:
    """With a row for each name of a list. Only its header can say that the column is of people: `visit_id` is not."""
    source = Source(lambda: replace(state.table(step.dataset), cells=cells))
    column = Discretion({step.dataset: source}, state.standard).column(step.dataset, step.name_column)
    rows, names = step.names_in((beside := column.cells())["cell"].combine_chunks())
    listed = beside.take(rows).set_column(0, "cell", names)
    return replace(column, cells=lambda: listed, identifying=names_personal_text(step.name_column), vouched=True)


def _alias(state: RunState, name: str) -> str:
    return "withheld_" + hashlib.sha256(f"{state.run.project_id} {name}".encode()).hexdigest()[:6]
