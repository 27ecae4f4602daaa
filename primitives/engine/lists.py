"""Cells that hold several values, as `A|B`."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.conversion import BAR
from harmolog.primitives.engine.rows import Indices, encode, filled, offsets_of
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.buffers import from_numpy, text_array, text_scalar, to_numpy


def parts_of(cells: pa.Array, separator: str = BAR) -> tuple[Indices, pa.Array]:
    """For each part, the position of its cell, and its text with no space around it. Empty parts count."""
    lists = pc.split_pattern(cells, separator)
    return to_numpy(pc.list_parent_indices(lists)), pc.utf8_trim_whitespace(lists.flatten())


def is_split_for(attribute: Attribute) -> bool:
    """Whether the values in a cell are decided one by one. Text that is copied needs no decision."""
    return attribute.takes_any_list and not attribute.takes_any_text


def values_in(cells: pa.Array, attribute: Attribute, whole: Iterable[str]) -> tuple[Indices, pa.Array]:
    """As `parts_of`, with each value once and at least one for each cell. `whole` are cells not to take apart.

    A semicolon parts values too, in a cell that has no bar, unless it may belong to a value.
    """
    lists = pc.match_substring(cells, BAR)
    if not any(";" in value for value in attribute.values):
        loose = pc.and_not(pc.match_substring(cells, ";"), pc.match_substring_regex(cells, r"\||\([^)]*;"))
        lists = pc.or_(lists, loose)
        barred = pc.if_else(loose, pc.replace_substring(cells, ";", BAR), cells)
    else:
        barred = cells
    split = np.flatnonzero(to_numpy(pc.and_not(lists, pc.is_in(cells, text_array([*whole, *attribute.values])))))
    owners, parts = parts_of(barred.take(from_numpy(split)))
    kept = _once(owners, parts)
    alone = np.flatnonzero(np.bincount(split[owners[kept]], minlength=len(cells)) == 0)
    texts = pa.concat_arrays([cells.take(from_numpy(alone)), parts.take(from_numpy(kept))])
    return np.append(alone, split[owners[kept]]), texts


def _once(owners: Indices, parts: pa.Array) -> Indices:
    """The positions of the parts that are filled, and that their owner has not had before."""
    codes, distinct = encode(pa.chunked_array([parts]))
    firsts = np.sort(np.unique(owners.astype(np.int64) * len(distinct) + codes, return_index=True)[1])
    kept: Indices = firsts[filled(parts)[firsts]]
    return kept


def joined(owners: Indices, texts: pa.Array, count: int) -> pa.Array:
    """For each of `count` owners its values, each once, in the order given. A text may itself be a list."""
    within, parts = parts_of(texts)
    owners = owners[within]
    kept = _once(owners, parts)
    kept = kept[np.argsort(owners[kept], kind="stable")]
    lists = pa.ListArray.from_arrays(offsets_of(owners[kept], count), parts.take(from_numpy(kept)))
    return pc.binary_join(lists, text_scalar(BAR))
