"""The steps that need all rows, on more rows than memory holds. DuckDB brings together those that belong together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.rows import NO_ROW, Stack, key_texts
from harmolog.primitives.engine.steps.grouping import GroupingStep
from harmolog.primitives.engine.steps.join import Census, Join, Repeats
from harmolog.primitives.engine.steps.step import Context
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.buffers import from_numpy, text_scalar, to_numpy
from harmolog.primitives.tables.parts import in_whole_groups, row_digests, whole
from harmolog.primitives.tables.spill import Database, Spool, any_repeats, in_ranges, occurrences, spilling

_MEGABYTES, _WIDE = 400, 16
_JOINS = {"left": "LEFT", "inner": "INNER", "outer": "FULL"}


@dataclass
class _Loaded:
    """Stacks as a table: `row`, `key`, which is null where it has a blank, and their cells and origins by number.

    The cells of a wide row are one text, since DuckDB needs memory for each column.
    """

    name: str
    first: Stack
    rows: int = 0
    digests: Spool = field(default_factory=Spool)
    """Of the keys that are not null."""

    def load(self, database: Database, keyed: Iterator[tuple[Stack, Sequence[pa.ChunkedArray]]]) -> None:
        database.load(self.name, (self._table(stack, key) for stack, key in keyed))

    def _table(self, stack: Stack, key: Sequence[pa.ChunkedArray]) -> pa.Table:
        keys = key_texts(key)
        self.digests.add(row_digests(pa.table({"key": keys.drop_null()})))
        rows, self.rows = np.arange(self.rows, self.rows + stack.rows), self.rows + stack.rows
        cells = [stack.columns[name] for name in self.first.columns]
        cells = [pc.binary_join_element_wise(*cells, text_scalar("\0"))] if len(cells) > _WIDE else cells
        origins = [from_numpy(stack.origins[name]) for name in self.first.origins]
        own = {f"{self.name}{at}": column for at, column in enumerate([*cells, *origins])}
        return pa.table({"row": from_numpy(rows), "key": keys, **own})

    @property
    def repeated(self) -> str:
        """A query of the keys that several rows have, each with the first of those."""
        return f"SELECT key, min(row) AS first FROM {self.name} WHERE key IS NOT NULL GROUP BY key HAVING count(*) > 1"

    def stack(self, part: pa.Table) -> Stack:
        """Nulls are a row that has no partner on this side."""
        own = (part[f"{self.name}{at}"] for at in count())
        width = len(self.first.columns)
        cells = _parted(next(own), width) if width > _WIDE else [next(own).fill_null("") for _ in range(width)]
        columns = dict(zip(self.first.columns, cells, strict=True))
        origins = {name: to_numpy(next(own).fill_null(NO_ROW)) for name in self.first.origins}
        return replace(self.first, columns=columns, origins=origins)


def _parted(rows: pa.ChunkedArray, width: int) -> list[pa.ChunkedArray]:
    cells = pc.list_flatten(pc.split_pattern(rows.fill_null("\0" * (width - 1)).combine_chunks(), "\0"))
    if len(cells) != width * len(rows):
        raise InputError("A computed cell has a NUL character, which a long table cannot hold. Remove it.")
    return [pa.chunked_array([cells.take(np.arange(at, len(cells), width))]) for at in range(width)]


def in_groups(step: GroupingStep, context: Context, first: Stack, rest: Iterator[Stack]) -> Iterator[Stack]:
    """The rows in batches of whole groups, each group at the place of its first row."""
    rows = _Loaded("a", first)
    with spilling(_MEGABYTES) as database:
        rows.load(database, ((each, step.key(context.index, each, context.layout)) for each in chain([first], rest)))
        query = f"""
            SELECT coalesce(first, row) AS place, a.* EXCLUDE (key)
            FROM a LEFT JOIN ({rows.repeated}) USING (key) ORDER BY place, row
        """
        yield from map(rows.stack, in_whole_groups(database.parts(query), "place"))


def joined(step: Join, context: Context, firsts: Sequence[Stack], rests: Sequence[Iterator[Stack]]) -> Iterator[Stack]:
    a, b = sides = _Loaded("a", firsts[0]), _Loaded("b", firsts[1])
    with spilling(_MEGABYTES) as database:
        for at, side in enumerate(sides):
            side.load(database, ((each, step.key(at, each)) for each in chain([side.first], rests[at])))
        declared = zip(sides, step.cardinality.split("-to-"), strict=True)
        left, right = (_repeats(database, side) if many == "one" else None for side, many in declared)
        pairs, unmatched = _pairs(a, b)
        census = Census((a.rows, b.rows), unmatched, pairs, (left, right))
        if not step.admits(census, firsts, context.tally):
            return
        context.tally.add(rows_before=a.rows)
        query = f"""
            SELECT a.* EXCLUDE (row, key), b.* EXCLUDE (row, key), a.row IS NULL AS no_a, b.row IS NULL AS no_b
            FROM a {_JOINS[step.kind]} JOIN b ON a.key = b.key ORDER BY a.row NULLS LAST, b.row
        """
        for part in database.parts(query):
            context.tally.add(rows_after=part.num_rows)
            yield step.beside(a.stack(part), b.stack(part), to_numpy(part["no_a"]), to_numpy(part["no_b"]))


def _pairs(a: _Loaded, b: _Loaded) -> tuple[int, tuple[int, int]]:
    """How many pairs the join will make, and the rows of each side that are in none. Digests count them far faster."""
    pairs, left, right = 0, a.rows, b.rows
    for ours, theirs in in_ranges(a.digests.table(), b.digests.table()):
        partners = occurrences(ours, theirs)
        pairs, left = pairs + int(partners.sum()), left - int(np.count_nonzero(partners))
        right -= int(np.count_nonzero(occurrences(theirs, ours)))
    return pairs, (left, right)


def _repeats(database: Database, side: _Loaded) -> Repeats | None:
    if not any_repeats(side.digests.table()):
        return None
    keys, first = database.row(f"SELECT count(*), coalesce(min(first), 0) FROM ({side.repeated})")
    query = f"FROM {side.name} WHERE key = (SELECT key FROM {side.name} WHERE row = {first}) ORDER BY row LIMIT 2"
    return Repeats(keys, side.stack(whole(database.parts(query)))) if keys else None
