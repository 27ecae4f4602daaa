"""Step 4: whether each value of a column is accepted or asked."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from harmolog.primitives.matching.context import TableContext
from harmolog.primitives.matching.data import word_set
from harmolog.primitives.matching.descriptions import asks_the_same
from harmolog.primitives.matching.language.meanings import (
    OPPOSITE,
    answer_of,
    is_damaged,
    is_missing_word,
    yes_or_no,
)
from harmolog.primitives.matching.language.two_parts import after_code, level_in, split_in_two
from harmolog.primitives.matching.language.words import fold, header_words, is_code, tokens, words
from harmolog.primitives.matching.results import MAX_CANDIDATES, Candidate, Match
from harmolog.primitives.matching.values.company import Company
from harmolog.primitives.matching.values.completion import completes
from harmolog.primitives.matching.values.fit import legend_of
from harmolog.primitives.matching.values.glossary import Glossary, Term, is_coded
from harmolog.primitives.matching.values.lexicon import SHORT_LIST, lexicon_of
from harmolog.primitives.matching.values.objections import BARE_CODE, Codes, other_expansion, reversing_word
from harmolog.primitives.matching.values.retrieve import LIKELY, THRESHOLD, Reader
from harmolog.primitives.matching.values.shortlist import Doubt
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile

ACCEPTED = 0.99
"""The least chance that an accepted value is right, which the benchmark checks."""
MARGIN = 0.005
"""How far the best candidate must lead the next. Each rule's scores are equal, so this asks whenever two tie."""

_DEPRECATED = 0.6
_PERSUASIVE = 0.7
_EITHER = 0.5
_DAMAGED = "a spreadsheet seems to have turned this into a date or an error; the original value is lost"


class Verdict(NamedTuple):
    """What the rules found, and why it must be asked, if it must."""

    candidates: tuple[Candidate, ...]
    objection: str | None


@dataclass
class Judge:
    """Reads the values of one column together, since each is evidence about the others."""

    column: ColumnProfile
    attribute: Attribute
    counts: Mapping[str, int]
    context: TableContext
    terms: tuple[Term, ...] = ()
    form_only: bool = False
    verdicts: dict[str, Verdict] = field(init=False)

    def __post_init__(self) -> None:
        self.lexicon = lexicon_of(self.attribute)
        self._reader = Reader(self.lexicon, self.terms, self.form_only)
        self._legend = legend_of(self.column)
        self._reversal = reversing_word(self.column, self.attribute)
        self._asks_the_same = asks_the_same(self.column, self.attribute)
        readings = {text: self._read(text) for text in self.counts}
        if not self.form_only:
            self._read_in_company(readings)
        self._codes = Codes(self.column, self.lexicon, readings, asks_the_same=self._asks_the_same)
        self.verdicts = {text: self._verdict(text, found) for text, found in readings.items()}

    @property
    def glossary(self) -> Glossary:
        return self._reader.glossary

    @property
    def accepted(self) -> dict[str, str]:
        return {text: found[0].target for text, (found, objection) in self.verdicts.items() if not objection}

    @cached_property
    def doubts(self) -> list[Doubt]:
        """The open values, commonest first."""
        asked = (text for text in self.counts if self.verdicts[text].objection)
        return [self._doubt(text) for text in sorted(asked, key=lambda text: -self.counts[text])]

    def _doubt(self, text: str) -> Doubt:
        found, objection = self.verdicts[text]
        # `NA` looks like `China`, and a yes, a no or a letter looks like one value as much as its opposite.
        if is_missing_word(text) or objection == _DAMAGED or self._is_answer(text):
            return Doubt(text, found, None)
        wording = self._meant(text) or text
        if is_coded(wording):
            names = (name for term in self.glossary.coded(wording) for name in (term.name, *term.synonyms) if name)
            return Doubt(text, found, next(names, None))
        return Doubt(text, found, wording)

    def _is_answer(self, text: str) -> bool:
        return bool(self._answers_header(text)) or self._reverses(text, self.verdicts[text][0]) or _is_opaque(text)

    def match(self, text: str, ranked: Sequence[Candidate] = ()) -> Match:
        """The value's match. An open one has the `ranked` candidates."""
        found, objection = self.verdicts[text]
        rows = self.counts[text]
        if not objection:
            best = found[0].model_copy(update={"score": max(found[0].score, ACCEPTED)})
            candidates = (best, *(_at_most(each, round(1 - best.score, 3)) for each in found[1:]))
            return Match(
                source=text, status="accepted", target=best.target, reason=best.reason, candidates=candidates, rows=rows
            )
        candidates = self._ordered([*ranked, *(each for each in found if not each.score), *self._choices(text)])
        suggestion = next((each.target for each in candidates[:1] if self._is_plausible(text, each)), None)
        return Match(
            source=text, status="open", reason=objection, candidates=candidates, rows=rows, suggestion=suggestion
        )

    def _choices(self, text: str) -> list[Candidate]:
        """What a bare answer or code may be, in a short list, though nothing speaks for any."""
        bare = not is_missing_word(text) and (is_code(text) or self._is_answer(text))
        listed = self.lexicon.values if bare and len(self.lexicon.values) <= SHORT_LIST else ()
        return [Candidate(target=target, score=0, reason="a permissible value") for target in listed]

    @cached_property
    def _named(self) -> str | None:
        return value_in_header(self.column.name, self._reader)

    def _answers_header(self, text: str) -> str | None:
        return yes_or_no(self._meant(text) or text) if self._named else None

    def _meant(self, text: str) -> str | None:
        return self._legend.get(tokens(text)[0] if is_code(text) else text.strip())

    def _read(self, text: str) -> list[Candidate]:
        if not (meant := self._meant(text)):
            return self._reader.read(text)
        said = f"the legend says that this is '{meant}'"
        found = [_at_most(each, 1, f"{said}: {each.reason}") for each in self._reader.read(meant)]
        # `2 = Restricted` describes a level of a scale. Among few answers, the target's 2 may be another one.
        on_a_scale = not self.attribute.labels and text in self.lexicon.values and self._asks_the_same
        # One that counts from 1 where the scale starts at 0 may be shifted throughout.
        shifted = "0" in self.lexicon.values and "0" not in self._legend
        return found or [_at_most(each, 1 if on_a_scale and not shifted else 0.5) for each in self._reader.read(text)]

    def _read_in_company(self, readings: dict[str, list[Candidate]]) -> None:
        sure = {text: None for text, found in readings.items() if any(each.score >= THRESHOLD for each in found)}
        unsure = [text for text in readings if text not in sure and not is_missing_word(text)]
        company = Company(self.column.name, self.lexicon, self.context, list(sure), unsure)
        for text in unsure:
            readings[text] += company.read(text)

    def _verdict(self, text: str, readings: list[Candidate]) -> Verdict:
        found = self._ordered(readings)
        if is_damaged(text) and text not in self.lexicon.values:
            lost = "the original value is lost"
            return Verdict(
                self._ordered(Candidate(target=t, score=0.3, reason=lost) for t in self.lexicon.missing_values),
                _DAMAGED,
            )
        sure = bool(found) and found[0].score >= THRESHOLD
        if not sure and (answer := self._answers_header(text)) and self._named:
            reason = f"the header names '{self._named}', and the value seems to answer {answer}"
            return Verdict(self._ordered(by_header(answer, self._named, self._reader)), reason)
        if self._reverses(text, found):
            reason = f"'{self._reversal}' may reverse the answer between the column and {self.attribute.name}"
            return Verdict(self._swapped(found), reason)
        if sure and (unasked := self._other_question(found[0].target)):
            either = (_at_most(each, _EITHER) for each in (*found, *self._opposite(found, "if the header reverses it")))
            return Verdict(self._ordered(either), unasked)
        if objection := self._objection(text, readings, found):
            return Verdict(tuple(_at_most(each, LIKELY) for each in found), objection)
        return Verdict(found, None)

    def _objection(self, text: str, readings: list[Candidate], found: tuple[Candidate, ...]) -> str | None:
        if not found or found[0].score < THRESHOLD:
            return self._why_unsure(text, readings)
        if len(found) > 1 and found[0].score - found[1].score < MARGIN:
            return f"it fits both '{found[0].target}' and '{found[1].target}'"
        return self._against(text, found[0].target)

    def _against(self, text: str, target: str) -> str | None:
        """What the header, the other values or the table say against a reading that, alone, would seem clear."""
        if objection := self._other_question(target) or other_expansion(text, target, self.lexicon, self.context):
            return objection
        explained = self._meant(text) and tokens(text) != tokens(self.lexicon.wording(target))
        return None if explained else self._codes.objection(text, target)

    def _other_question(self, target: str) -> str | None:
        if self._asks_the_same or not any(target in self.lexicon.meaning(answer) for answer in OPPOSITE):
            return None
        return f"the header does not ask what {self.attribute.name} asks, so the answer may not carry over"

    def _is_plausible(self, text: str, first: Candidate) -> bool:
        """Whether an open value's first candidate can be taken unread. It is, if a rule or the words speak for it."""
        target, (found, objection) = first.target, self.verdicts[text]
        if not first.score or target in self.attribute.deprecated_values or objection == _DAMAGED:
            return False
        if is_missing_word(text) or target in self.lexicon.missing_values:
            return target in self.lexicon.missing_values and any(each.target == target for each in found)
        ruled = [each for each in found if each.score >= _PERSUASIVE]
        if not ruled or ruled[0].target != target:
            return completes(text, target, self.column, self.attribute, self.context)
        tied = any(each.score == ruled[0].score and fold(each.target) != fold(target) for each in ruled)
        other_system = (level := level_in(text)) and level.systems.clash(self.lexicon.systems)
        hedged = word_set("uncertain").intersection(words(text)).difference(words(target)) and not is_coded(text)
        if tied or other_system or hedged:
            return False
        # 1 and 0 are mostly yes and no, and 2 mostly level 2. That the target has the same code is mere chance.
        if is_code(text) and (self._codes.stray_numbers or tokens(text) == tokens(target)):
            return False
        return self._reverses(text, found) or self._against(text, target) in (None, BARE_CODE)

    def _why_unsure(self, text: str, readings: list[Candidate]) -> str:
        if sure := [each.target for each in readings if each.score >= THRESHOLD]:
            return f"the best match, '{sure[0]}', is deprecated"
        if is_missing_word(text):
            offered = (
                "which kind of missing is for you to say" if self.lexicon.missing_values else "none is permissible"
            )
            return f"this stands for a missing value, and {offered}"
        if is_code(text):
            return BARE_CODE
        if is_coded(text) and not readings and not self.glossary.coded(text):
            return "no vocabulary knows this code; `harmolog vocabularies add` loads one"
        return "no permissible value surely means the same"

    def _reverses(self, text: str, found: tuple[Candidate, ...]) -> bool:
        """Whether the value is a yes or a no, in any form, under a header that asks the opposite."""
        if not self._reversal or not found:
            return False
        split = split_in_two(text)
        parts = (after_code(text) or text, self._meant(text) or text, *((split.head, split.tail) if split else ()))
        return any(map(answer_of, parts)) or answer_of(self.lexicon.wording(found[0].target)) in {"yes", "no"}

    def _swapped(self, found: tuple[Candidate, ...]) -> tuple[Candidate, ...]:
        swapped = self._opposite(found, f"because of '{self._reversal}'")
        return self._ordered([*swapped, *(_at_most(each, _EITHER if swapped else 0) for each in found)])

    def _opposite(self, found: tuple[Candidate, ...], why: str) -> list[Candidate]:
        targets = self.lexicon.meaning(OPPOSITE.get(answer_of(self.lexicon.wording(found[0].target)) or "", ""))
        return [Candidate(target=target, score=LIKELY, reason=f"the opposite answer, {why}") for target in targets]

    def _ordered(self, candidates: Iterable[Candidate]) -> tuple[Candidate, ...]:
        """The best ten, each target once, with deprecated ones marked and held back."""
        best: dict[str, Candidate] = {}
        for each in sorted(map(self._marked, candidates), key=lambda each: -each.score):
            best.setdefault(each.target, each)
        return tuple(best.values())[:MAX_CANDIDATES]

    def _marked(self, candidate: Candidate) -> Candidate:
        if candidate.target not in self.attribute.deprecated_values or candidate.reason.endswith("(deprecated)"):
            return candidate
        return _at_most(candidate, round(candidate.score * _DEPRECATED, 3), f"{candidate.reason} (deprecated)")


def _is_opaque(text: str) -> bool:
    """Whether the text is a bare yes, no or letter, whose spelling says nothing of what it stands for."""
    letter = len(text.strip()) == 1 and text.strip().isalpha() and text.strip().upper() not in "IVX"
    return letter or tokens(text) in {("yes",), ("no",), ("true",), ("false",)}


def _at_most(candidate: Candidate, limit: float, reason: str = "") -> Candidate:
    return Candidate(target=candidate.target, score=min(candidate.score, limit), reason=reason or candidate.reason)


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
