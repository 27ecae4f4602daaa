"""The names by which an attribute is known."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from harmolog.primitives.matching.data import data_file
from harmolog.primitives.matching.language.headers import Wording, wording
from harmolog.primitives.standards.standard import Attribute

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


def sentences(description: str) -> list[str]:
    return _SENTENCE_END.split(description, maxsplit=3)


def first_sentence(description: str) -> Wording:
    return wording(sentences(description)[0])


@cache
def _variables() -> dict[frozenset[str], Names]:
    variables = [tuple(_listed(entry)) for entry in data_file("names").values()]
    return {name.wording.gist: names for names in variables for name in names if name.exact}


def _listed(entry: dict[Origin, str]) -> Iterator[Name]:
    for origin, texts in entry.items():
        yield from (Name(wording(text.strip()), origin) for text in texts.split(","))
