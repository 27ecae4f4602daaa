"""Testing a condition on the rows of an output, a whole column at a time.

Numbers are floats here, since exact arithmetic on a million distinct rows would take longer than the run. A part of a
condition that has no fast form is computed as in any expression.
"""

import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, reduce
from typing import Any, Protocol

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.cells import Cells, State
from harmolog.primitives.engine.days import days_of, greatest_by
from harmolog.primitives.engine.expressions.evaluation import Cases, evaluate
from harmolog.primitives.engine.expressions.tree import Call, Column, Expression, Number, Text, call, columns_in, nodes
from harmolog.primitives.engine.rows import Combinations, Indices, Mask, encode, filled
from harmolog.primitives.engine.spellings import spellings
from harmolog.primitives.engine.spread import Numbers, Spread
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.buffers import from_numpy, text_bytes, text_scalar, to_numpy
from harmolog.primitives.tables.column_words import is_missing

ACROSS_ROWS = {
    "unique": "attribute, ...",
    "same": "attribute, key, ...",
    "among": "attribute, other, ...",
    "has": "attribute, key",
    "not_before": "date, other, key, days",
    "not_after": "date, other, key, days",
    "spelled_once": "attribute",
    "one_scale": "x",
    "percentile": "x, percent",
}
"""The functions that only a check may use, with their parameters."""
CLASHES = ACROSS_ROWS.keys() - {"one_scale", "percentile"}
"""Those that set a row against certain others. The rest set it against the spread of all."""

# In this order, `and` is the least of some truths and `or` the greatest.
_NO, _UNKNOWN, _YES = np.int8(0), np.int8(1), np.int8(2)
_ARITHMETIC: dict[str, Any] = {"negate": np.negative, "abs": np.abs, "number": np.positive, "sum": np.add}
_ARITHMETIC |= {name: getattr(np, name) for name in ("add", "subtract", "multiply", "divide", "power")}
_ARITHMETIC |= {"min": np.minimum, "max": np.maximum, "coalesce": lambda a, b: np.where(np.isnan(a), b, a)}
_COMPARISONS: dict[str, Any] = {
    "less": lambda gap: gap < -_NOISE,
    "at_most": lambda gap: gap <= _NOISE,
    "greater": lambda gap: gap > _NOISE,
    "at_least": lambda gap: gap >= -_NOISE,
    "equal": lambda gap: np.abs(gap) <= _NOISE,
    "not_equal": lambda gap: np.abs(gap) > _NOISE,
}
_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"
_BY_KEY = ("has", "not_before", "not_after")
_NOISE = 1e-9
_ABSENT = Text(text="")


class Whole(Protocol):
    """All the rows, of which a sheet may hold only a batch."""

    def spread(self, numbers: Expression) -> Spread | None: ...

    def clashes(self, function: Call) -> Mask: ...


class Sheet:
    def __init__(self, cells: Mapping[str, Cells], attributes: Mapping[str, Attribute], rows: int) -> None:
        self.cells, self.attributes, self.rows = cells, attributes, rows
        self._whole: Whole | None = None
        self._first_row = 0
        self._spreads: dict[Expression, Spread | None] = {}
        self._by_text: dict[str, Sheet] = {}
        self._found_numbers: dict[str, Numbers] = {}
        self._truths: dict[int, tuple[Expression, Any]] = {}
        self._distinct = cache(lambda name: _distinct(cells[name]))
        self._empty = cache(lambda name: _empty(cells[name]))

    def among(self, whole: Whole, first_row: int) -> "Sheet":
        self._whole, self._first_row = whole, first_row
        return self

    def following(self, last: "Sheet | None") -> "Sheet":
        """Takes over what the batch before has worked out for the same texts."""
        for name, known in last._by_text.items() if last else ():
            then, now = known.cells[name], self.cells[name]
            if then.texts.equals(now.texts) and np.array_equal(then.states, now.states):
                self._by_text[name] = known
        return self

    def fails(self, condition: Expression) -> Mask:
        """The rows where it is no, or cannot be computed. One that rests on an empty or an open cell does not fail."""
        with np.errstate(all="ignore"):
            failing = self._truth(condition) == _NO
        return failing if np.ndim(failing) else np.full(self.rows, failing)

    def spread(self, numbers: Expression) -> Spread | None:
        """Of all the rows. None where the result need not be a number."""
        if numbers not in self._spreads:
            self._spreads[numbers] = self._whole.spread(numbers) if self._whole else self.own_spread(numbers)
        return self._spreads[numbers]

    def own_spread(self, numbers: Expression) -> Spread | None:
        name = self._lone_column(numbers)
        sheet = self._of_texts(name) if name else self
        if (found := sheet._numbers(numbers)) is None:
            return None
        counts = np.bincount(self.cells[name].codes, minlength=sheet.rows) if name else np.ones(self.rows, np.int64)
        return Spread.of(np.broadcast_to(found, sheet.rows), counts)

    def clashes(self, function: Call) -> Mask:
        if self._whole:
            return self._whole.clashes(function)[self._first_row :][: self.rows]
        if function.function in _BY_KEY:
            return self._against_key(function)
        return self._clashes(function.function, _names(function))

    def _against_key(self, function: Call) -> Mask:
        """The rows whose key has no row that fills the attribute, or one whose date lies on the wrong side."""
        *names, key = _names(function)
        keys, known = self._distinct(key)[0], self._empty(key) == _NO
        if function.function == "has":
            lacking: Mask = known & (np.bincount(keys, self._empty(names[0]) != _YES)[keys] == 0)
            return lacking
        sign, grace = 1 if function.function == "not_before" else -1, self._numbers(function.arguments[-1])
        found: Mask = known & (greatest_by(keys, sign * self._days(names[1])) - sign * self._days(names[0]) > grace)
        return found

    def _days(self, name: str) -> Numbers:
        if not self.attributes[name].is_iso_date:
            raise InputError(f"{name} is no ISO date, so it cannot be set against those of other rows.")
        if name not in self._found_numbers:
            self._found_numbers[name] = days_of(self.cells[name].texts).take(self.cells[name].codes)
        return self._found_numbers[name]

    def _has_days(self, name: str) -> bool:
        lengths = to_numpy(pc.binary_length(self.cells[name].texts))
        return self.attributes[name].is_iso_date and not ((lengths > 0) & (lengths < len("2000-01-01"))).any()

    def _lone_column(self, node: Expression) -> str | None:
        """The one attribute whose cell settles the result, if its texts are far fewer than its rows."""
        names = _read_in_a_row(node)
        name = names.pop() if len(names) == 1 else None
        return name if name and self._repeats(name) else None

    def _repeats(self, name: str) -> bool:
        return 2 * len(self.cells[name].texts) < self.rows

    def _of_texts(self, name: str) -> "Sheet":
        """A sheet with a row for each text of an attribute."""
        if name not in self._by_text:
            texts, states = self.cells[name].texts, self.cells[name].states
            cells = {name: Cells(np.arange(len(texts)), texts, states)}
            self._by_text[name] = Sheet(cells, self.attributes, len(texts))
        # A proxy, or each batch would stay in memory until the next search for cycles.
        return self._by_text[name].among(weakref.proxy(self), 0)

    def _parsed(self, name: str) -> Numbers:
        if self._repeats(name):
            return self._of_texts(name)._parsed(name).take(self.cells[name].codes)
        if name not in self._found_numbers:
            self._found_numbers[name] = numbers_in(self.cells[name].texts).take(self.cells[name].codes)
        return self._found_numbers[name]

    def _truth(self, node: Expression) -> Any:
        """One truth for each row, or one for all."""
        if not (name := self._lone_column(node)):
            return self._truth_by_row(node)
        texts = self._of_texts(name)
        if id(node) not in texts._truths:
            # By its identity, since hashing an expression takes longer than testing it. The entry keeps it alive.
            texts._truths[id(node)] = node, np.atleast_1d(texts._truth_by_row(node))
        truths = texts._truths[id(node)][1]
        return truths[0] if truths.min() == truths.max() else truths.take(self.cells[name].codes)

    def _either(self, settling: np.int8, parts: Sequence[Expression]) -> Any:
        """`and` or `or`, which stops once every row has the truth that settles it."""
        truth: Any = _YES - settling
        pick = np.maximum if settling == _YES else np.minimum
        for part in parts:
            truth = pick(truth, self._truth(part))
            if self.rows and (truth == settling).all():
                return settling
        return truth

    def _truth_by_row(self, node: Expression) -> Any:
        if not isinstance(node, Call):
            return self._exactly(node)
        match node.function, node.arguments:
            case "and" | "or", parts:
                return self._either(_NO if node.function == "and" else _YES, parts)
            case "not", [inner]:
                return _YES - self._truth(inner)
            case "coalesce", parts:
                return reduce(lambda a, b: np.where(a == _UNKNOWN, b, a), map(self._truth, parts))
            case "is_empty", [Column(column=name)]:
                return self._empty(name)
            case "matches", [Column(column=name), Text(text=pattern)] if self.rows:
                return _matching(self.cells[name], pattern)
            case name, _ if name in CLASHES:
                return _YES * ~self.clashes(node)
            case "one_scale", [inner] if spread := self.spread(inner):
                return _YES * ~spread.off_scale(self._numbers(inner))
            case name, [x, y] if name in _COMPARISONS and (truths := self._compared(name, x, y)) is not None:
                return truths
        return self._exactly(node)

    def _compared(self, function: str, x: Expression, y: Expression) -> Any:
        if (a := self._numbers(x)) is None or (b := self._numbers(y)) is None:
            return None
        gap = a - b
        return _YES * _COMPARISONS[function](gap) + np.isnan(gap)

    def _numbers(self, node: Expression) -> Any:
        """NaN for an empty cell, and for a word in a number's place. None where the result need not be a number."""
        match node:
            case Number(number=text) | Text(text="" as text):
                return np.float64(text or "nan")
            case Column(column=name) if self.attributes[name].type in ("integer", "number"):
                return self._parsed(name)
            case Call(function="days_between", arguments=[Column(column=a), Column(column=b)]):
                return self._days(b) - self._days(a) if self._has_days(a) and self._has_days(b) else None
            case Call(function="percentile", arguments=[inner, Number(number=percent)]) if 0 <= float(percent) <= 100:
                if spread := self.spread(inner):
                    return spread.percentile(float(percent))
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

    def _found(self, names: list[str]) -> Mask:
        """The rows whose cells in the first half of `names` are empty, or stand in the second half of some row."""
        if len(names) % 2:
            raise InputError("among takes some attributes, and then as many others to find their cells in.")
        own, theirs = names[: len(names) // 2], names[len(names) // 2 :]
        sides = [[self.cells[name].coded().dictionary_decode() for name in side] for side in (own, theirs)]
        keys = [pc.binary_join_element_wise(*side, text_scalar("\0")) for side in sides]
        waits = any((self._empty(name) == _UNKNOWN).any() for name in theirs)
        unknown = np.any([self._empty(name) == _UNKNOWN for name in own], axis=0)
        blank = np.all([self._empty(name) == _YES for name in own], axis=0)
        found: Mask = to_numpy(pc.is_in(*keys)) | blank | unknown | waits
        return found

    def _clashes(self, function: str, names: list[str]) -> Mask:
        """The rows that share their key with another, and that either may not, or do not agree with it."""
        if function == "among":
            return ~self._found(names)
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
            return _varying(spellings(texts)[codes], codes, known)
        if self.attributes[names[0]].type == "category":
            known &= ~np.array([is_missing(text) for text in texts.to_pylist()], np.bool_)[codes]
        known &= self._empty(names[1]) == _NO
        return _varying(self._groups(names[1:]).codes if names[2:] else self._distinct(names[1])[0], codes, known)


def _read_in_a_row(node: Expression) -> set[str | None]:
    """The attributes whose cells in a row bear on that row's result. None stands for the row's place."""
    if isinstance(node, Column):
        return {node.column}
    if not isinstance(node, Call) or node.function == "percentile":
        return set()
    return {None} if node.function in CLASHES else set().union(*map(_read_in_a_row, node.arguments))


def clash_key(function: Call) -> list[str]:
    """The attributes in which rows are alike, but for spelling, if they can clash. With none, any two can."""
    names = _names(function)
    if function.function in _BY_KEY:
        return names[-1:]
    return {"unique": names, "same": names[1:2], "spelled_once": names}.get(function.function, [])


def numbers_in(texts: pa.Array) -> Numbers:
    """NaN for a text that is none."""
    if not text_bytes(texts).translate(None, b"0123456789.-"):
        with suppress(pa.ArrowInvalid):
            return to_numpy(pc.if_else(from_numpy(filled(texts)), texts, text_scalar("nan")).cast(pa.float64()))
    texts = pc.replace_substring(texts, ",", ".")
    numbers = pc.if_else(pc.match_substring_regex(texts, _NUMBER), texts, text_scalar("nan"))
    return to_numpy(numbers.cast(pa.float64()))


def _matching(cells: Cells, pattern: str) -> npt.NDArray[np.int8]:
    found = _YES * to_numpy(pc.match_substring_regex(cells.texts, pattern))
    return np.where(filled(cells.texts), found, _UNKNOWN).take(cells.codes)


def _empty(cells: Cells) -> npt.NDArray[np.int8]:
    blank = ~filled(pc.utf8_trim_whitespace(cells.texts))
    return np.where(cells.states == State.OPEN, _UNKNOWN, _YES * blank).take(cells.codes)


def _distinct(cells: Cells) -> tuple[Indices, pa.Array]:
    """Each row's place among the distinct texts. In `Cells`, two source values may share a text."""
    codes, texts = encode(pa.chunked_array([cells.texts]))
    return codes[cells.codes], texts


def _names(function: Call) -> list[str]:
    graced = function.function in _BY_KEY and isinstance(function.arguments[-1], Number)
    return [_name(function, part) for part in function.arguments[: -1 if graced else None] if part != _ABSENT]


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
