"""From a column's codes to standard concepts: which vocabulary they are of, and what each maps to."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from rapidfuzz import fuzz, utils

from harmolog.lineage.vocabularies.terms import Term
from harmolog.primitives.engine.steps.concepts import Code
from harmolog.primitives.matching.language.meanings import is_missing_word
from harmolog.primitives.matching.results import MAX_CANDIDATES, Candidate, Match
from harmolog.primitives.standards.coding import NO_CONCEPT
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.wording import counted
from harmolog.server.sources.concepts import Concepts, described
from harmolog.server.sources.spelling import same_text
from harmolog.server.sources.term_search import Found

LOCAL = "local"
"""In place of a vocabulary, for words and a site's own codes."""
_NONE = Candidate(target=NO_CONCEPT, score=0.05, reason="No concept fits. The rows stay, with their source value.")
_ALIKE, _SHORT = 60, 3
_VERY_NAME = 0.98
# Beyond the commonest, a question gets its candidates when a person searches.
_MOST_SEARCHES = 5000
# `A01` or `1234` is a code of many vocabularies, and of every site's own list.
_TELLING = re.compile(r"\d{6,}|(?=.*\D).{5,}")
_BRACKETS = str.maketrans("", "", "[]{}")
_LONG = re.compile(r"\d{8,}")
_MANY, _NEARLY_ALL = 5, 0.8


def names_agree(name: str, term_names: Sequence[str]) -> bool:
    return any(fuzz.token_set_ratio(name, other, processor=utils.default_process) >= _ALIKE for other in term_names)


@dataclass
class CodeColumn:
    concepts: Concepts
    attribute: Attribute
    counts: Mapping[str, int]
    """The commonest first."""
    names: Mapping[str, str]
    """What the source calls its codes, where it says."""
    domains: Sequence[str] = ()
    """Those that have a table, where the domain picks one. The last takes the others."""

    @cached_property
    def _terms(self) -> dict[str, list[Term]]:
        return self.concepts.coded(list(self.counts), self.attribute)

    def _agrees(self, code: str, term: Term) -> bool:
        return code in self.names and names_agree(self.names[code], [term.name, *term.synonyms])

    def vocabulary(self, column: str) -> Match:
        """Sure only where chance does not explain the codes that are found, and no other vocabulary has as many."""
        found: dict[str, dict[str, bool]] = defaultdict(dict)
        for code, terms in self._terms.items():
            for term in terms:
                found[term.vocabulary][code] = self._agrees(code, term)
        support = {name: (sum(codes.values()), len(codes)) for name, codes in found.items()}
        ranked, total = sorted(found, key=lambda name: (support[name], name), reverse=True), len(self.counts)
        candidates = [
            Candidate(
                target=name, score=round(sum(support[name]) / 2 / total, 2), reason=self._evidence(*support[name])
            )
            for name in ranked[: MAX_CANDIDATES - 1]
        ]
        candidates.append(Candidate(target=LOCAL, score=0, reason="They are words, or the site's own codes."))
        match = Match(source=column, status="open", candidates=tuple(candidates), rows=sum(self.counts.values()))
        if not ranked or (not support[ranked[0]][0] and support[ranked[0]][1] < total / 2 and not self._is_narrow):
            reason = f"No vocabulary of {self.concepts.vocabulary.title} has most of these values as codes."
            return match.model_copy(update={"status": "accepted", "target": LOCAL, "reason": reason})
        best, reason = ranked[0], f"{ranked[0]} in {self.concepts.vocabulary.title}: {candidates[0].reason}"
        if rival := next((name for name in ranked[1:] if found[name] == found[best]), None):
            return match.model_copy(update={"reason": f"{reason} So does {rival}."})
        if not self._beyond_chance(found[best]):
            return match.model_copy(update={"reason": f"{reason} That may be chance."})
        return match.model_copy(update={"status": "accepted", "target": best, "reason": reason})

    @property
    def _is_narrow(self) -> bool:
        """Within a domain such as Unit, a code is not met by chance."""
        return bool(self.attribute.coding and self.attribute.coding.domains)

    def _evidence(self, agreeing: int, found: int) -> str:
        named = f", {agreeing:,} of them under a like name" if self.names else ""
        return f"It has {found:,} of the {counted(len(self.counts), 'code')}{named}."

    def _beyond_chance(self, agreeing: Mapping[str, bool]) -> bool:
        if self._is_narrow and not all(map(str.isdigit, agreeing)):
            return True
        telling = sum(bool(_TELLING.fullmatch(code)) for code in agreeing) > len(agreeing) / 2
        nearly_all = len(agreeing) >= max(_MANY, _NEARLY_ALL * len(self.counts))
        return sum(agreeing.values()) >= len(agreeing) / 2 or (telling and (nearly_all or not self.names))

    def _is_unmistakable(self, code: str, term: Term) -> bool:
        prefixed, long = code.upper().startswith(f"{term.vocabulary.upper()}:"), _LONG.fullmatch(code)
        unnamed = code not in self.names and not code.isdigit() and _TELLING.fullmatch(code)
        return bool(prefixed or long or unnamed or self._agrees(code, term))

    def own_terms(self, vocabulary: str) -> dict[str, Term]:
        """The term that each code is: in the column's vocabulary, or else the one that it cannot be by chance."""
        own: dict[str, Term] = {}
        for code, terms in self._terms.items() if vocabulary != LOCAL else ():
            meant = [term for term in terms if term.vocabulary == vocabulary]
            meant = meant or [term for term in terms if self._is_unmistakable(code, term)]
            own |= {code: meant[0]} if len(meant) == 1 else {}
        return own

    def matches(self, vocabulary: str) -> Iterator[Match]:
        own = self.own_terms(vocabulary)
        mapped = self.concepts.standard_of([*own.values(), *(t for terms in self._terms.values() for t in terms)])
        title, searches = self.concepts.vocabulary.title, 0
        for code, rows in self.counts.items():
            term = own.get(code)
            targets = [each for each in mapped[term.id] if self.concepts.fits(each, self.attribute)] if term else []
            if term and (len(targets) == 1 or (targets and self.domains)):
                others = "itself" if targets == [term] else " and ".join(map(described, targets))
                reason = f"In {title}, {described(term)} Maps to {others}."
                offered = (Candidate(target=_ids(targets), score=1, reason="Its code maps to it."),)
                yield Match(
                    source=code, status="accepted", target=_ids(targets), rows=rows, reason=reason, candidates=offered
                )
                continue
            why = (
                f"In {title}, {described(term)} maps to {'several concepts' if targets else 'nothing'}."
                if term
                else self._unknown(code)
            )
            coded = [self._offer(each, mapped[each.id], 0.5) for each in self._terms[code]]
            searches += 1
            words = (self.names.get(code) or (term.name if term else code)) if searches <= _MOST_SEARCHES else ""
            yield self._by_words(Match(source=code, status="open", rows=rows, reason=why), words, coded)

    def _unknown(self, code: str) -> str:
        named = f" The source calls it {self.names[code][:200]!r}." if code in self.names else ""
        return f"It is no code of this column's vocabulary in {self.concepts.vocabulary.title}.{named}"

    def _by_words(self, match: Match, words: str, coded: Sequence[Candidate | None]) -> Match:
        """A value that is the very name of one concept is taken. A code of such a name is only suggested."""
        found = self.concepts.search(words, self.attribute, self.domains) if words else []
        offers = [*coded, *(self._offer(each.term, standard, self._score(words, each)) for each, standard in found)]
        best = {c.target: c for c in sorted(filter(None, offers), key=lambda candidate: candidate.score)}
        ranked = sorted(best.values(), key=lambda candidate: -candidate.score)[: MAX_CANDIDATES - 1]
        exact = [c for c in ranked if c.score >= _VERY_NAME]
        sure = len(exact) == 1 and not is_missing_word(match.source)
        match = match.model_copy(
            update={"candidates": (*ranked, _NONE), "suggestion": exact[0].target if sure else None}
        )
        named = any(standard and same_text(each.term.name, match.source) for each, standard in found)
        if sure and named and words == match.source and len(words) > _SHORT:
            reason = f"In {self.concepts.vocabulary.title}, it is the name of {exact[0].reason}"
            return match.model_copy(update={"status": "accepted", "target": exact[0].target, "reason": reason})
        return match

    def _score(self, words: str, found: Found) -> float:
        """A search ignores signs, which in a unit count: `U/L` is `[U]/L`, but `/h` is not `h`."""
        spellings = {
            text.casefold().translate(_BRACKETS) for text in (found.term.code, found.term.name, *found.term.synonyms)
        }
        differs = self._is_narrow and words.strip().casefold().translate(_BRACKETS) not in spellings
        return round(found.score / 2, 3) if differs else found.score

    def _offer(self, term: Term, standard: Sequence[Term], score: float) -> Candidate | None:
        standard = [each for each in standard if self.concepts.fits(each, self.attribute)]
        if not standard or (standard[1:] and not self.domains):
            return None
        via = "" if term.standard else f"{described(term)}, which Maps to "
        return Candidate(target=_ids(standard), score=score, reason=f"{via}{' and '.join(map(described, standard))}.")

    def facts(self, vocabulary: str, targets: Mapping[str, str]) -> tuple[dict[str, Code], str]:
        """What a spec needs of each code beside its target, and the domain of the column's most rows."""
        own, rows = self.own_terms(vocabulary), Counter[str]()
        terms = self.concepts.by_id(int(id) for target in targets.values() for id in target.split("|"))
        codes = {}
        for code in sorted(self.counts):
            term, ids = (
                own.get(code),
                [int(id) for id in targets.get(code, "").split("|") if id not in ("", NO_CONCEPT)],
            )
            # A retired code still knows its table.
            known = [terms[id].domain for id in ids] or [
                term.domain for term in [term] if term and term.domain in self.domains
            ]
            domains = tuple(domain if domain in self.domains else self.domains[-1] for domain in known if self.domains)
            value = term.maps_to_value[0] if term and term.maps_to_value and ids == term.maps_to else None
            rows.update(dict.fromkeys(domains, self.counts[code]))
            codes[code] = Code(concept=term.id if term else 0, domains=domains, value=value)
        usual = max(reversed(self.domains), key=rows.__getitem__, default="")
        return {code: facts for code, facts in codes.items() if facts != Code()}, usual


def _ids(terms: Sequence[Term]) -> str:
    return "|".join(str(term.id) for term in terms)
