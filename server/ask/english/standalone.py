"""Sentences whose words all fit, and which still are no question that can be answered alone."""

from itertools import dropwhile, pairwise

from harmolog.server.ask.english.lexicon import Tagging
from harmolog.server.ask.english.words import Word, vocabulary

_THINGS = {
    *("dataset", "column", "value", "run", "decision", "software", "standard", "project", "field", "cell"),
    *("DATASET", "COLUMN", "VALUE", "RUN", "DECISION", "PRIMITIVE", "STANDARD", "PROJECT", "ATTRIBUTE", "TARGET"),
    *("MAPPING", "QUESTION", "UNIT", "FILE", "VERSION", "CALL", "OUTPUT", "MODEL", "PRECEDENT", "ANSWER"),
    *("PATIENTS", "SAMPLES", "ROWS", "PEOPLE"),
}


def is_order(words: list[Word]) -> bool:
    """Rows in reply to "retract the mapping" would look as if it had been done."""
    known = vocabulary()
    verb, following, *_ = [*dropwhile(known.courtesies.__contains__, (word.key for word in words)), "", ""]
    return verb in known.orders and following not in known.compounds


def refers_back(tagging: Tagging) -> bool:
    """Whether a pronoun stands for something in an earlier question, as in "who mapped it?"."""
    opening: list[str] = []
    for term in tagging.terms:
        opening += term.fillers
        if term.tag in _THINGS:
            # "It" can be idle, as in "who was it that mapped Race", and "those" can introduce the thing.
            return bool({"they", "them"} & set(opening) or {"these", "those"} & set(opening[:-1]))
        opening.append(term.text)
    opening += tagging.fillers
    points = opening[-1:] == ["that"] or any(
        verb in ("is", "was", "did") and word == "that" for verb, word in pairwise(opening)
    )
    return points or bool({"it", "its", "they", "them", "their", "these", "those"} & set(opening))
