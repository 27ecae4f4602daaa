"""Functions of text. Patterns run on Arrow's RE2, whose time is linear in the text whatever the pattern."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.expressions.values import Result, Uncomputable, Value, as_text, as_whole
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.buffers import text_array

_LONGEST = 1_000_000


def concat(*values: Value) -> Value:
    return join("", *values)


def join(separator: Value, *values: Value) -> Value:
    """The values that are not empty, with the separator between them."""
    return _joined(as_text(separator), [as_text(value) for value in values if value != ""])


def split(value: Value, separator: Value, position: Value) -> Value:
    """Parts count from 1, or from -1 at the end. A space as the separator stands for any run of white space."""
    parts = as_text(value).split(None if separator == " " else as_text(separator))
    number = as_whole(position, -10_000, 10_000)
    if not 1 <= abs(number) <= len(parts):
        raise Uncomputable(f"{as_text(value)[:80]!r} has no part {number}")
    return parts[number - (number > 0)].strip()


def left(value: Value, count: Value) -> Value:
    return as_text(value)[: as_whole(count, 1, _LONGEST)]


def right(value: Value, count: Value) -> Value:
    return as_text(value)[-as_whole(count, 1, _LONGEST) :]


def replace(value: Value, old: Value, new: Value) -> Value:
    return _joined(as_text(new), as_text(value).split(as_text(old))) if old != "" else value


def matches(texts: Sequence[str], pattern: str) -> list[bool]:
    try:
        # Arrow compiles the pattern only when there is a text to try it on.
        found: list[bool] = pc.match_substring_regex(text_array(["", *texts]), pattern).to_pylist()
    except pa.ArrowInvalid as error:
        raise InputError(f"The pattern {pattern!r} cannot be used ({error}). Patterns follow RE2's syntax.") from error
    return found[1:]


def extract(texts: Sequence[str], pattern: str) -> list[Result]:
    """The first group of the first match, or all of that match where the pattern has no group."""
    found = matches(texts, pattern)
    cells, whole = text_array(["", *texts]), rf"\A(?s:.*?)({pattern})(?s:.*)\z"
    for group in (r"\2", r"\1"):
        try:
            parts = pc.replace_substring_regex(cells, whole, group).to_pylist()[1:]
        except pa.ArrowInvalid:
            continue
        return [
            part if fits else Uncomputable(f"{text[:80]!r} does not match the pattern")
            for text, fits, part in zip(texts, found, parts, strict=True)
        ]
    raise InputError(f"The pattern {pattern!r} cannot be used to extract. Close any \\Q with \\E.")


def _joined(separator: str, parts: list[str]) -> str:
    if sum(map(len, parts)) + len(separator) * len(parts) > _LONGEST:
        raise Uncomputable(f"the result is longer than {_LONGEST:,} characters")
    return separator.join(parts)
