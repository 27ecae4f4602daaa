"""Dates of an output, a whole column at a time: those that need no converting, and their days as numbers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.rows import Indices, Mask
from harmolog.primitives.engine.spread import Numbers
from harmolog.primitives.tables.buffers import from_numpy, text_bytes, text_scalar, to_numpy

_DAY = r"(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31"
_PLAIN = (
    rf"^(1[6-9]|2[01])\d\d-({_DAY})([T ]([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{{1,6}})?(Z|[+-](0\d|1[0-4]):[0-5]\d)?)?$"
)


def plain_dates(texts: pa.Array) -> Mask:
    """Those that are seen at a glance to be ISO dates. A leap day is left to the calendar."""
    found: Mask = to_numpy(pc.match_substring_regex(texts, _PLAIN))
    return found


def written_dates(texts: pa.Array, *, keeps_time: bool) -> pa.Array:
    """What `convert` makes of the plain dates among these texts. Of the others, nothing of use."""
    cut = _first(texts, 19 if keeps_time else 10)
    return pc.replace_substring(cut, "T", " ") if keeps_time else cut


def days_of(texts: pa.Array) -> Numbers:
    """NaN for what is no ISO date. A year or a month counts from its first day."""
    days = _first(texts, 10).dictionary_encode()
    padded = pc.utf8_slice_codeunits(
        pc.binary_join_element_wise(days.dictionary, text_scalar("01-01"), text_scalar("-")), 0, 10
    )
    seconds = pc.strptime(padded, "%Y-%m-%d", "s", error_is_null=True).cast(pa.int64()).cast(pa.float64())
    found: Numbers = (to_numpy(seconds.fill_null(from_numpy(np.array([np.nan]))[0])) / 86_400)[to_numpy(days.indices)]
    return found


def _first(texts: pa.Array, count: int) -> pa.Array:
    if text_bytes(texts).isascii():
        return pc.binary_slice(texts.view(pa.binary()), 0, count).view(pa.string())
    return pc.utf8_slice_codeunits(texts, 0, count)


def greatest_by(keys: Indices, numbers: Numbers) -> Numbers:
    """For each row, the greatest number in the rows of its key, or NaN."""
    greatest, known = np.full(keys.max(initial=0) + 1, np.nan), ~np.isnan(numbers)
    np.fmax.at(greatest, keys[known], numbers[known])
    return greatest[keys]
