"""The unit that a dictionary states for a number: in a field of its own, in the name, or in the description."""

import re
import tomllib
from functools import cache
from pathlib import Path

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.units.units import canonical_unit, listed_unit

_BRACKETED = re.compile(r"[(\[]\s*(?:in )?([^()\[\]]{1,20}?)\s*[)\]]")
_IN_UNIT = re.compile(r"\bin ([\w%/]+)[\s.?:]*$")
_NAME_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+|[%/]")


@cache
def _plain() -> dict[str, frozenset[str]]:
    lists = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {key: frozenset(words) for key, words in lists.items()}


def with_stated_unit(attribute: Attribute, declared: object = None) -> Attribute:
    """Sets the unit only where it is plain. Where name and description disagree, it is left unknown."""
    if attribute.type not in ("integer", "number"):
        return attribute
    if isinstance(declared, str) and declared.strip():
        return attribute.model_copy(update={"unit": _declared(declared)})
    found = _in_text(attribute.description) | (_in_text(attribute.name) or _in_name(attribute.name))
    units = {canonical_unit(spelling) for spelling in found}
    return attribute.model_copy(update={"unit": units.pop()}) if len(units) == 1 else attribute


def _declared(text: str) -> str:
    try:
        return canonical_unit(text)
    except InputError:
        return text.strip()


def _in_text(text: str) -> set[str]:
    words = _plain()
    found = {spelling.lower().replace("^", "") for spelling in (*_BRACKETED.findall(text), *_IN_UNIT.findall(text))}
    ratios = {spelling for spelling in found if "/" in spelling and listed_unit(spelling)}
    return found & (words["anywhere"] | words["in_brackets"]) | ratios


def _in_name(name: str) -> set[str]:
    """A unit that ends the name (`size_cm`) or starts it (`days_to_death`), unless it is part of a rate."""
    plain = _plain()
    words = [word.lower() for word in _NAME_WORD.findall(name)]
    if len(words) < 2 or plain["rates"].intersection(words):
        return set()
    qualifiers = plain["anywhere"] | plain["in_brackets"] | plain["counts"]
    if words[-1] in plain["anywhere"] and not words[-2].isdigit() and words[-2] not in qualifiers - {"in"}:
        return {words[-1]}
    return {words[0]} & plain["leading"]
