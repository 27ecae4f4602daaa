"""The names by which an attribute is known."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from types import MappingProxyType
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from harmolog.primitives.matching.data import data_file
from harmolog.primitives.matching.language.headers import Wording, wording
from harmolog.primitives.standards.standard import Attribute

Origin = Literal["own", "same", "loose", "synonym", "description"]

DISCOUNT = 0.9
"""What a description or a loose name is worth beside a true name."""

_SENTENCE_END = re.compile(r"(?<=[a-z]{3})[.?;]\s|(?<=[\w)?]{3})\.\s(?=[A-Z])")


@dataclass(frozen=True)
class Name:
    wording: Wording
    origin: Origin

    @property
    def exact(self) -> bool:
        """Whether it means the attribute and nothing else."""
        return self.origin in ("own", "same")

    @property
    def listed(self) -> bool:
        return self.origin in ("same", "loose")


Names = tuple[Name, ...]


def names_of(
    attributes: Sequence[Attribute], synonyms: Mapping[str, Sequence[str]] = MappingProxyType({})
) -> list[Names]:
    """For each attribute: its own name, what the field calls it, its synonyms, and the start of its description."""
    identifiers = _variables()[wording("patient id").gist]
    taken = {attribute.name for attribute in attributes}
    # Beside a plain `submitter_id`, the node of `sample.submitter_id` is part of the meaning.
    own = [wording(each.name if each.bare_name in taken else each.bare_name) for each in attributes]
    listed = [_variables().get(name.gist, ()) for name in own]
    if identifiers not in listed:
        # The standard has a name of its own for the patient's identifier.
        guesses = tuple(Name(name.wording, "loose") for name in identifiers)
        listed = [guesses if each.identifier else others for each, others in zip(attributes, listed, strict=True)]
    return [
        _names(
            attribute,
            name,
            [
                *others,
                *(Name(wording(text), "synonym") for text in (*attribute.synonyms, *synonyms.get(attribute.name, ()))),
            ],
        )
        for attribute, name, others in zip(attributes, own, listed, strict=True)
    ]


def _names(attribute: Attribute, own: Wording, others: Sequence[Name]) -> Names:
    names = [Name(own, "own"), *others]
    if attribute.description:
        names.append(Name(first_sentence(attribute.description), "description"))
    distinct: dict[frozenset[str], Name] = {}
    for name in names:
        distinct.setdefault(frozenset(name.wording.words), name)
    return tuple(distinct.values())


class ByName:
    """All the names of all the attributes in one row, and the way from a number for each to one for each attribute."""

    def __init__(self, names: Sequence[Names]) -> None:
        self.wordings = [name.wording for each in names for name in each]
        self.exact = np.array([name.exact for each in names for name in each])
        self._starts = np.cumsum([0, *map(len, names[:-1])])

    def best(self, by_name: NDArray[Any]) -> NDArray[np.float64]:
        return np.maximum.reduceat(by_name * np.where(self.exact, 1, DISCOUNT), self._starts)

    def any(self, by_name: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.logical_or.reduceat(by_name, self._starts)


class Paths:
    """Headers that give an attribute's name with its node, as a repository's own exports do."""

    def __init__(self, attributes: Sequence[Attribute]) -> None:
        self._attributes = attributes
        self._by_name: dict[str, list[int]] = {}
        for position, attribute in enumerate(attributes):
            for name in (attribute.bare_name, f"{attribute.node}_{attribute.bare_name}"):
                self._by_name.setdefault(name.casefold(), []).append(position)

    def named_by(self, header: str) -> list[int]:
        """The positions of the attributes."""
        found = (at for part in _steps(header) for at in self._by_name.get(part, ()))
        return [position for position in found if is_path_to(header, self._attributes[position])]


def is_path_to(header: str, attribute: Attribute) -> bool:
    """As `demographic.race`, `cases.diagnoses.0.tumor_grade`, `race.demographic` and `case_submitter_id` are."""
    if not attribute.node:
        return False
    steps, name, node = _steps(header), attribute.bare_name.casefold(), _singular(attribute.node)
    nested = len(steps) > 1 and steps[-1] == name and _singular(steps[-2]) == node
    suffixed = len(steps) == 2 and steps[0] == name and _singular(steps[1]) == node
    # People's `case_id` is their own identifier, and not the `id` that the standard's system gives a case.
    return nested or suffixed or (steps == [f"{attribute.node.casefold()}_{name}"] and not attribute.system)


def _steps(header: str) -> list[str]:
    return [step for step in re.split(r"[./\[\]]", header.strip().casefold()) if step and not step.isdigit()]


def _singular(node: str) -> str:
    return re.sub(r"(ies|es|is|y|e|s)$", "", node.casefold())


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
