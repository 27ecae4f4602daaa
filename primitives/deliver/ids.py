"""Ids for the rows of a table. They come from a row's key, so the next delivery gives it the same."""

from collections.abc import Iterable, Sequence

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.deliver.flat import Coded
from harmolog.primitives.engine.rows import Indices
from harmolog.primitives.tables.buffers import digests, from_numpy, text_array, text_scalar, to_numpy

_LARGEST = 2**31 - 1
Hashes = npt.NDArray[np.uint64]


def ranks_in(groups: Indices) -> Indices:
    """For each row, how many earlier rows are of its group."""
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    ranks = np.empty(len(groups), np.int64)
    ranks[order] = np.arange(len(groups)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return ranks


def text_ids(key: Sequence[Coded], ranks: Indices) -> pa.Array:
    """Such as `C3L-00006_sample`, and `C3L-00006_sample_2` for the next."""
    later = pa.array(ranks + 1, mask=ranks == 0).cast(pa.string())
    parts = [part.array().dictionary_decode() for part in key]
    return pc.binary_join_element_wise(*parts, later, text_scalar("_"), null_handling="skip")


def row_hashes(table: str, key: Iterable[Hashes], ranks: Indices) -> Hashes:
    hashes = _mixed(digests(text_array([table])) + ranks.astype(np.uint64))
    for part in key:
        hashes = _mixed(hashes ^ part)
    return hashes


def first_draws(hashes: Hashes) -> Indices:
    """They fit a 32-bit integer."""
    return (hashes % np.uint64(_LARGEST)).astype(np.int64) + 1


def number_ids(hashes: Hashes, held: Hashes, numbers: Indices) -> Indices:
    """The `held` hashes keep their `numbers`. Of other rows that draw the same, the least hash keeps it."""
    places = to_numpy(
        pc.index_in(from_numpy(hashes), from_numpy(held)).fill_null(from_numpy(np.array([-1], np.int32))[0])
    )
    ids: Indices = np.append(numbers, 0)[places]
    waiting, taken = np.flatnonzero(places < 0), np.sort(numbers)
    waiting = waiting[np.argsort(hashes[waiting])]
    draws = hashes[waiting]
    while len(waiting):
        drawn, first = np.unique(first_draws(draws), return_index=True)
        free = np.append(taken, 0)[np.searchsorted(taken, drawn)] != drawn
        ids[waiting[first[free]]], taken = drawn[free], np.sort(np.append(taken, drawn[free]), kind="stable")
        waiting, draws = np.delete(waiting, first[free]), _mixed(np.delete(draws, first[free]) + 1)
    return ids


def _mixed(hashes: Hashes) -> Hashes:
    """The finalizer of SplitMix64. Ids depend on it, so it must never change."""
    hashes = (hashes ^ (hashes >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    hashes = (hashes ^ (hashes >> 27)) * np.uint64(0x94D049BB133111EB)
    return (hashes ^ (hashes >> 31)).astype(np.uint64, copy=False)
