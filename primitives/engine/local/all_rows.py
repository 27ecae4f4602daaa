"""What checks that compare rows need to know of all the batches, worked out from their cells on disk."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.cells import Cells, State
from harmolog.primitives.engine.expressions.tree import Call, Expression, columns_in, nodes
from harmolog.primitives.engine.rows import Mask
from harmolog.primitives.engine.sheet import CLASHES, Sheet, clash_key
from harmolog.primitives.engine.spellings import plain_spellings
from harmolog.primitives.engine.spread import Spread
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.buffers import from_numpy, text_bytes, text_scalar, to_numpy
from harmolog.primitives.tables.parts import codes_of, in_whole_groups, parts_of, row_digests
from harmolog.primitives.tables.spill import Spool, any_repeats, set_aside, spilling

# No cell holds a NUL, so it can stand for one that is open.
_OPEN = "\0"


class AllRows:
    """Give it every batch, and then ask."""

    def __init__(self, conditions: Sequence[Expression], attributes: Mapping[str, Attribute]) -> None:
        self._conditions, self._attributes, self._spool = conditions, attributes, Spool()
        self._names = read_by(conditions)
        self._spreads: dict[Expression, Spread | None] = {}
        self._clashing: dict[Call, Mask] = {}

    @property
    def rows(self) -> int:
        return self._spool.rows

    def add(self, sheet: Sheet) -> None:
        self._spool.add(pa.table({name: column_of(sheet.cells[name]) for name in self._names}))

    def any_fails(self) -> bool:
        sheets = self._sheets(self._conditions)
        return any(sheet.fails(condition).any() for sheet in sheets for condition in self._conditions)

    def spread(self, numbers: Expression) -> Spread | None:
        if numbers not in self._spreads:
            each = (sheet.own_spread(numbers) for sheet in self._sheets([numbers]))
            self._spreads[numbers] = reduce(lambda a, b: a and b and a + b, each)
        return self._spreads[numbers]

    def clashes(self, function: Call) -> Mask:
        if function not in self._clashing:
            every = (node for condition in self._conditions for node in nodes(condition))
            calls = {node for node in every if isinstance(node, Call) and node.function in CLASHES}
            self._find_clashes([node for node in calls if clash_key(node) == clash_key(function)])
        return self._clashing[function]

    def _find_clashes(self, functions: list[Call]) -> None:
        # Pages of zeros take no memory until they are written to.
        self._clashing |= {function: np.zeros(self._spool.rows, np.bool_) for function in functions}
        names = read_by(functions)
        for part in self._sharing(clash_key(functions[0]), names):
            sheet = self._sheet(part.select(range(2, part.num_columns)).rename_columns(names))
            for function in functions:
                self._clashing[function][to_numpy(part["row"])[sheet.clashes(function)]] = True

    def _sharing(self, key: Sequence[str], names: Sequence[str]) -> Iterator[pa.Table]:
        """The rows whose key may be another's too, in batches of whole groups. Most often there are none."""
        keys = set_aside(row_digests(part, plain_spellings) for part in self._spool.read(key))
        if any_repeats(keys):
            with spilling() as database:
                database.load("cells", map(_beside, _numbered(parts_of(keys)), self._spool.read(names)))
                shared = "SELECT key FROM cells GROUP BY key HAVING count(*) > 1"
                yield from in_whole_groups(database.parts(f"FROM cells WHERE key IN ({shared}) ORDER BY key"), "key")

    def _sheets(self, expressions: Sequence[Expression]) -> Iterator[Sheet]:
        last = None
        for part, first in _numbered(self._spool.read(read_by(expressions))):
            yield (last := self._sheet(part).among(self, first).following(last))

    def _sheet(self, part: pa.Table) -> Sheet:
        return Sheet({name: cells_in(part[name]) for name in part.column_names}, self._attributes, part.num_rows)


def read_by(expressions: Sequence[Expression]) -> list[str]:
    return list(dict.fromkeys(column.column for each in expressions for column in columns_in(each)))


def _numbered(parts: Iterator[pa.Table]) -> Iterator[tuple[pa.Table, int]]:
    first = 0
    for part in parts:
        yield part, first
        first += part.num_rows


def _beside(numbered: tuple[pa.Table, int], cells: pa.Table) -> pa.Table:
    keys, first = numbered
    columns = {f"c{at}": column for at, column in enumerate(cells.columns)}
    return pa.table({"row": from_numpy(np.arange(first, first + cells.num_rows)), "key": keys[0], **columns})


def column_of(cells: Cells) -> pa.DictionaryArray:
    waiting = cells.states == State.OPEN
    texts = pc.if_else(from_numpy(waiting), text_scalar(_OPEN), cells.texts) if waiting.any() else cells.texts
    return pa.DictionaryArray.from_arrays(from_numpy(cells.codes), texts, safe=False)


def cells_in(column: pa.ChunkedArray) -> Cells:
    codes, texts = codes_of(column, distinct=False)
    if _OPEN.encode() not in text_bytes(texts):
        return Cells(codes, texts, np.full(len(texts), State.FILLED, np.int8))
    waiting = pc.equal(texts, text_scalar(_OPEN))
    return Cells(
        codes, pc.if_else(waiting, text_scalar(""), texts), np.where(to_numpy(waiting), State.OPEN, State.FILLED)
    )
