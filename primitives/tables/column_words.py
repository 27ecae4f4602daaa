"""What a header's words say about its column."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

_WORD = re.compile(r"[A-Z]+s\b|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_REPEAT_MARK = re.compile(r" \(\d+\)$")


@cache
def word_list(name: str) -> frozenset[str]:
    words = _lists()[name]
    return frozenset(words.split() if isinstance(words, str) else words)


@cache
def _lists() -> dict[str, str | list[str]]:
    return _read("column_words.toml")


@cache
def missing_words() -> dict[str, dict[str, list[str]]]:
    """The contents of missing_words.toml."""
    return _read("missing_words.toml")


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(files("harmolog.primitives.tables").joinpath(name).read_text("utf-8"))


def header_words(header: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(_REPEAT_MARK.sub("", header))]


def names_identifier(header: str) -> bool:
    words = header_words(header)
    if word_list("identifier").intersection(words):
        return True
    last_two = ("".join(words[-1:]), "".join(words[-2:]))
    return any(ending in _numbered() for ending in last_two) or "".join(words) in word_list("identified")


@cache
def _numbered() -> frozenset[str]:
    return frozenset(thing + number for thing in word_list("identified") for number in word_list("numbering"))


def names_personal_text(header: str) -> bool:
    if header_words(header)[-1:] == ["by"]:
        return True
    words = set(header_words(header))
    if words & word_list("named_things"):
        words -= {"name", "names"}
    return bool(words & word_list("personal")) or names_free_text(header)


def names_free_text(header: str) -> bool:
    return bool(word_list("free_text").intersection(header_words(header)))


def names_date(header: str) -> bool:
    return bool(word_list("date").intersection(header_words(header)))


def names_open_ended(header: str) -> bool:
    return bool(word_list("open_ended").intersection(header_words(header)))


def names_quantity(header: str) -> bool:
    return bool(word_list("quantity").intersection(header_words(header)))


def is_missing(value: str) -> bool:
    return value.strip().strip("[]").lower().replace("_", " ") in _missing()


def is_placeholder(value: str) -> bool:
    """As `is_missing`, but `None` may be an answer."""
    return is_missing(value) and value.strip().strip("[]").lower() not in word_list("nothing") - {""}


@cache
def _missing() -> frozenset[str]:
    return word_list("nothing").union(*(words for kind in missing_words().values() for words in kind.values()))


def names_category(header: str) -> bool:
    return bool(word_list("category").intersection(header_words(header)))
