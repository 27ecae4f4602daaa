"""Ids for the rows of a table. They come from a row's key, so the next delivery gives it the same."""

import hashlib
from collections.abc import Sequence

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.deliver.flat import Coded
from harmolog.primitives.engine.rows import Indices
from harmolog.primitives.tables.buffers import from_numpy, text_scalar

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


def number_ids(table: str, key: Sequence[Coded], ranks: Indices) -> pa.Array:
    """They fit a 32-bit integer. Of rows that draw the same, the least hash keeps it and the others draw again."""
    hashes = _mixed(_hashes([table]) + ranks.astype(np.uint64))
    for part in key:
        used, codes = np.unique(part.codes, return_inverse=True)
        hashes = _mixed(hashes ^ _hashes(part.texts.take(from_numpy(used)).to_pylist())[codes])
    ids, waiting = np.zeros(len(ranks), np.int64), np.argsort(hashes, kind="stable")
    while len(waiting):
        drawn, first = np.unique((hashes[waiting] % _LARGEST).astype(np.int64) + 1, return_index=True)
        free = ~np.isin(drawn, ids) if ids.any() else np.ones(len(drawn), np.bool_)
        ids[waiting[first[free]]] = drawn[free]
        waiting = np.delete(waiting, first[free])
        hashes[waiting] = _mixed(hashes[waiting] + 1)
    return from_numpy(ids).cast(pa.string())


def _hashes(texts: Sequence[str]) -> Hashes:
    digests = b"".join(hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(digests, "<u8")


def _mixed(hashes: Hashes) -> Hashes:
    """The finalizer of SplitMix64. Ids depend on it, so it must never change."""
    hashes = (hashes ^ (hashes >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    hashes = (hashes ^ (hashes >> 27)) * np.uint64(0x94D049BB133111EB)
    return (hashes ^ (hashes >> 31)).astype(np.uint64, copy=False)
