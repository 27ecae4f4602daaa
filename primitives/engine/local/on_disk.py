"""The steps that need all rows, on more rows than memory holds. DuckDB brings together those that belong together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.rows import NO_ROW, Stack, filled
from harmolog.primitives.engine.steps.grouping import GroupingStep
from harmolog.primitives.engine.steps.join import Census, Join, Repeats
from harmolog.primitives.engine.steps.step import Context
from harmolog.primitives.tables.buffers import from_numpy, text_scalar, to_numpy
from harmolog.primitives.tables.parts import in_whole_groups, whole
from harmolog.primitives.tables.spill import Database, spilling

_MEGABYTES = 400
_KEYS = "SELECT key, count(*) AS n, min(row) AS first FROM {} WHERE key IS NOT NULL GROUP BY key"
_CENSUS = """
    SELECT coalesce(sum(a.n * b.n), 0), coalesce(sum(a.n), 0), coalesce(sum(b.n), 0)
    FROM a_keys a JOIN b_keys b USING (key)
"""
_JOINS = {"left": "LEFT", "inner": "INNER", "outer": "FULL"}


@dataclass
class _Loaded:
    """Stacks as a table: `row`, `key`, which is null where it has a blank, and their columns and origins by number."""

    name: str
    first: Stack
    rows: int = 0

    def load(self, database: Database, keyed: Iterator[tuple[Stack, Sequence[pa.ChunkedArray]]]) -> None:
        database.load(self.name, (self._table(stack, key) for stack, key in keyed))

    def _table(self, stack: Stack, key: Sequence[pa.ChunkedArray]) -> pa.Table:
        named = np.logical_and.reduce([filled(pc.utf8_trim_whitespace(cells)) for cells in key])
        joined = pc.binary_join_element_wise(*key, text_scalar("\0"))
        rows, self.rows = np.arange(self.rows, self.rows + stack.rows), self.rows + stack.rows
        cells = [stack.columns[name] for name in self.first.columns]
        origins = [from_numpy(stack.origins[name]) for name in self.first.origins]
        own = {f"{self.name}{at}": column for at, column in enumerate([*cells, *origins])}
        return pa.table({"row": from_numpy(rows), "key": pc.if_else(from_numpy(named), joined, None), **own})

    def stack(self, part: pa.Table) -> Stack:
        """Nulls are a row that has no partner on this side."""
        own = (part[f"{self.name}{at}"] for at in count())
        columns = {name: next(own).fill_null("") for name in self.first.columns}
        origins = {name: to_numpy(next(own).fill_null(NO_ROW)) for name in self.first.origins}
        return replace(self.first, columns=columns, origins=origins)


def in_groups(step: GroupingStep, context: Context, first: Stack, rest: Iterator[Stack]) -> Iterator[Stack]:
    """The rows in batches of whole groups, each group at the place of its first row."""
    rows = _Loaded("a", first)
    with spilling(_MEGABYTES) as database:
        rows.load(database, ((each, step.key(context.index, each, context.layout)) for each in chain([first], rest)))
        query = f"""
            SELECT coalesce(first, row) AS place, a.* EXCLUDE (key)
            FROM a LEFT JOIN ({_KEYS.format("a")} HAVING n > 1) USING (key) ORDER BY place, row
        """
        yield from map(rows.stack, in_whole_groups(database.parts(query), "place"))


def joined(step: Join, context: Context, firsts: Sequence[Stack], rests: Sequence[Iterator[Stack]]) -> Iterator[Stack]:
    a, b = sides = _Loaded("a", firsts[0]), _Loaded("b", firsts[1])
    with spilling(_MEGABYTES) as database:
        for at, side in enumerate(sides):
            side.load(database, ((each, step.key(at, each)) for each in chain([side.first], rests[at])))
            database.execute(f"CREATE TABLE {side.name}_keys AS {_KEYS.format(side.name)}")
        pairs, *matched = database.row(_CENSUS)
        repeats = (_repeats(database, a), _repeats(database, b))
        census = Census((a.rows, b.rows), (a.rows - matched[0], b.rows - matched[1]), pairs, repeats)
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


def _repeats(database: Database, side: _Loaded) -> Repeats | None:
    repeated = f"FROM {side.name}_keys WHERE n > 1"
    if not (keys := database.row(f"SELECT count(*) {repeated}")[0]):
        return None
    query = f"FROM {side.name} WHERE key = (SELECT arg_min(key, first) {repeated}) ORDER BY row LIMIT 2"
    return Repeats(keys, side.stack(whole(database.parts(query))))
