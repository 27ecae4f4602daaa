"""Finding phrases and names in what a person wrote."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any

QUOTES = "\"'`“”‘’"
_FILE = r"\.(?:csv|tsv|tab|txt|xlsx?|ods|parquet|sav|dta|xpt|sas7bdat|jsonl?|ya?ml|html|gz|zip)"
_FILE_NAME = re.compile(rf"[\"“`']([^\"“”`'\n]+{_FILE})[\"”`']|(?<![^\s(:=])([^\s\"“`'(,]+{_FILE})(?![\w/])", re.I)


@cache
def _phrases() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("phrases.toml").read_text(encoding="utf-8"))


def phrase(name: str) -> str:
    return "(?:" + str(_phrases()[name]).replace("\n", "") + ")"


def has(name: str, text: str) -> bool:
    return re.search(phrase(name), text, re.I) is not None


def is_just(name: str, text: str) -> bool:
    return re.fullmatch(phrase(name), text, re.I) is not None


def ordinal(word: str) -> int | None:
    """From 1; -1 for the last."""
    if word.lower() == "last" or re.fullmatch(r"[0-9]{1,3}", word):
        return int(word) if word.isdigit() else -1
    return next((n for n, words in enumerate(_phrases()["ordinals"], 1) if re.fullmatch(words, word, re.I)), None)


def clauses(text: str) -> list[str]:
    """The message's requests one by one, without their courtesies. A question keeps its mark."""
    verb = rf"(?:{phrase('opening')},? )*{phrase('verbs')}\b"
    breaks = rf"(?<=[^\s][.!?;]) +|(?:,| and| but(?= {phrase('verbs')})|,? then|\n) *(?={verb})"
    pieces = re.split(breaks, re.sub(r"[^\S\n]+", " ", text.replace("’", "'")), flags=re.I)
    found = [bare for piece in pieces if (bare := _bare(piece))]
    for index in reversed(range(len(found) - 1)):
        # "For Age, use ..." and "If it looks wrong, fix it" are each one request.
        if re.match(r"(?:for|if|when|where) ", found[index], re.I) and not found[index].endswith("?"):
            found[index : index + 2] = [f"{found[index + 1]} {found[index][0].lower()}{found[index][1:]}"]
    return found


def _bare(clause: str) -> str:
    clause = re.sub(r" ?\n[\s*-]*", ", ", clause.strip())
    polite = re.match(rf"(?:{phrase('opening')}[, ]+)*(?:can|could|would|will) you\b", clause, re.I)
    mark = "?" if clause.endswith("?") and not polite else ""
    clause = re.sub(rf"^(?:{phrase('opening')}(?:[,.! ]+|$))+", "", clause.rstrip(".!?;, "), flags=re.I)
    clause = re.sub(rf"(?:[, ]+(?:{phrase('closing')}|and))+$", "", clause, flags=re.I)
    return clause + mark


def file_names(text: str) -> list[str]:
    return [quoted or plain for quoted, plain in _FILE_NAME.findall(text)]


def without_file_names(text: str) -> str:
    return _FILE_NAME.sub(" ", text)


def mentioned(text: str, names: Iterable[str]) -> list[str]:
    """The names that the text holds as whole words, in its order. A longer name hides those within it."""
    return list(dict.fromkeys(marked(text, names)[1]))


def marked(text: str, names: Iterable[str]) -> tuple[str, list[str]]:
    """The text with a NUL for each name that it holds, and those names in its order."""
    text, found = text.replace("\0", " "), {}
    for name in sorted(set(names), key=lambda name: (-len(name.strip()), name not in text, name)):
        if (word := name.strip()) and word.lower() in text.lower():
            exact = list(re.finditer(pattern := rf"(?<![\w.]){re.escape(word)}(?!\w|\.\w)", text))
            for place in exact or re.finditer(pattern, text, re.I):
                found[place.start()] = name
                text = text[: place.start()] + "\0".ljust(len(place[0]), "\1") + text[place.end() :]
    return text.replace("\1", ""), [found[start] for start in sorted(found)]


def described(text: str, names: Iterable[str]) -> list[str]:
    """The names that the text spells loosely: "tumor size" for `Tumor_Size_cm`."""
    said = set(re.findall(r"[^\W_]+", text.lower()))
    return [name for name in names if said and said <= set(re.findall(r"[^\W_]+", name.lower()))]


def value_asked_about(text: str) -> str | None:
    """X, in "why did X become Y?" and its like."""
    forms = (
        r"\b(?:you|we|i|it|agent|model) (?:map|match|change|convert|recode)(?:p?e?d)? (.+) (?:to|into|as) ",
        r"\bget .+ from (.+?)\??$",
        r"\bmapping (?:of|from) (.+) to ",
        rf"\breason(?: that| why)? (.+?)(?: was| is)? {phrase('fate')}\b",
        rf"\b(?:did|does|was|were|is|has|come) (.+?)(?: was| is)? {phrase('fate')}\b",
    )
    said = next(filter(None, (re.search(form, text, re.I) for form in forms)), None)
    return said[1] if said and not re.match(r"(?:you|we|i|it|that|this|they)\b", said[1], re.I) else None
