"""The concepts of one Athena vocabulary, as an attribute of concept ids may take them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

from sqlalchemy import Connection

from harmolog.lineage.vocabularies.terms import Term, terms_by_id
from harmolog.lineage.vocabularies.versions import Vocabulary, list_vocabularies
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.coding import NO_CONCEPT
from harmolog.primitives.standards.standard import Attribute
from harmolog.server.sources.term_search import Found, search_terms
from harmolog.server.sources.vocabularies import terms_coded

# A search offers a concept as its id and, in brackets, its name.
_ID = re.compile(r"([0-9]{1,10})(?:\.0| \(.*)?")
_UNDOTTED = re.compile(r"([A-Z][0-9][0-9A-Z])([0-9A-Z]{1,4})")
_FLOAT = re.compile(r"([0-9]{6,})\.0")


def ids_in(target: str) -> list[int]:
    return [int(part) for part in target.split("|") if part.isascii() and part.isdigit() and len(part) <= 10]


def described(term: Term) -> str:
    return f"{term.id} ({term.name.replace('|', '/')}; {term.domain}; {term.vocabulary} {term.code})"


@dataclass(frozen=True)
class Concepts:
    connection: Connection
    vocabulary: Vocabulary
    _known: dict[int, Term] = field(default_factory=dict)

    @classmethod
    def find(cls, connection: Connection, id: str | None = None) -> Self | None:
        """Of the vocabulary with this record, or else of the Athena download that was added last."""
        known = (each for each in list_vocabularies(connection) if each.format == "athena" and id in (None, each.id))
        return next((cls(connection, vocabulary) for vocabulary in known), None)

    @classmethod
    def of(cls, connection: Connection, id: str | None = None) -> Self:
        if found := cls.find(connection, id):
            return found
        raise InputError(
            "Codes need OMOP's vocabularies. Add an Athena download with `harmolog vocabularies add PATH`."
        )

    def by_id(self, ids: Iterable[int]) -> dict[int, Term]:
        wanted = list(ids)
        if new := set(wanted) - self._known.keys():
            self._known.update(terms_by_id(self.connection, self.vocabulary.key, new))
        return {id: self._known[id] for id in wanted if id in self._known}

    def coded(self, codes: Sequence[str], attribute: Attribute) -> dict[str, list[Term]]:
        """Also as claims write ICD-10, with no dot, and as a spreadsheet writes a number. In a unit, case matters."""
        dotted = {code: ".".join(found.groups()) for code in codes if (found := _UNDOTTED.fullmatch(code.strip()))}
        whole = {code: found[1] for code in codes if (found := _FLOAT.fullmatch(code))}
        known = terms_coded(self.connection, self.vocabulary, [*codes, *dotted.values(), *whole.values()])
        known |= {c: known[c] + [t for t in known[d] if t.vocabulary.startswith("ICD10")] for c, d in dotted.items()}
        known |= {code: known[code] or known[number] for code, number in whole.items()}
        if not _domains(attribute):
            return {code: known[code] for code in codes}
        return {c: [t for t in known[c] if self.fits(t, attribute) and c.strip().endswith(t.code)] for c in codes}

    def standard_of(self, terms: Sequence[Term]) -> dict[int, list[Term]]:
        """By each term's id, the standard concepts that it `Maps to`."""
        known = self.by_id(id for term in terms if not term.standard for id in term.maps_to)
        return {
            term.id: [term]
            if term.standard
            else [known[id] for id in term.maps_to if id in known and known[id].standard]
            for term in terms
        }

    def fits(self, term: Term, attribute: Attribute) -> bool:
        return not _domains(attribute) or term.domain in _domains(attribute)

    def search(
        self, words: str, attribute: Attribute, domains: Sequence[str] = (), limit: int = 20
    ) -> list[tuple[Found, list[Term]]]:
        """Each with its standard concepts. A text that is only some vocabulary's code finds nothing by that."""
        found = search_terms(
            self.connection, self.vocabulary, words, _domains(attribute) or domains, limit, by_code=False
        )
        standard = self.standard_of([each.term for each in found])
        return [(each, standard[each.term.id]) for each in found]

    def offers(self, words: str, attribute: Attribute, limit: int) -> list[str]:
        """Targets for a person who searches by code or by words."""
        found = [
            each.term for each in search_terms(self.connection, self.vocabulary, words, _domains(attribute), limit)
        ]
        fitting = (terms for terms in self.standard_of(found).values() if terms and not self._fault(terms, attribute))
        return list(dict.fromkeys("|".join(map(described, terms)) for terms in fitting))

    def target(self, typed: str, attribute: Attribute) -> str:
        """The ids that an answer means by ids or by codes such as `LOINC:8302-2`. Refuses all but standard concepts."""
        ids = sorted({self._id(part.strip()) for part in typed.split("|")})
        target = "|".join(map(str, ids))
        if problem := self.problem(target, attribute):
            raise InputError(problem)
        return target

    def _id(self, typed: str) -> int:
        if found := _ID.fullmatch(typed):
            return int(found[1])
        if ":" in typed and (terms := terms_coded(self.connection, self.vocabulary, [typed])[typed]):
            return terms[0].id
        raise InputError(
            f"{typed!r} is no concept of {self.vocabulary.title}. Give its id, its code as `LOINC:8302-2`, "
            "or 0 for none. To find one: harmolog vocabularies search WORDS"
        )

    def problem(self, target: str, attribute: Attribute) -> str | None:
        """Why the attribute cannot take these concepts."""
        if target == NO_CONCEPT:
            return None
        parts = target.split("|")
        terms = self.by_id(ids_in(target))
        if lacking := [part for part in parts if part not in map(str, terms)]:
            return f"There is no concept {lacking[0]} in {self.vocabulary.title}."
        return self._fault(list(terms.values()), attribute)

    def _fault(self, terms: Sequence[Term], attribute: Attribute) -> str | None:
        for term in terms:
            if not term.standard:
                instead = " and ".join(map(described, self.standard_of([term])[term.id])) or "nothing"
                return f"{described(term)} is no standard concept in {self.vocabulary.title}. It maps to {instead}."
            if not self.fits(term, attribute):
                return f"{attribute.name} takes the domain {' or '.join(_domains(attribute))}, not {described(term)}."
        several = terms[1:] and not (attribute.coding and attribute.coding.domain)
        return f"{attribute.name} takes one concept." if several else None


def _domains(attribute: Attribute) -> Sequence[str]:
    return attribute.coding.domains if attribute.coding else ()
