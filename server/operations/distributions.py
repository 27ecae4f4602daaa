"""Each attribute's values beside those of the columns that fill it."""

import numpy as np
import pyarrow as pa

from harmolog.primitives.tables.counts import commonest, counts_of, total
from harmolog.server.door.operation import Effect, Result, Role, operation
from harmolog.server.door.requests import PageRequest, RunRequest
from harmolog.server.door.work import Work
from harmolog.server.runs.loading import load_run
from harmolog.server.runs.stored import StoredOutput

_BARS, _MOST_BINNED = 6, 50_000


class DistributionsRequest(RunRequest, PageRequest):
    pass


class Distribution(Result):
    column: str
    filled: int
    distinct: int
    bars: dict[str, int]
    """The commonest values, or ranges where they are many numbers. None where no text comes twice."""


class Comparison(Result):
    output: Distribution
    sources: list[Distribution]
    """As the run's steps leave them."""


class Distributions(Result):
    holds_rows = True

    attributes: list[Comparison]


@operation(Effect.READS, "GET /runs/{run}/distributions", role=Role.VIEWER)
def list_distributions(work: Work, request: DistributionsRequest) -> Distributions:
    """Count the values of a page of the newest output's attributes, and of the source columns that fill each."""
    stored = StoredOutput.find(work, request.run)
    state = load_run(work.connection, stored.run)
    mappings, tables = state.mappings(), state.prepared().tables
    return Distributions(
        attributes=[
            Comparison(
                output=_distribution(stored.cells, name),
                sources=[_distribution(tables[d.dataset], d.column) for d in mappings if d.attribute == name],
            )
            for name in request.page(stored.output.columns)
        ]
    )


def _distribution(cells: pa.Table, column: str) -> Distribution:
    counts = counts_of(cells, column)
    filled, distinct, bars = total(counts), counts.num_rows, commonest(counts, _BARS)
    if distinct > _BARS:
        ranges = _ranges(commonest(counts)) if distinct <= _MOST_BINNED else {}
        bars = ranges or (bars if filled > distinct else {})
    return Distribution(column=column, filled=filled, distinct=distinct, bars=bars)


def _ranges(counts: dict[str, int]) -> dict[str, int]:
    try:
        sizes, edges = np.histogram(list(map(float, counts)), _BARS, weights=list(counts.values()))
    except ValueError:
        return {}
    places = max(0, 1 - int(np.floor(np.log10(edges[1] - edges[0]))))
    return {f"{edges[n]:,.{places}f} to {edges[n + 1]:,.{places}f}": int(size) for n, size in enumerate(sizes)}
