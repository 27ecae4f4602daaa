"""Readings that are safe only because the column bears them out: its header, its other values or its table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from rapidfuzz import process
from rapidfuzz.distance import OSA, Prefix

from harmolog.primitives.matching.context import TableContext, organs_in
from harmolog.primitives.matching.data import data_file, word_set
from harmolog.primitives.matching.language.words import content, terms, tokens
from harmolog.primitives.matching.results import Candidate
from harmolog.primitives.matching.values.completion import implied_words
from harmolog.primitives.matching.values.lexicon import Lexicon
from harmolog.primitives.matching.values.retrieve import SURE

_KEYBOARD = "qwertyuiop asdfghjkl zxcvbnm"
_LONG_WORD, _PREFIX = 7, 4


@dataclass
class Company:
    """`sure` are the values of the column that the rules read alone, and `unsure` the others."""

    header: str
    lexicon: Lexicon
    context: TableContext
    sure: Sequence[str]
    unsure: Sequence[str]

    def read(self, text: str) -> list[Candidate]:
        return [*self._as_part_of_organ(text), *self._as_slip(text), *self._as_unrecorded(text)]

    def _as_part_of_organ(self, text: str) -> Iterator[Candidate]:
        """`tail` is that of the pancreas where the table is about it, and the column names other parts of it."""
        for organ in self._organs:
            for target in self.lexicon.index.get(("unordered", " ".join(sorted((*terms(text), organ)))), ()):
                yield Candidate(target=target, score=SURE, reason=f"the table and the other values name the {organ}")

    @cached_property
    def _organs(self) -> list[str]:
        implied = implied_words(self.unsure, self.lexicon) & word_set("organs") if self.context.organs else ()
        return [word for word in implied if organs_in(word) == set(self.context.organs)]

    def _as_slip(self, text: str) -> Iterator[Candidate]:
        """`Tranverse colon`, in a column that otherwise keeps to the list."""
        if len(self.sure) <= max(1, len(self.unsure)) or len(own := tokens(text)) < 2:
            return
        near = process.extract(" ".join(own), self._spellings, scorer=OSA.distance, score_cutoff=1)
        for spelling, _, target in near:
            differing = [pair for pair in zip(own, spelling.split(), strict=False) if pair[0] != pair[1]]
            for typed, meant in differing if len(differing) == 1 and len(own) == len(spelling.split()) else ():
                if _is_slip(typed, meant) and not self.lexicon.holding(content(typed)):
                    yield Candidate(target=target, score=SURE, reason=f"'{typed}' is a slip for '{meant}'")

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {value: " ".join(tokens(self.lexicon.wording(value))) for value in self.lexicon.values}

    def _as_unrecorded(self, text: str) -> Iterator[Candidate]:
        """`Alcohol history not available` speaks of the record. `Donor not available` and `NA` may not."""
        said, facts = " ".join(tokens(text)), data_file("words")
        endings = (f" {noun} {lack}" for noun in facts["records"] for lack in facts["unrecorded"])
        subject = next((said.removesuffix(ending) for ending in endings if said.endswith(ending)), "")
        if subject and all(map(self._is_asked_about, subject.split())):
            only = self.lexicon.missing_values if len(self.lexicon.missing_values) == 1 else ()
            for target in self.lexicon.meaning("not_reported") or set(only) & set(self.lexicon.meaning("unknown")):
                yield Candidate(target=target, score=SURE, reason="it says that this was not recorded")

    def _is_asked_about(self, word: str) -> bool:
        asked = (*tokens(self.header.replace("_", " ")), *self.lexicon.header)
        spelled_out = any(len(each) > _PREFIX and word.startswith(each) for each in asked)
        return word in word_set("slight") or spelled_out or (len(word) > _PREFIX and word in "".join(asked))


def _is_slip(typed: str, meant: str) -> bool:
    """Whether their one difference is a finger's, in a long word and past its prefix. That of `dysphasia` is not."""
    at = Prefix.similarity(typed, meant)
    if min(len(typed), len(meant)) < _LONG_WORD or at < _PREFIX or not (typed + meant).isalpha():
        return False
    replaced = typed[at + 1 :] == meant[at + 1 :] and len(typed) == len(meant)
    return not replaced or typed[at] + meant[at] in f"{_KEYBOARD} {_KEYBOARD[::-1]}"
