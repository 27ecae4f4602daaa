"""Finding the query of the catalogue that a question asks for, or else the nearest."""

from collections.abc import Sequence

from rapidfuzz import fuzz

from harmolog.primitives.matching.embedding import load_embedder
from harmolog.server.ask.catalogue.entries import catalogue
from harmolog.server.ask.catalogue.reading import Reading, read
from harmolog.server.ask.catalogue.terms import Term


def fitting(terms: Sequence[Term]) -> Reading | None:
    """Likeness alone never answers: "retracted by bob" is very like "not retracted by bob"."""
    readings = (read(entry, terms) for entry in catalogue().values())
    return max(
        (reading for reading in readings if reading.fits), key=lambda reading: len(reading.wording), default=None
    )


def nearest_first(terms: Sequence[Term]) -> list[Reading]:
    """By the terms that each uses, lacks and leaves over, and by its likeness in meaning or else in spelling."""
    # A name says nothing of the query, and stays out of the embedder's memory.
    asked = " ".join(next((s.kind.strip("{}") for s in term.senses if s.said), term.text) for term in terms)
    texts = {entry.name: f"{entry.example}: {entry.description}".lower() for entry in catalogue().values()}
    if embedder := load_embedder():
        likeness = (embedder.embed_cached(list(texts.values())) @ embedder.embed([asked])[0]).tolist()
    else:
        likeness = [fuzz.token_set_ratio(asked, text) / 100 for text in texts.values()]
    by_name = dict(zip(texts, likeness, strict=True))
    readings = [reading for entry in catalogue().values() if (reading := read(entry, terms)).is_complete]
    return sorted(readings, key=lambda reading: -_overlap(reading) - by_name[reading.entry.name])


def _overlap(reading: Reading) -> float:
    shared, lacking = len(reading.wording & reading.kinds), len(reading.wording - reading.kinds)
    # A query for the top or the latest row is seldom meant without its word.
    return 0.25 * shared - (1.3 if reading.entry.picks_one else 0.8) * lacking - len(reading.left_over)
