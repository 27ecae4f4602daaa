"""The ways to tag a question's words, given the names that are in the record."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from harmolog.server.ask.english.terms import Name, Term
from harmolog.server.ask.english.times import LONGEST_TIME, span_of
from harmolog.server.ask.english.words import Phrase, Word, phrase_of, vocabulary

_MOST_WAYS = 64
_NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_ARTICLES = ("a", "an", "the")
_LABELS = ("value", "column", "dataset", "attribute", "project", "user")


@dataclass(frozen=True)
class Tagging:
    terms: tuple[Term, ...] = ()
    cost: float = 0
    """Fewer and longer phrases cost less."""
    length: int = 0
    """How many words it covers."""
    fillers: Phrase = ()
    """The words after its last term."""

    def then(self, step: "Tagging") -> "Tagging":
        terms, fillers = list(self.terms), self.fillers
        for term in step.terms:
            terms.append(replace(term, joined=bool(terms) and not fillers, fillers=fillers))
            fillers = ()
        return Tagging(tuple(terms), self.cost + step.cost, self.length + step.length, fillers + step.fillers)


class Lexicon:
    def __init__(self) -> None:
        self._names: dict[Phrase, dict[str, list[Name]]] = defaultdict(dict)
        self._today = datetime.now(UTC).date()

    def add(self, tag: str, name: Name, phrase: Phrase | None = None) -> None:
        self._names[phrase or phrase_of(name.text)].setdefault(tag, []).append(name)

    def knows(self, phrase: Phrase) -> bool:
        return phrase in self._names

    def tags_of(self, word: str) -> set[str]:
        """Those of the names that the word is, or is a part of."""
        return {tag for phrase, tags in self._names.items() if word in phrase for tag in tags}

    def taggings(self, words: Sequence[Word]) -> list[Tagging]:
        """Those that cover every word, cheapest first."""
        return self._ways(words)[len(words)]

    def first_unknown(self, words: Sequence[Word]) -> int:
        """The place of the word that no tagging gets past."""
        return max(place for place, ways in enumerate(self._ways(words)) if ways)

    def _ways(self, words: Sequence[Word]) -> list[list[Tagging]]:
        ways: list[list[Tagging]] = [[Tagging()], *([] for _ in words)]
        for place in range(len(words) + 1):
            ways[place] = sorted(ways[place], key=lambda way: way.cost)[:_MOST_WAYS]
            for step in self._steps(words, place) if ways[place] and place < len(words) else ():
                ways[place + step.length] += [way.then(step) for way in ways[place]]
        return ways

    def _steps(self, words: Sequence[Word], place: int) -> Iterator[Tagging]:
        """What is in quotes is a name, or a time, and is whole."""
        keys, quote = tuple(word.key for word in words[place:]), words[place].quote
        lengths = [len(phrase_of(quote))] if quote else list(range(len(keys), 0, -1))
        yield from self._named(words, place, [keys[:length] for length in lengths if length])
        earlier = tuple(word.key for word in words[:place])
        for length in (length for length in lengths if 0 < length <= LONGEST_TIME):
            if span := span_of(keys[:length], self._today, earlier, keys[length:]):
                names = (Name("start", span[0].isoformat()), Name("end", span[1].isoformat()))
                yield Tagging((Term("time", " ".join(keys[:length]), names),), 1, length)
                break
        if not quote:
            yield from _numbers(keys[0])
            yield from _meant(keys)

    def _named(self, words: Sequence[Word], place: int, phrases: list[Phrase]) -> Iterator[Tagging]:
        seen = set()
        for phrase in filter(self.knows, phrases):
            text = words[place].quote or " ".join(word.text for word in words[place : place + len(phrase)])
            for tag, names in self._names[phrase].items():
                cost = _cost_of_name(tag, names, words, place) if phrase in vocabulary().tags else 1
                if cost and tag not in seen:
                    seen.add(tag)
                    exact = [name for name in names if name.text == words[place].quote]
                    yield Tagging((Term(tag, text, tuple(exact or names)),), cost, len(phrase))


def _cost_of_name(tag: str, names: list[Name], words: Sequence[Word], place: int) -> float | None:
    """For a name that is also a word of the vocabulary, as the value `No` and the column `Status` are."""
    word, previous = words[place], words[place - 1].key if place else ""
    capitalized = place > 0 and word.text != word.key and any(name.text.startswith(word.text) for name in names)
    if word.quote or capitalized or previous in _LABELS:
        return 0.75
    if tag in ("dataset", "person"):
        return 1.5 if previous in _ARTICLES or word.key in _ARTICLES else 0.75
    return None if tag in ("value", "cell") or not vocabulary().tags.get((word.key,), True) else 1.5


def _numbers(key: str) -> Iterator[Tagging]:
    digits = str(_NUMBERS.index(key) + 1) if key in _NUMBERS else key.replace(",", "")
    if re.fullmatch(r"-?[0-9]*\.?[0-9]+", digits):
        yield Tagging((Term("number", digits),), 1, 1)


def _meant(keys: Phrase) -> Iterator[Tagging]:
    """The longest phrase of the vocabulary. An article that introduces nothing is a name, as in "rows in a"."""
    tags = vocabulary().tags
    phrase = next((keys[:length] for length in range(len(keys), 0, -1) if keys[:length] in tags), None)
    dangling = keys[0] in _ARTICLES and keys[1:2] in ((), ("were",), ("was",), ("are",), ("is",), ("have",), ("has",))
    if phrase and not dangling:
        terms = tuple(Term(tag, " ".join(phrase)) for tag in tags[phrase])
        yield Tagging(terms, 1, len(phrase), () if terms else phrase)
