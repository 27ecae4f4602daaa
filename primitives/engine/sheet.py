"""Testing a condition on the rows of an output, a whole column at a time.

Numbers are floats here, since exact arithmetic on a million distinct rows would take longer than the run. A part of a
condition that has no fast form is computed as in any expression.
"""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache, lru_cache, reduce
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.cells import Cells, State
from harmolog.primitives.engine.expressions.evaluation import Cases, evaluate
from harmolog.primitives.engine.expressions.tree import Call, Column, Expression, Number, Text, call, columns_in, nodes
from harmolog.primitives.engine.rows import Combinations, Indices, Mask, encode, filled
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.buffers import from_numpy, text_array, text_bytes, text_scalar, to_numpy
from harmolog.primitives.tables.column_words import is_missing

ACROSS_ROWS = {
    "unique": "attribute, ...",
    "same": "attribute, key, ...",
    "spelled_once": "attribute",
    "one_scale": "x",
    "percentile": "x, percent",
}
"""The functions that only a check may use, with their parameters."""

Numbers = npt.NDArray[np.float64]
# In this order, `and` is the least of some truths and `or` the greatest.
_NO, _UNKNOWN, _YES = np.int8(0), np.int8(1), np.int8(2)
_ARITHMETIC: dict[str, Any] = {"negate": np.negative, "abs": np.abs, "number": np.positive, "sum": np.add}
_ARITHMETIC |= {name: getattr(np, name) for name in ("add", "subtract", "multiply", "divide", "power")}
_ARITHMETIC |= {"min": np.minimum, "max": np.maximum, "coalesce": lambda a, b: np.where(np.isnan(a), b, a)}
_COMPARISONS: dict[str, Any] = {name: getattr(np, name) for name in ("less", "greater", "equal", "not_equal")}
_COMPARISONS |= {"at_most": np.less_equal, "at_least": np.greater_equal}
_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"
_NOISE = 1e-9
_ABSENT = Text(text="")
_OTHER_SIGNS = bytes(byte for byte in range(256) if not bytes([byte]).isalnum())
# A number is on another scale if it lies so many times from the median, and so many usual distances in its logarithm.
_OTHER_SCALE, _DISTANCES, _FEWEST_NUMBERS = 7, 9, 5


class Sheet:
    def __init__(self, cells: Mapping[str, Cells], attributes: Mapping[str, Attribute], rows: int) -> None:
        self.cells, self.attributes, self.rows = cells, attributes, rows
        self._parsed = lru_cache(maxsize=3)(lambda name: _parsed(cells[name]))
        self._distinct = cache(lambda name: _distinct(cells[name]))
        self._empty = cache(lambda name: _empty(cells[name]))

    def fails(self, condition: Expression) -> Mask:
        """The rows where it is no, or cannot be computed. One that rests on an empty or an open cell does not fail."""
        with np.errstate(all="ignore"):
            return np.broadcast_to(self._truth(condition) == _NO, self.rows)

    def _truth(self, node: Expression) -> Any:
        if not isinstance(node, Call):
            return self._exactly(node)
        match node.function, node.arguments:
            case "and" | "or", parts:
                return reduce(np.minimum if node.function == "and" else np.maximum, map(self._truth, parts))
            case "not", [inner]:
                return _YES - self._truth(inner)
            case "coalesce", parts:
                return reduce(lambda a, b: np.where(a == _UNKNOWN, b, a), map(self._truth, parts))
            case "is_empty", [Column(column=name)]:
                return self._empty(name)
            case "unique" | "same" | "spelled_once", parts:
                return _YES * ~self._clashes(node.function, [_name(node, part) for part in parts if part != _ABSENT])
            case "one_scale", [inner] if (numbers := self._numbers(inner)) is not None:
                return _YES * ~_off_scale(np.broadcast_to(numbers, self.rows))
            case name, [x, y] if name in _COMPARISONS:
                if (a := self._numbers(x)) is not None and (b := self._numbers(y)) is not None:
                    gap = a - b
                    holds = _COMPARISONS[name](gap * (np.abs(gap) > _NOISE), 0)
                    return _YES * holds * (gap == gap) + np.isnan(gap)
        return self._exactly(node)

    def _numbers(self, node: Expression) -> Any:
        """NaN for an empty cell, and for a word in a number's place. None where the result need not be a number."""
        match node:
            case Number(number=text) | Text(text="" as text):
                return np.float64(text or "nan")
            case Column(column=name) if self.attributes[name].type in ("integer", "number"):
                return self._parsed(name)
            case Call(function="percentile", arguments=[inner, Number(number=percent)]) if 0 <= float(percent) <= 100:
                if (numbers := self._numbers(inner)) is not None:
                    known = np.extract(np.isfinite(numbers), numbers)
                    return np.percentile(known, float(percent)) if len(known) else np.float64("nan")
            case Call(function=name, arguments=parts) if name in _ARITHMETIC:
                operands = [self._numbers(part) for part in parts]
                if all(operand is not None for operand in operands):
                    return reduce(_ARITHMETIC[name], operands) if operands[1:] else _ARITHMETIC[name](*operands)
        return None

    def _exactly(self, node: Expression) -> Any:
        for inner in nodes(node):
            if isinstance(inner, Call) and inner.function in ACROSS_ROWS:
                raise InputError(
                    f"{inner.function} cannot stand there. Give it an attribute of numbers, and use its result in "
                    "a comparison, with + - * / ^, or with and, or and not."
                )
        names = [column.column for column in columns_in(node)]
        found = self._groups(names)
        firsts = found.first_rows()
        texts = {Column(column=name): self.cells[name].at(firsts).to_pylist() for name in names}
        results = evaluate(call("and", node), Cases(found.count, texts))
        truths = [_YES if result == "yes" else _UNKNOWN if result == "" else _NO for result in results]
        return np.array(truths, np.int8)[found.codes]

    def _groups(self, names: list[str]) -> Combinations:
        found = Combinations(np.zeros(self.rows, np.int64), min(self.rows, 1))
        for codes, texts in map(self._distinct, names):
            codes, values = encode(pa.chunked_array([from_numpy(found.codes.astype(np.int64) * len(texts) + codes)]))
            found = Combinations(codes, len(values))
        return found

    def _clashes(self, function: str, names: list[str]) -> Mask:
        """The rows that share their key with another, and that either may not, or do not agree with it."""
        if function == "same" and np.bincount(self._distinct(names[1])[0]).max(initial=0) < 2:
            return np.zeros(self.rows, np.bool_)
        codes, texts = self._distinct(names[0])
        known = self._empty(names[0]) == _NO
        if function == "unique":
            keys = self._groups(names).codes if names[1:] else codes
            known = reduce(np.logical_or, (self._empty(name) == _NO for name in names))
            known &= reduce(np.logical_and, (self._empty(name) != _UNKNOWN for name in names))
            return _varying(keys, np.arange(self.rows), known)
        if function == "spelled_once":
            return _varying(_spellings(texts)[codes], codes, known)
        if self.attributes[names[0]].type == "category":
            known &= ~np.array([is_missing(text) for text in texts.to_pylist()], np.bool_)[codes]
        known &= self._empty(names[1]) == _NO
        return _varying(self._groups(names[1:]).codes if names[2:] else self._distinct(names[1])[0], codes, known)


def _parsed(cells: Cells) -> Numbers:
    texts = pc.replace_substring(cells.texts, ",", ".")
    numbers = pc.if_else(pc.match_substring_regex(texts, _NUMBER), texts, text_scalar("nan"))
    return to_numpy(numbers.cast(pa.float64()))[cells.codes]


def _empty(cells: Cells) -> npt.NDArray[np.int8]:
    blank = ~filled(pc.utf8_trim_whitespace(cells.texts))
    return np.where(cells.states == State.OPEN, _UNKNOWN, _YES * blank)[cells.codes]


def _distinct(cells: Cells) -> tuple[Indices, pa.Array]:
    """Each row's place among the distinct texts. In `Cells`, two source values may share a text."""
    codes, texts = encode(pa.chunked_array([cells.texts]))
    return codes[cells.codes], texts


def _name(function: Call, argument: Expression) -> str:
    if not isinstance(argument, Column):
        raise InputError(f"{function.function} takes attributes, and nothing that is computed.")
    return argument.column


def _varying(keys: Indices, values: Indices, rows: Mask) -> Mask:
    """Of these rows, those whose key goes with more than one value."""
    some = np.zeros(keys.max(initial=0) + 1, values.dtype)
    some[keys[rows]] = values[rows]
    varies = np.zeros(len(some), np.bool_)
    varies[keys[rows & (some[keys] != values)]] = True
    found: Mask = rows & varies[keys]
    return found


def _spellings(texts: pa.Array) -> Indices:
    """A number for each text, equal for those that differ only in case, spaces and signs. `1-11` is not `11-1`."""
    if b".0" in text_bytes(texts):  # A spreadsheet writes the id 1001 as 1001.0.
        texts = pc.replace_substring_regex(texts, r"\.0+$", "")
    # Only the few that share their plain letters and digits with another are looked at one by one.
    normal = texts if text_bytes(texts).isascii() else pc.utf8_normalize(texts, "NFKD")
    lines = pc.binary_join_element_wise(pc.replace_substring(normal, "\n", ""), text_scalar(""), text_scalar("\n"))
    plain = text_bytes(lines).lower().translate(None, _OTHER_SIGNS.replace(b"\n", b""))
    ends = np.append(0, np.flatnonzero(np.frombuffer(plain, np.uint8) == ord("\n")) + 1).astype(np.int32)
    squeezed = pa.Array.from_buffers(pa.string(), len(texts), [None, pa.py_buffer(ends), pa.py_buffer(plain)])
    codes, _ = encode(pa.chunked_array([squeezed]))
    sharing = np.flatnonzero(np.bincount(codes)[codes] > 1)
    keys = text_array(map(_letters_and_digits, texts.take(from_numpy(sharing)).to_pylist()))
    codes[sharing] = len(texts) + encode(pa.chunked_array([keys]))[0]
    return codes


def _letters_and_digits(text: str) -> str:
    return " ".join(re.findall(r"\d+|[^\W_]", unicodedata.normalize("NFKC", text).casefold())) or text


def _off_scale(numbers: Numbers) -> Mask:
    logarithms = np.log(np.where(numbers > 0, numbers, np.nan))
    known = logarithms[np.isfinite(logarithms)]
    if len(known) < _FEWEST_NUMBERS:
        return np.zeros(len(numbers), np.bool_)
    # The lower median is one of the numbers, so it never falls between two scales.
    middle = np.percentile(known, 50, method="lower")
    # Under half, so that the distance is that within one scale even where the two have as many numbers.
    spread = np.percentile(np.abs(known - middle), 40)
    far: Mask = np.abs(logarithms - middle) > max(np.log(_OTHER_SCALE), _DISTANCES * spread)
    return far
