"""A question as a row of tagged terms, from which a reading takes what it understands."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from harmolog.server.ask.english.assumptions import Assumptions


class Unread(Exception):
    """This reading does not fit the question."""


@dataclass(frozen=True)
class Name:
    """Something in the record, as it is spelled there."""

    kind: str
    text: str


@dataclass(eq=False)
class Term:
    tag: str
    """In capitals for a word of the vocabulary; in small letters for a name, a number or a time."""
    text: str
    names: tuple[Name, ...] = ()
    joined: bool = False
    """Whether it follows the term before with no word between."""
    fillers: tuple[str, ...] = ()
    """The words between it and the term before."""
    conjoined: bool = False
    """Whether its names were listed with "and", which can mean any of them or all of them."""
    taken: bool = False

    def spellings(self, *kinds: str) -> list[str]:
        return list(dict.fromkeys(name.text for name in self.names if not kinds or name.kind in kinds))


class Terms:
    def __init__(self, terms: Iterable[Term], assumptions: Assumptions) -> None:
        self.all = [replace(term) for term in terms]
        self.assumptions = assumptions

    def assumes(self, name: str) -> bool:
        """Settles what the words leave open. assumptions.toml has the names."""
        return self.assumptions.grant(name)

    def left(self, tags: str = "") -> list[Term]:
        """Those not yet taken, with one of the tags `A|B`."""
        return [term for term in self.all if not term.taken and (not tags or term.tag in tags.split("|"))]

    def has(self, tags: str) -> bool:
        """Taken or not."""
        return any(term.tag in tags.split("|") for term in self.all)

    def find(self, pattern: str) -> Iterator[list[Term]]:
        """Neighbours not yet taken that fit a pattern such as `BY|FROM? person`."""
        parts = [f"(?:(?:{part.rstrip('?')}) ){'?' * part.endswith('?')}" for part in pattern.split()]
        expression, start = re.compile("".join(parts)), 0
        while start < len(self.all):
            found = expression.match("".join("- " if t.taken else f"{t.tag} " for t in self.all[start:]))
            if found and found.group():
                yield self.all[start : start + found.group().count(" ")]
            start += 1

    def take_all(self, pattern: str) -> list[list[Term]]:
        return [self.mark(*found) for found in self.find(pattern)]

    def take(self, pattern: str) -> list[Term]:
        """The first that fit, or none."""
        return self.mark(*next(self.find(pattern), []))

    def mark(self, *terms: Term) -> list[Term]:
        for term in terms:
            term.taken = True
        return list(terms)

    def before(self, term: Term) -> list[Term]:
        """Nearest first."""
        return self.all[: self.all.index(term)][::-1]

    def after(self, term: Term) -> list[Term]:
        return self.all[self.all.index(term) + 1 :]

    def follows(self, term: Term, tags: str) -> bool:
        return any(other.tag in tags.split("|") for other in self.before(term)[:1])

    def precedes(self, term: Term, tags: str) -> bool:
        return any(other.tag in tags.split("|") for other in self.after(term)[:1])

    def remove(self, *terms: Term) -> None:
        self.all = [term for term in self.all if term not in terms]

    def merge_lists(self, tag: str) -> None:
        """Makes one term of "A, B or C"."""
        while found := next(self.find(f"{tag} {tag}? {tag}? {tag}? AND|OR {tag}"), None):
            found[0].names = tuple(name for term in found for name in term.names)
            found[0].conjoined |= found[-2].tag == "AND"
            self.remove(*found[1:])

    def require_spent(self, harmless: str) -> None:
        if any(term.tag not in harmless.split("|") for term in self.left()):
            raise Unread
