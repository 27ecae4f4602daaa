"""One column beside one attribute: what speaks for the pair, and what forbids accepting it unasked."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from harmolog.primitives.matching.columns.names import Name, first_sentence
from harmolog.primitives.matching.columns.words import Wording, vocabulary, wording
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile

ENOUGH_FIT = 0.5
_NEAR_MEANING = 0.6
_NEAR_SPELLING = 0.4
# In `tumor_to_normal` the order of the words matters.
_ORDERING = frozenset(["to", "from", "over", "vs", "ratio", "per", "before", "after"])
_HOLDS = {"identifier": "identifiers", "number": "numbers", "date": "dates", "category": "words", "text": "text"}
_TAKES = {"category": "listed values", "integer": "whole numbers", "number": "numbers", "date": "dates", "text": "text"}


@dataclass(frozen=True)
class Pair:
    column: ColumnProfile
    attribute: Attribute
    names: tuple[Name, ...]
    evidence: dict[str, float]
    hinted_by: str = ""

    def reason(self) -> str:
        """The evidence, for and against, in one line."""
        hint = f"a person chose it for {self.hinted_by!r}" if self.hinted_by else ""
        parts = [self._naming(), self._fit(), hint, *self._faults()]
        return "; ".join(part for part in parts if part) or "only a faint likeness"

    def objection(self) -> str | None:
        """Why a person must look, however high the score: the cells or the header's sense do not agree."""
        return next(self._objections(), None)

    def difference(self) -> str | None:
        """How the header says more or less than every name of the attribute."""
        if self._same_name:
            return None
        nearest = max((name.wording for name in self.names if name.exact), key=lambda name: len(self._shared(name)))
        if extra := self._header.gist - set(nearest.words):
            return f"the header says {_quoted(extra)}, and the attribute does not"
        if missing := nearest.gist - set(self._header.words):
            return f"the header does not say {_quoted(missing)}"
        return "the header has the same words in another order"

    def _objections(self) -> Iterator[str]:
        yield from self._faults()
        if self.column.kind == "empty":
            yield "the column is empty"
        elif self.attribute.type == "category" and self.evidence["fit"] < ENOUGH_FIT:
            yield "too few of its values are permissible as they stand"
        if self.attribute.identifier and self.column.kind not in ("identifier", "text"):
            yield "its values do not look like identifiers"
        own = self.names[0].wording
        if own.units and self._header.units != own.units and self.attribute.unit is None and self._header.units:
            yield f"the header is in {_quoted(self._header.units)}, the attribute in {_quoted(own.units)}"
        if shifts := self._described_shifts():
            yield f"the column's description says {_quoted(shifts)}, and the attribute does not"

    def _faults(self) -> Iterator[str]:
        if self.attribute.deprecated:
            yield "the attribute is deprecated"
        if self.attribute.system:
            yield "the standard's own system fills this attribute"
        if reversing := vocabulary().reversing & (set(self._header.words) ^ set(self.names[0].wording.words)):
            yield f"{_quoted(reversing)} may reverse the meaning of the values"
        if self.evidence["clash"]:
            takes = "identifiers" if self.attribute.identifier else _TAKES[self.attribute.type]
            yield f"the column holds {_HOLDS[self.column.kind]}, and the attribute takes {takes}"
        if self.evidence["range"]:
            yield f"its typical value, {self.column.median:g}, is out of range"

    def _described_shifts(self) -> frozenset[str]:
        """Words of the description that turn a plain header, such as `Sex` of the donor, into something else."""
        known = vocabulary()
        theirs = {word for name in self.names for word in name.wording.words}
        theirs.update(wording(self.attribute.description).words)
        said = set(first_sentence(self.column.description).words) - theirs - set(self._header.words)
        opposed = {word for group in known.contrasts if group & theirs for word in group}
        return (known.reversing | known.shifting | opposed).intersection(said) - known.time_units - {"count", "id"}

    def _naming(self) -> str:
        if self._same_name:
            return (
                "the same name" if self._same_name.origin == "own" else f"also called {self._same_name.wording.text!r}"
            )
        for name in self.names:
            if name.origin == "loose" and name.wording.gist == self._header.gist:
                return f"{name.wording.text!r} often means this"
        for side, text in (("header", self._header), ("description", first_sentence(self.column.description))):
            nearest = max(self.names, key=lambda name: len(set(text.words) & name.wording.gist))
            if shared := set(text.words) & nearest.wording.gist:
                places = {"own": "", "description": " with its description"}
                return f"the {side} shares {_quoted(shared)}" + places.get(
                    nearest.origin, f" with its other name {nearest.wording.text!r}"
                )
        if self.evidence.get("meaning", 0) >= _NEAR_MEANING:
            return "the header is near in meaning"
        return "the header is spelled alike" if self.evidence["letters"] >= _NEAR_SPELLING else ""

    def _fit(self) -> str:
        sure, rough, total = (int(self.evidence[kind]) for kind in ("values_sure", "values_rough", "values"))
        if self.attribute.type != "category" or not total or self.evidence["clash"]:
            return ""
        return f"{sure + rough} of {total} values fit" + (f", {rough} only roughly" if rough else "")

    def _shared(self, name: Wording) -> frozenset[str]:
        return name.gist & self._header.gist

    @cached_property
    def _header(self) -> Wording:
        return wording(self.column.name)

    @cached_property
    def _same_name(self) -> Name | None:
        """The name that the header says in full, if all else that it says is in the attribute's other names."""
        exact = [name for name in self.names if name.exact and name.wording.gist]
        gist = self._header.gist
        if not gist <= {word for name in exact for word in name.wording.gist}:
            return None
        said = [name for name in exact if name.wording.gist <= gist and _in_order(self._header, name.wording)]
        return max(said, key=lambda name: len(name.wording.gist), default=None)


def _in_order(header: Wording, name: Wording) -> bool:
    if _ORDERING.isdisjoint(header.tokens) or _ORDERING.isdisjoint(name.tokens):
        return True
    return [word for word in header.words if word in name.gist] == [word for word in name.words if word in name.gist]


def _quoted(words: Iterable[str]) -> str:
    return ", ".join(repr(word) for word in sorted(words))
