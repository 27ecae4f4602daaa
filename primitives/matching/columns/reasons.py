"""A candidate's evidence, for and against, in a line that a curator can read."""

import re

from harmolog.primitives.matching.columns.doubts import faults
from harmolog.primitives.matching.columns.names import first_sentence
from harmolog.primitives.matching.columns.pairs import Pair, quoted
from harmolog.primitives.matching.columns.words import Wording

_NEAR_MEANING = 0.6
_NEAR_SPELLING = 0.4
_FIT = re.compile(r"(?:^|; )(\d+) of (\d+) values fit(?:, (\d+) only roughly)?(?:;|$)")


def reason(pair: Pair) -> str:
    hint = f"a person chose it for {pair.hinted_by!r}" if pair.hinted_by else ""
    parts = [_naming(pair), _fit(pair), hint, *faults(pair)]
    return "; ".join(part for part in parts if part) or "only a faint likeness"


def stated_fit(line: str) -> float:
    """The share of the values that surely fit, by a candidate's reason: all that memory keeps of a column's cells."""
    found = _FIT.search(line)
    return (int(found[1]) - int(found[3] or 0)) / int(found[2]) if found else 0.0


def _naming(pair: Pair) -> str:
    if name := pair.same_name:
        return "the same name" if name.origin == "own" else f"it is also called {name.wording.text!r}"
    if name := pair.loose_name:
        return f"{name.wording.text!r} often means this"
    if shared := _shared(pair, pair.header):
        return f"the header shares {shared}"
    if shared := _shared(pair, first_sentence(pair.column.description)):
        return f"the description shares {shared}"
    if pair.evidence.get("meaning", 0) >= _NEAR_MEANING:
        return "the header is near in meaning"
    return "the header is spelled alike" if pair.evidence["letters"] >= _NEAR_SPELLING else ""


def _shared(pair: Pair, text: Wording) -> str:
    nearest = max(pair.names, key=lambda name: len(name.wording.gist.intersection(text.words)))
    shared = quoted(nearest.wording.gist.intersection(text.words))
    if not shared or nearest.origin == "own":
        return shared
    return f"{shared} with " + ("its description" if nearest.origin == "description" else repr(nearest.wording.text))


def _fit(pair: Pair) -> str:
    sure, rough, total = (int(pair.evidence[kind]) for kind in ("values_sure", "values_rough", "values"))
    if pair.attribute.type != "category" or not total or pair.evidence["clash"]:
        return ""
    return f"{sure + rough} of {total} values fit" + (f", {rough} only roughly" if rough else "")
