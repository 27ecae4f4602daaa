"""What checks that compare rows need to know of all the pieces, worked out by Spark from their cells."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from harmolog.primitives.engine.expressions.tree import Call, Expression, nodes
from harmolog.primitives.engine.local.all_rows import cells_in, column_of, read_by
from harmolog.primitives.engine.rows import Indices, Mask
from harmolog.primitives.engine.sheet import ACROSS_ROWS, CLASHES, Sheet, clash_key
from harmolog.primitives.engine.spark.by_key import whole_groups
from harmolog.primitives.engine.spark.tasks import Batches, ask
from harmolog.primitives.engine.spellings import plain_spellings
from harmolog.primitives.engine.spread import Spread
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.buffers import from_numpy, to_numpy
from harmolog.primitives.tables.parts import row_digests

_NO_ROWS = np.zeros(0, np.int64)


@dataclass
class Known:
    """All the rows, as one piece needs them. Pieces are numbered through all the stacks."""

    rows: Mapping[int, int] = field(default_factory=dict)
    spreads: dict[Expression, Spread] = field(default_factory=dict)
    clashing: dict[Call, dict[int, list[Indices]]] = field(default_factory=dict)
    piece: int = 0
    _masks: dict[Call, Mask] = field(default_factory=dict)

    def of(self, piece: int) -> "Known":
        return replace(self, piece=piece, _masks={})

    def spread(self, numbers: Expression) -> Spread:
        return self.spreads[numbers]

    def clashes(self, function: Call) -> Mask:
        if function not in self._masks:
            self._masks[function] = np.zeros(self.rows[self.piece], np.bool_)
            self._masks[function][np.concatenate([_NO_ROWS, *self.clashing[function].get(self.piece, ())])] = True
        return self._masks[function]


class Comparisons:
    """The cells that some conditions read, as a DataFrame with each row's place and the digests of its keys."""

    def __init__(self, conditions: Sequence[Expression], attributes: Mapping[str, Attribute]) -> None:
        calls = list(dict.fromkeys(node for condition in conditions for node in _across_rows(condition)))
        self._attributes, self._columns = attributes, {name: f"c{at}" for at, name in enumerate(read_by(calls))}
        self._numbers = sorted(dict.fromkeys(c.arguments[0] for c in calls if c.function not in CLASHES), key=_depth)
        self._by_key: dict[tuple[str, ...], list[Call]] = defaultdict(list)
        for call in (call for call in calls if call.function in CLASHES):
            self._by_key[tuple(clash_key(call))].append(call)
        numbers = ["piece", "row", *(f"k{at}" for at in range(len(self._by_key)))]
        self.schema = pa.schema([(n, pa.int64()) for n in numbers] + [(n, pa.string()) for n in self._columns.values()])

    def table(self, sheet: Sheet, piece: int, first: int) -> pa.Table:
        cells = pa.table({name: column_of(sheet.cells[name]) for name in self._columns})
        keys = [to_numpy(row_digests(cells.select(key), plain_spellings)[0]).view(np.int64) for key in self._by_key]
        numbers = [np.full(sheet.rows, piece), np.arange(first, first + sheet.rows), *keys]
        return pa.table([*map(from_numpy, numbers), *cells.columns], self.schema.names)

    def learn(self, frame: DataFrame, rows: Mapping[int, int]) -> Known:
        known = Known(rows)
        # A percentile may be of numbers that rest on another.
        for _, level in groupby(self._numbers, _depth):
            numbers = list(level)
            found = ask(self._select(frame, numbers), partial(self._spreads, numbers, Known(spreads=known.spreads)))
            known.spreads |= {each: _sum([own[at] for own in found.values()]) for at, each in enumerate(numbers)}
        for at, calls in enumerate(self._by_key.values()):
            keyed = self._select(frame, calls, "piece", "row", f"k{at} AS key").repartition("key")
            known.clashing |= {call: defaultdict(list) for call in calls}
            for own in ask(keyed.sortWithinPartitions("key"), partial(self._clashes, calls)).values():
                for call, piece, clashing in own:
                    known.clashing[call][piece].append(clashing)
        return known

    def _select(self, frame: DataFrame, expressions: Sequence[Expression], *others: str) -> DataFrame:
        return frame.selectExpr(*others or ["row"], *(self._columns[name] for name in read_by(expressions)))

    def _sheet(self, part: pa.Table) -> Sheet:
        own = {name: part[column] for name, column in self._columns.items() if column in part.column_names}
        cells = {name: cells_in(column.cast(pa.string())) for name, column in own.items()}
        return Sheet(cells, self._attributes, part.num_rows)

    def _spreads(self, numbers: Sequence[Expression], known: Known, piece: int, batches: Batches) -> list[Spread]:
        sheets = (self._sheet(pa.Table.from_batches([batch])).among(known, 0) for batch in batches)
        with np.errstate(all="ignore"):
            return [_sum(own) for own in zip(*(list(map(sheet.own_spread, numbers)) for sheet in sheets), strict=True)]

    def _clashes(self, calls: Sequence[Call], _: int, batches: Batches) -> list[tuple[Call, int, Indices]]:
        found = []
        for part in whole_groups(batches, "key"):
            sheet, pieces, rows = self._sheet(part), to_numpy(part["piece"]), to_numpy(part["row"])
            for call in calls:
                mask = sheet.clashes(call)
                found += [(call, piece, rows[mask & (pieces == piece)]) for piece in np.unique(pieces[mask]).tolist()]
        return found


def _across_rows(expression: Expression) -> Iterator[Call]:
    return (node for node in nodes(expression) if isinstance(node, Call) and node.function in ACROSS_ROWS)


def _depth(numbers: Expression) -> int:
    return sum(1 for _ in _across_rows(numbers))


def _sum(spreads: Sequence[Spread | None]) -> Spread:
    own = [Spread(np.zeros(0), _NO_ROWS), *filter(None, spreads)]
    return Spread.of(np.concatenate([s.numbers for s in own]), np.concatenate([s.counts for s in own]))
