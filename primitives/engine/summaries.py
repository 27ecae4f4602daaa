"""One cell from the cells of a group of rows, by a rule.

Each rule but `list` and `count` narrows a group's cells down, and what is left must agree. A group's result rests on
its own rows alone, so it is the same in any batch that holds the whole group.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.cells import Cells, State, Trace
from harmolog.primitives.engine.likeness import mark
from harmolog.primitives.engine.lists import joined
from harmolog.primitives.engine.rows import NO_ROW, Combinations, Indices, Mask, encode, filled
from harmolog.primitives.tables.buffers import from_numpy, text_array, text_scalar, to_numpy
from harmolog.primitives.tables.column_kinds import NUMBER
from harmolog.primitives.tables.column_words import is_missing, word_list
from harmolog.primitives.units.dates import Date, parse_date

Rule = Literal["agree", "first", "last", "least", "greatest", "any", "list", "count"]
Numbers = npt.NDArray[np.float64]

_MOMENT = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9]{2}(:[0-9]{2})?Z?)?$"
_NUMBERED = r"^[^0-9]*[0-9]{1,15}[^0-9]*$"
_MOMENT_DIGITS = 14


@dataclass(frozen=True)
class Summary:
    cells: Cells
    """One for each group. Where the rule leaves cells that disagree, the first of them."""
    marks: Indices
    """NO_ROW, or else a digest of the cells that disagree."""


@dataclass(frozen=True)
class _Ranks:
    """Two cells can be put in order only if they are on the same scale."""

    scales: Indices
    numbers: Numbers

    def take(self, positions: Indices) -> "_Ranks":
        return _Ranks(self.scales[positions], self.numbers[positions])


def summarize(
    rule: Rule, cells: Cells, groups: Combinations, order: Cells | None = None, *, numeric: bool = False
) -> Summary:
    """A group with an open cell is open. With `numeric`, 64 agrees with 64.0."""
    states = np.zeros(groups.count, np.int8)
    np.maximum.at(states, groups.codes, cells.states[cells.codes].astype(np.int8))
    rows: Indices = np.flatnonzero(filled(cells.texts)[cells.codes] & (states[groups.codes] == State.FILLED))
    marks = np.full(groups.count, NO_ROW, np.int32)
    ranks = _ranks(order.texts).take(order.codes) if order else None
    if rule == "count":
        rows = rows[~_missing(cells.texts)[cells.codes[rows]]]
        counts = from_numpy(np.bincount(groups.codes[rows], minlength=groups.count)).cast(pa.string())
        return Summary(Cells.of(pa.chunked_array([counts])), marks)
    rows = rows if rule == "any" else _telling(cells, groups, rows)
    if rule == "list":
        rows = rows[np.argsort(ranks.numbers[rows], kind="stable")] if ranks else rows
        return Summary(
            Cells(np.arange(groups.count), joined(groups.codes[rows], cells.at(rows), groups.count), states), marks
        )
    rows = _narrowed(rule, cells, groups, rows, ranks)
    firsts = _firsts(groups, rows)
    same = _sameness(cells.texts, numeric or rule in ("least", "greatest"), rule == "any")[cells.codes]
    differing = rows[same[rows] != same[firsts[groups.codes[rows]]]]
    np.maximum.at(
        marks, groups.codes[differing], _digests(cells, differing) ^ _digests(cells, firsts[groups.codes[differing]])
    )
    has = firsts < len(cells.codes)
    codes = np.where(
        has, np.append(cells.codes, 0)[firsts].astype(np.int32), len(cells.texts) + states.astype(np.int32)
    )
    texts = pa.concat_arrays([cells.texts, text_array([""] * len(State))])
    return Summary(Cells(codes, texts, np.append(cells.states, list(State))), marks)


def summarize_one(rule: Rule, cells: Sequence[Trace], order: Sequence[Trace], *, numeric: bool = False) -> Summary:
    """Of one group, whose cells were traced. `order` is empty where the rows go in their own."""
    group = Combinations(np.zeros(len(cells), np.int64), 1)
    return summarize(rule, Cells.traced(cells), group, Cells.traced(order) if order else None, numeric=numeric)


def _telling(cells: Cells, groups: Combinations, rows: Indices) -> Indices:
    """A word for a missing value gives way to a value, and to an earlier such word."""
    missing = _missing(cells.texts)[cells.codes[rows]]
    return _greatest(groups, rows, np.where(missing, -1.0 - rows, 0.0)) if missing.any() else rows


def _missing(texts: pa.Array) -> Mask:
    """`None` is an answer."""
    found = ~to_numpy(pc.match_substring_regex(texts, "[0-9]"))
    words = texts.filter(from_numpy(found)).to_pylist()
    found[found] = [is_missing(text) and text.strip().lower() not in word_list("nothing") for text in words]
    return found


def _narrowed(rule: Rule, cells: Cells, groups: Combinations, rows: Indices, order: _Ranks | None) -> Indices:
    """The rows at one end of each group's order. All of a group stay that cannot be put in order."""
    if rule == "agree":
        return rows
    if rule in ("first", "last"):
        ranks = order.take(rows) if order else _Ranks(np.zeros(len(rows), np.int32), rows.astype(np.float64))
    else:
        ranks = (_truths if rule == "any" else _ranks)(cells.texts).take(cells.codes[rows])
    own, some = groups.codes[rows], np.zeros(groups.count, np.int32)
    some[own] = ranks.scales
    mixed = np.zeros(groups.count, np.bool_)
    mixed[own[some[own] != ranks.scales]] = True
    return _greatest(groups, rows, np.where(mixed[own], 0, ranks.numbers) * (-1 if rule in ("first", "least") else 1))


def _greatest(groups: Combinations, rows: Indices, numbers: Numbers) -> Indices:
    best = np.full(groups.count, -np.inf)
    np.maximum.at(best, groups.codes[rows], numbers)
    found: Indices = rows[numbers == best[groups.codes[rows]]]
    return found


def _firsts(groups: Combinations, rows: Indices) -> Indices:
    """One past the last row, for a group that has none of these."""
    firsts = np.full(groups.count, len(groups.codes))
    np.minimum.at(firsts, groups.codes[rows], rows)
    return firsts


def _ranks(texts: pa.Array) -> _Ranks:
    """Numbers are a scale, dates are, and so are texts that differ only in one number, as `Visit 2` and `Visit 10`.

    Any other text is a scale to itself: the alphabet says nothing of `High` and `Low`.
    """
    texts = pc.utf8_trim_whitespace(texts)
    number = pc.match_substring_regex(texts, NUMBER)
    if number.true_count + pc.equal(texts, text_scalar("")).true_count == len(texts):
        return _Ranks(to_numpy(number).astype(np.int32), _floats(number, texts))
    texts = _iso(texts, ~to_numpy(number) & ~to_numpy(pc.match_substring_regex(texts, _MOMENT)))
    moment, numbered = (pc.match_substring_regex(texts, pattern) for pattern in (_MOMENT, _NUMBERED))
    digits = pc.replace_substring_regex(texts, "[^0-9]", "")
    scales = pc.if_else(numbered, pc.replace_substring_regex(pc.utf8_lower(texts), "[0-9]+", "0"), texts)
    scales = pc.if_else(number, text_scalar("0"), pc.if_else(moment, text_scalar("0000-00-00"), scales))
    digits = pc.if_else(number, texts, pc.if_else(moment, pc.utf8_rpad(digits, _MOMENT_DIGITS, "0"), digits))
    return _Ranks(encode(pa.chunked_array([scales]))[0], _floats(pc.or_(number, pc.or_(moment, numbered)), digits))


def _iso(texts: pa.Array, others: Mask) -> pa.Array:
    """With the dates among the others in ISO form, where they can mean only one day and hold no time."""

    def written(text: str) -> str:
        date = None if ":" in text else parse_date(text)
        return date.iso if isinstance(date, Date) and re.match(_MOMENT, date.iso) else text

    mask = from_numpy(others & to_numpy(pc.match_substring_regex(texts, "[0-9]{4}")))
    return pc.replace_with_mask(texts, mask, text_array(map(written, texts.filter(mask).to_pylist())))


def _floats(where: pa.Array, texts: pa.Array) -> Numbers:
    return to_numpy(pc.if_else(where, texts, text_scalar("0")).cast(pa.float64()))


def _truths(texts: pa.Array) -> _Ranks:
    """A yes goes before a missing value, which might be one, and that before a no."""
    yes, no, missing = ticked(texts, "ticked"), ticked(texts, "unticked"), _missing(texts)
    return _Ranks(np.where(yes | no | missing, 0, 1).astype(np.int32), 2.0 * yes + missing)


def ticked(texts: pa.Array, words: Literal["ticked", "unticked"]) -> Mask:
    return to_numpy(pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(texts)), text_array(word_list(words))))


def _sameness(texts: pa.Array, numeric: bool, truths: bool) -> Indices:
    """A number for each text, equal for those that agree."""
    if numeric:
        texts = pc.replace_substring_regex(texts, r"^(-?[0-9]+)(?:[.,]0*|([.,][0-9]*[1-9])0+)$", r"\1\2")
    codes = encode(pa.chunked_array([texts]))[0]
    if truths:
        ranks = _truths(texts)
        return np.where(ranks.scales, codes, -1 - ranks.numbers.astype(np.int32))
    return codes


def _digests(cells: Cells, rows: Indices) -> Indices:
    codes, texts = encode(pa.chunked_array([cells.at(rows)]))
    return np.fromiter(map(mark, texts.to_pylist()), np.int32, len(texts))[codes]
