"""Step 1: rules that read a value as a permissible value. Each gives a score, and a reason that can be checked."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

from harmolog.primitives.matching.data import data_file, word_set
from harmolog.primitives.matching.language.meanings import (
    country_coded,
    country_named,
    depends_on_column,
    is_missing_word,
    mentions_missing,
    paraphrase,
    senses,
)
from harmolog.primitives.matching.language.notation import TNM, read_notation, same_scale
from harmolog.primitives.matching.language.two_parts import (
    abbreviates,
    after_classification,
    after_code,
    is_definition,
    level_in,
    split_in_two,
)
from harmolog.primitives.matching.language.words import (
    Form,
    content,
    fold,
    is_code,
    is_filler_code,
    keys_of,
    terms,
    tokens,
)
from harmolog.primitives.matching.results import MAX_CANDIDATES, Candidate
from harmolog.primitives.matching.values.glossary import Glossary, Term, glossary_of, is_coded
from harmolog.primitives.matching.values.lexicon import SHORT_LIST, Lexicon

EXACT = 1.0
SURE = 0.95
THRESHOLD = 0.9
"""A value is accepted from this score up. Rules that only suggest, and similarity, stay below it."""
LIKELY = 0.85
POSSIBLE = 0.6

Rule = Callable[[str, Lexicon], Iterator[Candidate]]

_LONGEST_LEVEL_TEXT = 12
_MORPHOLOGY = re.compile(r"(?:M-?)?([89]\d{3})[/-]?([0-369])(?::? [A-Za-z][A-Za-z ,-]+)?")
_FORMS: dict[Form, tuple[float, str]] = {
    "folded": (0.99, "the same but for case or spacing"),
    "tokens": (0.98, "the same but for punctuation"),
    "joined": (0.97, "the same words, allowing for spelling, synonyms and NOS"),
    "unordered": (0.96, "the same words in another order"),
}


def by_form(text: str, lexicon: Lexicon, forms: Collection[Form] = ("folded", "tokens")) -> Iterator[Candidate]:
    for form, key in keys_of(text):
        if form in forms and (targets := lexicon.index.get((form, key))):
            score, reason = _FORMS[form]
            yield from (Candidate(target=target, score=score, reason=reason) for target in targets)
            return


def by_meaning(text: str, lexicon: Lexicon) -> Iterator[Candidate]:
    for meaning, closeness in senses(text):
        in_company = meaning.beside is not None and lexicon.meaning(meaning.beside)
        sure = closeness == "same" or (closeness == "short" and in_company)
        for target in lexicon.meaning(meaning.name):
            reason = f"{'means' if sure else 'may mean'} '{meaning.same[0]}'"
            yield Candidate(target=target, score=SURE if sure else LIKELY, reason=reason)
        for near in (*meaning.short, *meaning.near) if closeness == "same" and not depends_on_column(text) else ():
            for target in lexicon.index.get(("folded", near), ()) if len(near) > 3 and not meaning.missing else ():
                yield Candidate(target=target, score=POSSIBLE, reason=f"both may mean '{meaning.same[0]}'")


def by_notation(text: str, lexicon: Lexicon) -> Iterator[Candidate]:
    if not (source := level_in(text)):
        return
    for listed, target in lexicon.levels.get(source.level, ()):
        if same_scale(source, listed):
            clash = source.systems.clash(lexicon.systems) or source.systems.clash(listed.systems)
            unsure = clash or (source.level == "x" and not source.scale)
            scale = listed.scale.upper() if listed.scale in TNM else listed.scale or "level"
            reason = clash or f"{scale} {source.level}, written another way"
            yield Candidate(target=target, score=LIKELY if unsure else SURE, reason=reason)
    for listed, target in lexicon.levels.get(source.level[0], ()) if len(source.level) > 1 else ():
        if same_scale(source, listed):
            yield Candidate(target=target, score=0.8, reason="the broader level that holds it")


def by_morphology_code(text: str, lexicon: Lexicon) -> Iterator[Candidate]:
    found = _MORPHOLOGY.fullmatch(text.strip())
    for target in lexicon.index.get(("folded", f"{found[1]}/{found[2]}"), ()) if found else ():
        yield Candidate(target=target, score=SURE, reason="the same ICD-O code, written another way")


def by_own_words(text: str, lexicon: Lexicon) -> Iterator[Candidate]:
    if (notation := level_in(text)) and notation.scale:
        return  # The name of a scale is never idle: Gleason 3 is no grade group 3.
    for target in lexicon.shortened.get(lexicon.without_own_words(text), ()):
        yield Candidate(target=target, score=SURE, reason="the same but for words of the attribute's name")


def by_paraphrase(text: str, lexicon: Lexicon) -> Iterator[Candidate]:
    """Among a question's few answers, close words in the same order are the same answer."""
    for target in lexicon.paraphrased.get(paraphrase(text), ()):
        yield Candidate(target=target, score=SURE, reason="the same, in other words")


def by_country(text: str, lexicon: Lexicon) -> Iterator[Candidate]:
    if not lexicon.lists_countries or is_missing_word(text):
        return
    code = country_named(text) or country_coded(text)
    for target in lexicon.countries.get(code or "", ()):
        yield Candidate(target=target, score=SURE, reason=f"a name or ISO 3166 code of the same country ({code})")


def by_missing_words(text: str, lexicon: Lexicon) -> Iterator[Candidate]:
    """Suggests the attribute's own words for a missing value. Which of them is meant is for a person to say."""
    whole = is_missing_word(text)
    if whole or mentions_missing(text) or is_filler_code(text):
        reason = "often a code for a missing value" if is_code(text) else "both say that the value is missing"
        plainest = [*lexicon.meaning("not_reported"), *lexicon.meaning("unknown")]
        unassessed = [target for _, target in lexicon.levels.get("x", ())]
        for rank, target in enumerate(dict.fromkeys([*plainest, *lexicon.missing_values, *unassessed])):
            score = (0.8 if whole else 0.55) - min(rank, 5) / 100
            yield Candidate(target=target, score=score, reason=reason)


def by_opening(text: str, lexicon: Lexicon) -> Iterator[Candidate]:
    """Suggests `No` for `No or minimal exposure`, `T1a` for `pT1aN0`, `G2` for `Grade 2 of 3`, and `Other`."""
    first, *rest = tokens(text)
    for target in lexicon.meaning("other") if rest or len(first) > 1 else ():
        yield Candidate(target=target, score=0.3, reason="for a value that is none of the others")
    if rest and first in {"yes", "no", "other"}:
        for target in lexicon.meaning(first):
            yield Candidate(target=target, score=0.7, reason=f"starts with '{first}'")
    for part in _levels_in(text) if lexicon.levels else ():
        for found in by_notation(part, lexicon):
            yield Candidate(target=found.target, score=found.score - 0.15, reason=f"holds '{part}'")


def _levels_in(text: str) -> list[str]:
    """The parts of a text that may state a level. After a negation, none does."""
    parts = tokens(text)[:_LONGEST_LEVEL_TEXT]
    pairs = [" ".join(pair) for pair in pairwise(parts)] if word_set("negations").isdisjoint(parts) else []
    graded = [pair for pair in pairs if (level := read_notation(pair)) and level.scale in {"grade", "stage"}]
    return [*re.findall(r"[TNM]\d[a-d]?|[TNM]X", text, re.IGNORECASE), *graded]


def by_shortening(text: str, lexicon: Lexicon) -> Iterator[Candidate]:
    """Suggests `G3` for `Poor`, `Alive` for `A`, and what `SCC` may stand for, the shortest first."""
    for word in data_file("notation")["unsaid"] if lexicon.levels else ():
        for found in by_notation(f"{text} {word}", lexicon):
            yield Candidate(target=found.target, score=min(found.score, LIKELY), reason=f"may be '{text} {word}'")
    letter = text.strip().casefold()
    if len(letter) == 1 and letter.isalpha() and len(lexicon.values) <= SHORT_LIST:
        named = (value for value in lexicon.values if lexicon.wording(value).casefold().startswith(letter))
        # `N` is far likelier to be a no than `Not Reported`.
        likely = (value for value in named if letter != "n" or value not in lexicon.missing_values)
        for rank, target in enumerate(sorted(likely, key=lambda value: len(lexicon.wording(value)))):
            yield Candidate(target=target, score=round(0.75 - rank / 100, 2), reason=f"starts with '{text.strip()}'")
    if len(letter) > 2 and text.isupper() and not is_missing_word(text):
        for rank, target in enumerate(lexicon.initials.get(letter, ())[:5]):
            yield Candidate(target=target, score=round(0.7 - rank / 100, 2), reason=f"has the initials {text.strip()}")


def by_vocabulary(text: str, glossary: Glossary) -> Iterator[Candidate]:
    """A code is its term. A synonym is only suggested, since vocabularies list near ones too."""
    for term in glossary.coded(text):
        reason = f"{term.vocabulary} has this code for '{term.name or term.synonyms[0]}'"
        # `AD` may be a code of any list, and of none.
        named = SURE if is_coded(text) else POSSIBLE
        yield from (Candidate(target=target, score=named, reason=reason) for target in glossary.named(term))
        for rank, target in enumerate(glossary.called(term)):
            yield Candidate(target=target, score=named - (0.25 if rank else 0.1), reason=reason)
    for term in glossary.coded(text.partition(".")[0]) if "." in text and not is_code(text) else ():
        reason = f"{term.vocabulary} has '{term.name}' for the broader code that holds it"
        yield from (Candidate(target=target, score=0.7, reason=reason) for target in glossary.named(term))
    for name in glossary.synonymous(text):
        yield Candidate(target=name.value, score=LIKELY, reason=f"a synonym in {name.vocabulary}")


def by_misspelling(text: str, lexicon: Lexicon) -> Iterator[Candidate]:
    """Suggests `white` for `Whtie`, which likeness alone ranks low where the column has the right spelling too."""
    if (mended := tuple(map(lexicon.mended, tokens(text)))) != tuple(tokens(text)):
        for found in by_form(" ".join(mended), lexicon):
            yield Candidate(target=found.target, score=LIKELY, reason="seems to misspell it")


def by_alternative(text: str, lexicon: Lexicon) -> Iterator[Candidate]:
    """Suggests `Aunt or Uncle` for `uncle`."""
    for target in lexicon.values if len(lexicon.values) <= SHORT_LIST else ():
        sides = " ".join(terms(lexicon.wording(target))).split(" or ")
        if len(sides) > 1 and " ".join(terms(text)) in sides and not depends_on_column(text):
            yield Candidate(target=target, score=POSSIBLE, reason="one of the alternatives that it lists")


def by_literal_code(text: str, lexicon: Lexicon) -> Iterator[Candidate]:
    """Suggests `Vitamin B12` for `B12`, and `E11.9 Type 2 diabetes` for `E11.9`."""
    if is_coded(text) and not is_filler_code(text):
        whole = re.compile(rf"(?<![\w.]){re.escape(fold(text))}(?!\.?\w)")
        holders = (value for value in lexicon.holding(content(text)) if whole.search(fold(lexicon.wording(value))))
        for target in sorted(holders, key=lambda value: (len(value), value))[:MAX_CANDIDATES]:
            yield Candidate(target=target, score=POSSIBLE, reason=f"holds '{text.strip()}'")


RULES: Mapping[str, Rule] = {
    "form": by_form,
    "wording": partial(by_form, forms=("joined", "unordered")),
    "meaning": by_meaning,
    "notation": by_notation,
    "ICD-O": by_morphology_code,
    "own words": by_own_words,
    "paraphrase": by_paraphrase,
    "country": by_country,
    "missing words": by_missing_words,
    "opening": by_opening,
    "shortening": by_shortening,
    "misspelling": by_misspelling,
    "alternative": by_alternative,
    "literal code": by_literal_code,
}


@dataclass(frozen=True)
class Reader:
    """Applies the rules, strictest first, until one is sure: to the whole value, and then to its parts."""

    lexicon: Lexicon
    terms: tuple[Term, ...] = ()
    form_only: bool = False

    @cached_property
    def glossary(self) -> Glossary:
        return glossary_of(self.lexicon, self.terms)

    def read(self, text: str) -> list[Candidate]:
        if text in self.lexicon.values:
            twins = [found for found in by_form(text, self.lexicon) if found.target != text]
            return [Candidate(target=text, score=EXACT, reason="the same text"), *twins]
        if self.form_only:
            return list(by_form(text, self.lexicon))
        found = self._whole(text)
        found += [] if _sure(found) else self._in_parts(text)
        return found if _sure(found) or is_missing_word(text) else [*found, *by_vocabulary(text, self.glossary)]

    def _whole(self, text: str) -> list[Candidate]:
        found: list[Candidate] = []
        for rule in RULES.values():
            if not _sure(found):
                found += rule(text, self.lexicon)
        return found

    def _in_parts(self, text: str) -> list[Candidate]:
        if "|" in text and len(repeats := set(text.split("|"))) == 1:
            return [_as_part(found, "is repeated", SURE) for found in self._whole(repeats.pop())]
        # In a terminology, a leading number is part of the name: `4-Hydroxytamoxifen`.
        label = after_code(text) if len(self.lexicon.values) <= SHORT_LIST else after_classification(text)
        if label and (labelled := self._whole(label)):
            return [_as_part(found, f"'{label}' follows a code", SURE) for found in labelled]
        if not (split := split_in_two(text)):
            return []
        heads, tails = self._whole(split.head), self._whole(split.tail)
        if is_code(split.head) and split.tail[0].isalpha() and (tails or not heads):
            return [_as_part(found, f"'{split.tail}' follows a code", SURE) for found in tails]
        agreed = _sure(heads) == _sure(tails)
        spelled_out = abbreviates(split.head, split.tail) and not _sure(heads)
        specified = tokens(split.head)[0] == "other" and split.mark == ":" and not heads
        defined = not _sure(tails) and (abbreviates(split.tail, split.head) or self._defines(split.mark, split.tail))
        head_limit = SURE if agreed or defined else LIKELY
        tail_limit = SURE if spelled_out or specified else POSSIBLE if heads else 0.75
        return [_as_part(found, f"going by '{split.head}'", head_limit) for found in heads] + [
            _as_part(found, f"going by '{split.tail}'", tail_limit) for found in tails
        ]

    def _defines(self, mark: str, tail: str) -> bool:
        """Whether a sentence after a colon or in brackets is the definition of a form's choice."""
        choices = len(self.lexicon.values) <= SHORT_LIST and not self.lexicon.levels.keys() - set("1234567")
        return choices and mark in {":", "("} and is_definition(tail)


def _sure(found: list[Candidate]) -> set[str]:
    return {candidate.target for candidate in found if candidate.score >= THRESHOLD}


def _as_part(found: Candidate, how: str, limit: float) -> Candidate:
    return Candidate(target=found.target, score=min(found.score, limit), reason=f"{how}: {found.reason}")
