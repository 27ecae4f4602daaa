"""The names by which an attribute is known, and how far a header says one of them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

from harmolog.primitives.matching.data import data_file
from harmolog.primitives.matching.language.headers import Wording, vocabulary, wording
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile

Origin = Literal["own", "same", "loose", "description"]

_SENTENCE_END = re.compile(r"(?<=[a-z]{3})[.?;]\s")


@dataclass(frozen=True)
class Name:
    wording: Wording
    origin: Origin

    @property
    def exact(self) -> bool:
        """Whether it means the attribute and nothing else."""
        return self.origin in ("own", "same")


Names = tuple[Name, ...]


def names_of(attributes: Sequence[Attribute]) -> list[Names]:
    """For each attribute: its own name, then what the field calls it, then the start of its description."""
    identifiers = _variables()[wording("patient id").gist]
    taken = {attribute.name for attribute in attributes}
    # Beside a plain `submitter_id`, the node of `sample.submitter_id` is part of the meaning.
    own = [wording(each.name if each.bare_name in taken else each.bare_name) for each in attributes]
    listed = [_variables().get(name.gist, ()) for name in own]
    if identifiers not in listed:
        # The standard has a name of its own for the patient's identifier.
        guesses = tuple(Name(name.wording, "loose") for name in identifiers)
        listed = [guesses if each.identifier else others for each, others in zip(attributes, listed, strict=True)]
    return [_names(*each) for each in zip(attributes, own, listed, strict=True)]


def _names(attribute: Attribute, own: Wording, others: Sequence[Name]) -> Names:
    names = [Name(own, "own"), *others]
    if attribute.description:
        names.append(Name(first_sentence(attribute.description), "description"))
    distinct: dict[frozenset[str], Name] = {}
    for name in names:
        distinct.setdefault(frozenset(name.wording.words), name)
    return tuple(distinct.values())


def first_sentence(description: str) -> Wording:
    return wording(_SENTENCE_END.split(description, maxsplit=1)[0])


@cache
def _variables() -> dict[frozenset[str], Names]:
    variables = [tuple(_listed(entry)) for entry in data_file("names").values()]
    return {name.wording.gist: names for names in variables for name in names if name.exact}


def _listed(entry: dict[Origin, str]) -> Iterator[Name]:
    for origin, texts in entry.items():
        yield from (Name(wording(text.strip()), origin) for text in texts.split(","))


@dataclass(frozen=True)
class Pair:
    column: ColumnProfile
    attribute: Attribute
    names: Names
    evidence: dict[str, float]
    hinted_by: str = ""

    @cached_property
    def header(self) -> Wording:
        return wording(self.column.name)

    @property
    def own_name(self) -> Wording:
        return self.names[0].wording

    @cached_property
    def said_name(self) -> Name | None:
        """The longest true name that the header says in full, whatever else it says."""
        said = [name for name in self.names if name.exact and _says(self.header, name.wording)]
        return max(said, key=lambda name: len(name.wording.gist), default=None)

    @cached_property
    def extra_words(self) -> frozenset[str]:
        """What the header says and none of the attribute's true names does."""
        return self.header.gist.difference(*(name.wording.words for name in self.names if name.exact))

    @property
    def same_name(self) -> Name | None:
        return None if self.extra_words else self.said_name

    @property
    def loose_name(self) -> Name | None:
        """The header itself, where it often means the attribute but not always."""
        loose = (name for name in self.names if name.origin == "loose")
        return next((name for name in loose if name.wording.gist == self.header.gist), None)


def _says(header: Wording, name: Wording) -> bool:
    if not name.gist or not name.gist.issubset(header.words):
        return False
    ordering = vocabulary().ordering
    # At the end of a header, such a word orders nothing: `death_days_to`.
    if ordering.isdisjoint(header.tokens[:-1]) or ordering.isdisjoint(name.tokens):
        return True
    return [word for word in header.words if word in name.gist] == [word for word in name.words if word in name.gist]


def quoted(words: Iterable[str]) -> str:
    return ", ".join(repr(word) for word in sorted(words))
