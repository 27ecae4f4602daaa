"""Which row of one output is which row of another."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.lineage.contents.blocks import read_table
from harmolog.server.runs.stored import StoredOutput

Basis = Literal["source rows", "identifier", "position"]


class Alignment(NamedTuple):
    basis: Basis
    before: pa.Array
    after: pa.Array
    """With `before`, the pairs of rows, from 0."""


def paired_datasets(before: StoredOutput, after: StoredOutput) -> dict[str, str]:
    """The later name of each earlier dataset: the same name, or else the same place among those that are left."""
    same = {name: name for name in before.datasets if name in after.datasets}
    olds, news = ([name for name in side.datasets if name not in same] for side in (before, after))
    return same | dict(zip(olds, news, strict=False))


def align(before: StoredOutput, after: StoredOutput, old: pa.Table, new: pa.Table) -> Alignment:
    """By the first kind of key that tells the rows of both outputs apart. `old` and `new` are their cells."""
    for basis, earlier, later in _keys(before, after, old, new):
        if all(pc.count_distinct(keys).as_py() == len(keys) for keys in (earlier, later)):
            found = pc.index_in(later, earlier).combine_chunks()
            return Alignment(basis, found.drop_null(), pc.indices_nonzero(found.is_valid()))
    shared = pa.array(np.arange(min(before.output.rows, after.output.rows)))
    return Alignment("position", shared, shared)


def _keys(
    before: StoredOutput, after: StoredOutput, old: pa.Table, new: pa.Table
) -> Iterator[tuple[Basis, pa.ChunkedArray, pa.ChunkedArray]]:
    names = paired_datasets(before, after)
    if all(before.datasets[a].sha256 == after.datasets[b].sha256 for a, b in names.items()):
        yield "source rows", _origin_keys(before, list(names)), _origin_keys(after, list(names.values()))
    for attribute in after.spec.standard.attributes:
        if attribute.identifier and attribute.name in old.column_names:
            yield "identifier", old[attribute.name], new[attribute.name]


def _origin_keys(stored: StoredOutput, datasets: list[str]) -> pa.ChunkedArray:
    origins = read_table(stored.connection, stored.node.id, "origins")
    rows = [pc.binary_join(origins[name].cast(pa.list_(pa.string())), ",") for name in datasets]
    unpivots = [origins[name].cast(pa.string()) for name in origins.column_names if name not in stored.datasets]
    return pc.binary_join_element_wise(*rows, *unpivots, "|", null_handling="replace")
