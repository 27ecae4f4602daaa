"""One column beside one attribute: how far the header says the attribute's name."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from harmolog.primitives.matching.context import TableContext
from harmolog.primitives.matching.language.headers import Wording, vocabulary, wording
from harmolog.primitives.matching.language.names import Name, Names
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile

Evidence = dict[str, NDArray[Any]]
"""For each kind of evidence, a number or a truth value for every attribute."""


@dataclass(frozen=True)
class Pair:
    column: ColumnProfile
    attribute: Attribute
    names: Names
    context: TableContext
    evidence: dict[str, float]
    hinted_by: str = ""

    @cached_property
    def header(self) -> Wording:
        """With its group header, where the two together are a name of the attribute: `Size` under `Tumor`."""
        if self.evidence.get("path"):
            return wording(self.attribute.bare_name)
        grouped = wording(f"{self.context.groups.get(self.column.name, '')} {self.column.name}")
        alone, names = wording(self.column.name), {name.wording.gist for name in self.names if name.exact}
        together = any(grouped.gist == name.wording.gist for name in self.names) and alone.gist not in names
        return grouped if together else alone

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
