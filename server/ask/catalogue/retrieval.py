"""Finding the query of the catalogue that a question asks for, or else the nearest."""

from collections.abc import Sequence

from rapidfuzz import fuzz

from harmolog.primitives.matching.embedding import load_embedder
from harmolog.server.ask.catalogue.entries import catalogue
from harmolog.server.ask.catalogue.reading import PARTS, Reading, read
from harmolog.server.ask.catalogue.terms import Term
from harmolog.server.ask.catalogue.words import vocabulary


def fitting(terms: Sequence[Term]) -> Reading | None:
    """Likeness alone never answers: "retracted by bob" is very like "not retracted by bob"."""
    kinds = {sense.kind for term in terms for sense in term.senses} | PARTS
    readings = (read(entry, terms) for entry in catalogue().values() if any(needs <= kinds for needs in entry.needs))
    return max((r for r in readings if r.fits), key=lambda reading: len(reading.wording), default=None)


def nearest_first(terms: Sequence[Term]) -> list[Reading]:
    """By the terms that each uses, lacks and leaves over, and by its likeness in meaning or else in spelling."""
    # A name says nothing of the query, and stays out of the embedder's memory.
    asked = " ".join(next((s.kind.strip("{}") for s in term.senses if s.said), term.text) for term in terms)
    texts = [f"{entry.example}: {entry.description}".lower() for entry in catalogue().values()]
    if embedder := load_embedder():
        likeness = (embedder.embed_cached(texts) @ embedder.embed([asked])[0]).tolist()
    else:
        likeness = [fuzz.token_set_ratio(asked, text) / 100 for text in texts]
    readings = [(read(entry, terms), like) for entry, like in zip(catalogue().values(), likeness, strict=True)]
    return [r for r, _ in sorted(readings, key=lambda pair: -_overlap(pair[0]) - pair[1]) if r.is_complete]


def _overlap(reading: Reading) -> float:
    shared, lacking = len(reading.wording & reading.kinds), len(reading.wording - reading.kinds)
    # The things may go unnamed, but a count, a top row or a denial is seldom meant without its word.
    unasked = len((reading.wording - reading.kinds) & vocabulary().forms)
    return 0.25 * shared - 0.6 * lacking - 0.7 * unasked - len(reading.left_over)
