"""A question as a row of terms: names from the record, times, amounts, and the words of words.toml."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from rapidfuzz import fuzz, process

from harmolog.server.ask.catalogue.times import Span, compared, span_of
from harmolog.server.ask.catalogue.words import plain, vocabulary, words_of

_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_LONGEST_TIME, _LONGEST_PHRASE = 4, 24


@dataclass(frozen=True)
class Sense:
    kind: str
    """A term of words.toml or, in braces, the kind of a name."""
    sql: str = ""
    said: str = ""
    """As the record spells it."""
    attribute: str = ""
    """That of the harmonized rows which it names, or is a value of."""


@dataclass(frozen=True)
class Term:
    text: str
    senses: tuple[Sense, ...] = ()
    """None for a word that is not known."""
    is_unclear: bool = False
    """Whether the filler before it can change its meaning, as in "about bob"."""

    def sense(self, kind: str) -> Sense | None:
        """Of names that differ only in their letter case, the one that was typed."""
        senses = [sense for sense in self.senses if sense.kind == kind]
        return max(senses, key=self.is_spelled_as, default=None)

    def is_any(self, *kinds: str) -> bool:
        return any(sense.kind in kinds for sense in self.senses)

    def is_spelled_as(self, sense: Sense) -> bool:
        return words_of(sense.said) == self.text.split()


Names = Mapping[str, Sequence[Sense]]
"""By their phrases."""


@dataclass(frozen=True)
class _Word:
    text: str
    key: str
    """What words.toml calls it."""
    number: str = ""
    span: Span | None = None


def terms_of(text: str, names: Names) -> list[Term]:
    """The longest phrase is taken at each place, and fillers are dropped."""
    words = list(_words(_unaliased(text, names), names))
    quoted = {" ".join(words_of(found)) for _, found in re.findall(r"""(?<!\w)(["'`])(.+?)\1(?!\w)""", plain(text))}
    terms: list[Term] = []
    while words:
        for length in range(min(len(words), _LONGEST_PHRASE), 0, -1):
            if (found := _terms(words[:length], names, quoted)) is not None:
                break
        terms += [Term(words[0].text)] if found is None else found
        del words[:length]
    return list(_without_fillers(_without_labels(terms)))


def _without_fillers(terms: Iterable[Term]) -> Iterator[Term]:
    """An "it" is a filler where a name or a noun before it is there to stand for."""
    known, fillers, last, can_refer = vocabulary(), "", Term(""), False
    for term in terms:
        if term.senses == (Sense(""),) or (can_refer and term.is_any("it")):
            fillers += f" {term.text.casefold()}"
            continue
        # "The decisions of bob were retracted" are bob's, and another may have retracted them.
        if last.is_any("{person}") and {"was", "were", "been", "got"} & set(fillers.split()):
            yield Term("'s", (Sense("own"),))
        unclear = (kinds.split() for filler, kinds in known.unclear.items() if fillers.endswith(f" {filler}"))
        yield (last := replace(term, is_unclear=any(term.is_any(*kinds) for kinds in unclear)))
        fillers, can_refer = "", can_refer or any(s.said or s.kind in known.nouns for s in term.senses)


def with_likely_names(terms: Sequence[Term], names: Names) -> list[Term]:
    """Takes an unknown word for the name that is spelled nearly like it. That is good enough for an offer only."""
    near = [
        None if t.senses else process.extractOne(t.text.casefold(), list(names), scorer=fuzz.ratio, score_cutoff=80)
        for t in terms
    ]
    return [Term(term.text, tuple(names[found[0]])) if found else term for term, found in zip(terms, near, strict=True)]


def _unaliased(text: str, names: Names) -> str:
    for alias, meant in sorted(vocabulary().aliases.items(), key=lambda pair: -len(pair[0])):
        if alias in text.casefold() and not any(f" {alias} " in f" {name} " for name in names):
            text = re.sub(rf"\b{alias}\b", meant, text, flags=re.IGNORECASE)
    return text


def _words(text: str, names: Names) -> Iterator[_Word]:
    typed, today = words_of(text), datetime.now(UTC).date()
    folded, in_names, at = [word.casefold() for word in typed], {word for name in names for word in name.split()}, 0
    while at < len(typed):
        word, before = folded[at], folded[at - 1] if at else ""
        ends = range(min(at + _LONGEST_TIME, len(typed)), at, -1)
        end, span = next(
            ((end, span) for end in ends if (span := span_of(" ".join(folded[at:end]), before, today))), (at + 1, None)
        )
        if span:
            yield _Word(" ".join(typed[at:end]), "@", span=span)
        elif word in _NUMBERS or re.fullmatch(r"-?[0-9,]*\.?[0-9]+", word):
            yield _Word(typed[at], "#", str(_NUMBERS.index(word) + 1) if word in _NUMBERS else word.replace(",", ""))
        elif word in ("#", "@"):
            yield _Word(word, "number" if word == "#" else "at")
        else:
            yield _Word(typed[at], word if word in in_names else vocabulary().respelled(word))
        at = end


def _terms(words: Sequence[_Word], names: Names, quoted: set[str]) -> list[Term] | None:
    known, text, key = vocabulary(), " ".join(word.text for word in words), " ".join(word.key for word in words)
    named, numbers = tuple(names.get(text.casefold(), ())), [word.number for word in words if word.number]
    kinds = known.terms.get(text.casefold(), known.terms.get(key))
    if named and (text in quoted or (kinds == "" and len(text) > 3)):
        return [Term(text, named)]
    if kinds is not None:
        # A name that is also an ordinary word, such as No or Case, must be typed as it is spelled.
        named = tuple(s for s in named if Term(text).is_spelled_as(s) and (len(text) > 3 or not text.islower()))
        limit = next(filter(str.isdigit, numbers), "1")
        first, *rest = (Sense(kind, limit, limit) if kind == "{limit}" else Sense(kind) for kind in kinds.split(" "))
        return [Term(text, (*named, first)), *(Term(text, (sense,)) for sense in rest)]
    if key in known.amounts:
        sql = known.amounts[key].format(*numbers)
        named += (Sense("{amount}", sql, sql.lower()),)
    if key in known.times:
        spans = [word.span for word in words if word.span]
        named += (Sense("{time}", *compared(known.times[key], spans[0][0], spans[-1][1])),)
    return [Term(text, named)] if named else None


def _without_labels(terms: Sequence[Term]) -> Iterator[Term]:
    """In "the Sex column" and "dataset leeds", the word beside the name only says which kind of name it is."""
    rest = list(terms)
    while rest:
        term, *rest = rest
        for name, label in ((term, rest[0]), (rest[0], term)) if rest else ():
            meant = tuple(s for s in name.senses if s.said and label.sense(s.kind.strip("{}")))
            if meant and not label.text.endswith("s"):
                term, rest = replace(name, senses=(*meant, *(s for s in name.senses if s.attribute))), rest[1:]
                break
        yield term
