"""Stages, grades and TNM categories, however they are written: `Stage 3a`, `IIIA`, `ypT2`, `FIGO grade 1`."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from harmolog.primitives.matching.data import preferred
from harmolog.primitives.matching.language.words import Words, words

TNM = frozenset("tnmr")
_ARABIC = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "v": "5", "vi": "6"}
_IDLE = frozenset({"tumor", "histologic", "overall", "ann"})
_LEVEL = r"""(?:(?P<number>\d|iv|vi?|i{1,3}|x)\ ?(?P<part>[a-e](?:\ ?(?:\d|iv|i{1,3}))?|is|s|mic?)?)
             (?P<cells>\ (?:i|mol)\ [+-])?"""

_LETTERED_T = re.compile(r"(?P<basis>[yr]?[cp])?t(?P<level>a|is(?: dcis| lcis| paget)?)")


class Systems(NamedTuple):
    """Whose scale it is, and whether it was judged clinically or from pathology. Empty where that is not said."""

    names: frozenset[str]
    bases: frozenset[str]

    def clash(self, other: "Systems") -> str | None:
        for mine, theirs in zip(self, other, strict=True):
            if mine and theirs and mine.isdisjoint(theirs):
                return f"the value is {min(mine)}, and the attribute is {min(theirs)}"
        return None


class Notation(NamedTuple):
    """A level such as `3a`, on a scale such as `stage`. The scale is empty where the text names none."""

    scale: str
    level: str
    roman: bool
    systems: Systems


def systems_in(parts: Iterable[str]) -> Systems:
    names, bases = preferred("notation", "systems"), preferred("notation", "bases")
    said = set(parts)
    return Systems(frozenset(names[w] for w in said & names.keys()), frozenset(bases[w] for w in said & bases.keys()))


def scale_in(header: Words) -> str:
    """The scale that a header names. `t_stage` names T, and `grade_group` the group."""
    scales = preferred("notation", "scales")
    named = [scales[word] for word in header if word in scales] + ["stage" for word in header if word == "staging"]
    letters = [word[-1] for word in header if re.fullmatch("[cp]?[tnm]", word)]
    return (letters or named or [""])[-1]


@lru_cache(1 << 16)
def read_notation(text: str) -> Notation | None:
    """The level that the whole text states, if it states exactly one."""
    parts = words(text)
    if len(parts) > 9:
        return None
    rest = " ".join(word for word in parts if not _qualifies(word))
    if lettered := _LETTERED_T.fullmatch(rest):
        return Notation("t", lettered["level"], False, systems_in([lettered["basis"] or ""]))
    found = _pattern().fullmatch(_spelled().get(rest, rest))
    if not found:
        return None
    scale = found["letter"] or preferred("notation", "scales").get(found["scale"], "")
    if "gleason" in parts and scale in {"", "grade"}:
        scale = "pattern"  # A Gleason grade is neither a tumor grade nor a grade group.
    roman = found["number"] in _ARABIC
    if roman and scale in TNM:
        return None
    level = _ARABIC.get(found["number"], found["number"]) + (found["part"] or "").replace("mic", "mi")
    said = [word for word in parts if _qualifies(word)] + [found["basis"] or found["staged"] or ""]
    return Notation(scale, (level + (found["cells"] or "")).replace(" ", ""), roman, systems_in(said))


def _qualifies(word: str) -> bool:
    basis = len(word) > 2 and word in preferred("notation", "bases")
    return basis or word in _IDLE or word in preferred("notation", "systems")


@cache
def _spelled() -> dict[str, str]:
    spelled = preferred("notation", "spelled").items()
    return {" ".join(word for word in words(text) if not _qualifies(word)): level for text, level in spelled}


@cache
def _pattern() -> re.Pattern[str]:
    scales = "|".join(map(re.escape, sorted(preferred("notation", "scales"), key=len, reverse=True)))
    tnm = r"(?:stage\ )?(?P<basis>[yr]?[cp]|y)?\ ?(?P<letter>[tnm])\ ?"
    named = rf"(?:(?P<staged>[yr]?[cp])\ ?(?=stage))?(?P<scale>{scales})\ ?"
    return re.compile(f"(?:{tnm}|{named})?{_LEVEL}", re.VERBOSE)


def same_scale(source: Notation, listed: Notation) -> bool:
    if source.scale:
        return source.scale == listed.scale or (not listed.scale and listed.roman and source.scale == "stage")
    return not (source.roman and listed.scale in TNM) and bool(listed.scale or listed.roman)
