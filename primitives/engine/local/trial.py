"""What an expression would make of a table, for a person to judge before it is used."""

from collections.abc import Mapping

import pyarrow as pa
from pydantic import BaseModel, ConfigDict

from harmolog.primitives.engine.expressions.evaluation import evaluate
from harmolog.primitives.engine.steps.derive import Derive
from harmolog.primitives.errors import InputError

_RESULTS_SHOWN, _OTHERS_SHOWN = 12, 4
_LONGEST_SHOWN = 200


class Sample(BaseModel):
    model_config = ConfigDict(frozen=True)

    cells: tuple[str, ...]
    """One for each column that is read."""
    result: str | None = None
    failure: str | None = None
    """Why there is no result."""
    rows: int = 0


class Trial(BaseModel):
    model_config = ConfigDict(frozen=True)

    rows: int
    failed: int = 0
    """The rows that get no result."""
    emptied: int = 0
    """The rows that hold something, and whose result is empty."""
    samples: tuple[Sample, ...] = ()
    """The commonest failures, results and emptied cases, in that order."""
    fault: str | None = None
    """Why it could not be run at all."""


def try_step(step: Derive, tables: Mapping[str, pa.Table]) -> Trial:
    """`tables` are as the steps before this one leave them."""
    rows = tables[step.dataset].num_rows
    cases, found = step.cases([tables[name.dataset][name.column] for name in step.reads()], rows)
    try:
        results = evaluate(step.expression, cases)
    except InputError as error:
        return Trial(rows=rows, fault=str(error))
    sizes, texts = found.sizes().tolist(), cases.texts
    commonest = sorted(range(found.count), key=lambda case: -sizes[case])
    failed = [case for case in commonest if not isinstance(results[case], str)]
    filled = [case for case in commonest if isinstance(results[case], str) and results[case]]
    emptied = [case for case in commonest if results[case] == "" and any(cells[case] for cells in texts.values())]
    shown = [*failed[:_OTHERS_SHOWN], *filled[:_RESULTS_SHOWN], *emptied[:_OTHERS_SHOWN]]
    return Trial(
        rows=rows,
        failed=sum(sizes[case] for case in failed),
        emptied=sum(sizes[case] for case in emptied),
        samples=tuple(_sample([cells[case] for cells in texts.values()], results[case], sizes[case]) for case in shown),
    )


def _sample(cells: list[str], result: str | Exception, rows: int) -> Sample:
    if isinstance(result, str):
        return Sample(cells=tuple(map(_short, cells)), result=_short(result), rows=rows)
    return Sample(cells=tuple(map(_short, cells)), failure=str(result), rows=rows)


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"
