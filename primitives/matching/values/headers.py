"""Columns whose header is the value and whose cells only say yes or no: `Alive`, `Never smoked`."""

from harmolog.primitives.matching.results import Candidate
from harmolog.primitives.matching.values.meanings import answer_of, is_missing_word
from harmolog.primitives.matching.values.rules import LIKELY, THRESHOLD, Reader
from harmolog.primitives.matching.values.vocabulary import word_set
from harmolog.primitives.matching.values.words import header_words


def value_in_header(header: str, reader: Reader) -> str | None:
    """The permissible value that the header names, where the attribute itself takes no yes or no."""
    lexicon = reader.lexicon
    said = " ".join(word for word in header_words(header) if word not in word_set("flags"))
    if not said or answer_of(said) or is_missing_word(said) or lexicon.meaning("yes") or lexicon.meaning("positive"):
        return None
    named = {found.target for found in reader.read(said) if found.score >= THRESHOLD}
    return named.pop() if len(named) == 1 else None


def by_header(answer: str, named: str, reader: Reader) -> list[Candidate]:
    """Yes is the named value. No is the other one, and cannot be told where there are several."""
    if answer == "yes":
        return [Candidate(target=named, score=LIKELY, reason="the header names it, and the value says yes")]
    others = [value for value in reader.lexicon.values if value != named and value not in reader.lexicon.missing_values]
    reason = f"the value says that it is not '{named}'"
    return [Candidate(target=other, score=LIKELY if len(others) == 1 else 0, reason=reason) for other in others]
