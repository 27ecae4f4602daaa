"""All the names by which a standard's attributes may be known."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

from harmolog.primitives.matching.columns.words import Wording, read_data, wording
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


def names_of(attribute: Attribute) -> tuple[Name, ...]:
    """Its own name first, then what the field calls it, then the start of its description."""
    own = wording(attribute.bare_name)
    names = [Name(own, "own"), *_variables().get(own.gist, ())]
    if attribute.identifier and len(names) == 1:
        names += [Name(name.wording, "loose") for name in _variables()[wording("patient id").gist]]
    if attribute.description:
        names.append(Name(first_sentence(attribute.description), "description"))
    distinct: dict[frozenset[str], Name] = {}
    for name in names:
        distinct.setdefault(frozenset(name.wording.words), name)
    return tuple(distinct.values())


def first_sentence(description: str) -> Wording:
    return wording(_SENTENCE_END.split(description, maxsplit=1)[0])


@cache
def _variables() -> dict[frozenset[str], tuple[Name, ...]]:
    variables = [tuple(_listed(entry)) for entry in read_data("names.toml").values()]
    return {name.wording.gist: names for names in variables for name in names if name.exact}


def _listed(entry: dict[Origin, str]) -> Iterator[Name]:
    for origin, texts in entry.items():
        yield from (Name(wording(text.strip()), origin) for text in texts.split(","))
