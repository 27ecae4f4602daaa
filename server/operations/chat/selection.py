"""Which columns a person's words keep. Every word has to be accounted for, so that no column is lost to a slip."""

import re
from collections.abc import Sequence

from harmolog.primitives.errors import InputError, UnknownName
from harmolog.server.operations.chat.words import QUOTES, is_just, marked, phrase

_NAME = "\0"


def selected(words: str, known: Sequence[str], current: Sequence[str]) -> list[str]:
    """`current` is what words that only drop columns start from."""
    text, names = marked(words, known)
    text = re.sub(r"\bleave ([^.;]*\0[^.;]*?) out\b", r"drop \1", text, flags=re.I)
    _require_all_known(text, known)
    if re.search(rf"{_NAME} ?(?:to|through|-|\.\.+) ?{_NAME}", text, re.I):
        raise InputError("I do not read a range of columns. Name each of them, with commas between.")
    wanted, unwanted = _sides(text, names)
    everything = re.search(r"\b(?:all|every|everything|rest|others)\b", text, re.I)
    if not names and not everything:
        raise InputError(f"Which columns? Name them, with commas between. The table has: {', '.join(known[:60])}.")
    if both := [name for name in wanted if name in unwanted]:
        raise InputError(f"Should {both[0]} be kept or dropped? I changed nothing.")
    return wanted or [column for column in (known if everything else current) if column not in unwanted]


def _markers() -> str:
    return rf"\b(?:{phrase('unwanted')}|{phrase('except')}|{phrase('wanted')})\b"


def _sides(text: str, names: Sequence[str]) -> tuple[list[str], list[str]]:
    sides: dict[bool, list[str]] = {True: [], False: []}
    remaining, verb_keeps, keeps, pending = iter(names), True, True, False
    for token in re.findall(rf"{_markers()}|{_NAME}", text, re.I):
        if token == _NAME:
            sides[keeps].append(next(remaining))
        elif is_just("except", token):
            keeps = not verb_keeps
        else:
            keeps = verb_keeps = is_just("wanted", token)
        pending = token != _NAME and not keeps
    # "Drop Age but not BMI" spares BMI, where "drop all but BMI" keeps it alone.
    spares = not verb_keeps and sides[False] and names[0] in sides[False]
    if pending:
        raise InputError('Which columns should go? Say, for example, "drop Age and Race".')
    rest_stays = sides[False] and re.search(r"\bkeep (?:all )?(?:the rest|the others|everything else)", text, re.I)
    return [] if spares or rest_stays else sides[True], sides[False]


def _require_all_known(text: str, known: Sequence[str]) -> None:
    """What comes before a colon only introduces the list."""
    opening, colon, listed = text.partition(":")
    text = listed if colon and _NAME not in opening else text
    fillers = rf"{_markers()}|{phrase('match')}|{phrase('load')}|\b{phrase('list_words')}\b"
    for item in re.split(rf"[,;&+/{_NAME}]|{fillers}", text, flags=re.I):
        if re.search(r"\w", item):
            raise UnknownName("column", item.strip(f" .:-[](){QUOTES}"), known, place="the table")
