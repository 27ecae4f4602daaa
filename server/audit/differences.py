"""What differs between two outputs: which row is which, and the decisions and cells that changed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.lineage.decisions.decision import Decision
from harmolog.server.door.operation import Result
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.stored import StoredOutput
from harmolog.server.runs.tables import StoredTable, tables_of

_Question = tuple[str | None, ...]
Basis = Literal["source rows", "identifier", "position"]
_Keys = tuple[Basis, pa.ChunkedArray, pa.ChunkedArray]


class Alignment(NamedTuple):
    basis: Basis
    before: pa.Array
    after: pa.Array
    """With `before`, the pairs of rows, from 0."""


def _paired_datasets(before: StoredOutput, after: StoredOutput) -> dict[str, str]:
    """The later name of each earlier dataset: the same name, or else the same place among those that are left."""
    same = {name: name for name in before.datasets if name in after.datasets}
    olds, news = ([name for name in side.datasets if name not in same] for side in (before, after))
    return same | dict(zip(olds, news, strict=False))


def compare(before: StoredOutput, after: StoredOutput) -> list["CellChanges"]:
    """Two submissions table by table, and any other outputs by their flat tables."""
    for stored in (before, after):
        stored.require_held("A diff")
    if not (before.output.tables and after.output.tables):
        old, new = before.table(), after.table()
        return [CellChanges(old, new, _align(_keys(before, after, old, new), old, new))]
    olds, news = ({table.file.name: table for table in tables_of(stored)} for stored in (before, after))
    compared = []
    for name in news | olds:
        old, new = (side[name].cells if name in side else pa.table({}) for side in (olds, news))
        keys = [_ids(olds[name], news[name])] if name in olds and name in news and news[name].identifying() else []
        compared.append(CellChanges(old, new, _align(keys, old, new), name))
    return compared


def _ids(before: StoredTable, after: StoredTable) -> _Keys:
    names = [name for name in after.identifying() if name in before.file.columns] or None
    earlier, later = ([side.cells[name] for name in names or side.file.columns] for side in (before, after))
    return "identifier", pc.binary_join_element_wise(*earlier, "\0"), pc.binary_join_element_wise(*later, "\0")


def _align(keys: Iterable[_Keys], old: pa.Table, new: pa.Table) -> Alignment:
    """By the first kind of key that tells the rows of both apart."""
    for basis, earlier, later in keys:
        if all(pc.count_distinct(side).as_py() == len(side) for side in (earlier, later)):
            found = pc.index_in(later, earlier).combine_chunks()
            return Alignment(basis, found.drop_null(), pc.indices_nonzero(found.is_valid()))
    shared = pa.array(np.arange(min(old.num_rows, new.num_rows)))
    return Alignment("position", shared, shared)


def _keys(before: StoredOutput, after: StoredOutput, old: pa.Table, new: pa.Table) -> Iterator[_Keys]:
    names = _paired_datasets(before, after)
    if all(before.datasets[a].sha256 == after.datasets[b].sha256 for a, b in names.items()):
        yield "source rows", _origin_keys(before, list(names)), _origin_keys(after, list(names.values()))
    for attribute in after.spec.standard.attributes:
        if attribute.identifier and attribute.name in old.column_names:
            yield "identifier", old[attribute.name], new[attribute.name]


def _origin_keys(stored: StoredOutput, datasets: list[str]) -> pa.ChunkedArray:
    origins = stored.table("origins")
    rows = [pc.binary_join(origins[name].cast(pa.list_(pa.string())), ",") for name in datasets]
    # What a check made of a row does not say which row it is.
    own = (origins[name] for name in origins.column_names if name.startswith("/"))
    others = [column.cast(pa.string()) for column in own if pa.types.is_integer(column.type)]
    return pc.binary_join_element_wise(*rows, *others, "|", null_handling="replace")


class DecisionChange(Result):
    before: Decision | None
    after: Decision | None


class CellChange(Result):
    table: str | None = None
    row: int
    """Counts the later output's data rows from 1."""
    row_before: int
    column: str
    before: str
    after: str


def changed_decisions(before: StoredOutput, after: StoredOutput) -> list[DecisionChange]:
    """The questions whose outcome differs. The same outcome from another author is no change."""
    olds, news = _by_question(before.decisions, _paired_datasets(before, after)), _by_question(after.decisions, {})
    changes = []
    for question in dict.fromkeys([*news, *olds]):
        gone, come = _without(olds[question], news[question]), _without(news[question], olds[question])
        changes += [DecisionChange(before=old, after=new) for old, new in zip_longest(gone, come)]
    return changes


def _by_question(decisions: Iterable[RunDecision], renamed: Mapping[str, str]) -> dict[_Question, list[Decision]]:
    found: dict[_Question, list[Decision]] = defaultdict(list)
    for d in decisions:
        found[renamed.get(d.dataset, d.dataset), *d.topic].append(d)
    return found


def _without(decisions: list[Decision], others: list[Decision]) -> list[Decision]:
    outcomes = {(other.status, other.target, other.value) for other in others}
    return [d for d in decisions if (d.status, d.target, d.value) not in outcomes]


class CellChanges:
    """In the rows and columns that two outputs share."""

    def __init__(self, old: pa.Table, new: pa.Table, alignment: Alignment, table: str | None = None) -> None:
        self.old, self.new, self.alignment, self.table = old, new, alignment, table
        shared = [name for name in new.column_names if name in old.column_names] if len(alignment.after) else []
        self._pairs = {
            name: pc.indices_nonzero(pc.not_equal(old[name].take(alignment.before), new[name].take(alignment.after)))
            for name in shared
        }

    def counts(self) -> dict[str, int]:
        return {self._named(name): len(pairs) for name, pairs in self._pairs.items() if len(pairs)}

    def only_in(self, one: pa.Table, other: pa.Table) -> list[str]:
        return [self._named(name) for name in one.column_names if name not in other.column_names]

    def _named(self, column: str) -> str:
        return f"{self.table}.{column}" if self.table else column

    def page(self, limit: int, offset: int) -> Iterator[CellChange]:
        """Column by column."""
        for name, pairs in self._pairs.items():
            taken = pairs.slice(min(offset, len(pairs)), limit).to_pylist()
            offset, limit = max(offset - len(pairs), 0), limit - len(taken)
            # Once, since a long table reads a column each time that it is asked for.
            old, new = (self.old[name], self.new[name]) if taken else ((), ())
            for pair in taken:
                earlier, later = self.alignment.before[pair].as_py(), self.alignment.after[pair].as_py()
                before, after = old[earlier].as_py(), new[later].as_py()
                yield CellChange(
                    table=self.table, row=later + 1, row_before=earlier + 1, column=name, before=before, after=after
                )
