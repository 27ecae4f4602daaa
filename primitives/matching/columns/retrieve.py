"""Step 1: each kind of evidence that a column is an attribute, as a number for every attribute of a standard."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from harmolog.primitives.matching.columns.contents import Contents
from harmolog.primitives.matching.columns.meaning import Meaning
from harmolog.primitives.matching.columns.pair import Evidence
from harmolog.primitives.matching.columns.spelling import Spelling
from harmolog.primitives.matching.context import NO_CONTEXT, TableContext, organs_in, organs_of, subject_of
from harmolog.primitives.matching.embedding import Embedder
from harmolog.primitives.matching.language.headers import Wording, vocabulary, wording
from harmolog.primitives.matching.language.names import DISCOUNT, Names, Paths, first_sentence, names_of
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile

_COLUMNS_IN_A_SECTION = 4
_DICTIONARY = 100
"""With more untyped attributes than this, a standard has a place for most things, and cells rule none out."""
_JOINTS = (re.compile(r"[/:]"), re.compile(r"[_. ]"))


class Targets:
    """A standard's attributes, indexed under all their names."""

    def __init__(self, attributes: Sequence[Attribute], embedder: Embedder | None, names: Sequence[Names] = ()) -> None:
        self.attributes = attributes
        self.names = names or names_of(attributes)
        self._paths = Paths(attributes)
        self._spelling = Spelling(attributes, self.names)
        self._meaning = embedder and Meaning(attributes, self.names, embedder)
        self._contents = Contents(attributes)
        self._standing = lru_cache(32)(self._standing_beside)

    def evidence(self, columns: Sequence[ColumnProfile], context: TableContext = NO_CONTEXT) -> Iterator[Evidence]:
        setting = self._setting(columns, context)
        for column, rest in zip(columns, _without_sections([column.name for column in columns]), strict=True):
            yield setting | self._evidence(column, context, wording(rest))

    def _setting(self, columns: Sequence[ColumnProfile], context: TableContext) -> Evidence:
        """What holds for every column of the table."""
        return self._standing(frozenset(context.organs)) | (
            self._meaning.of_table(context.name, columns) if self._meaning else {}
        )

    def _standing_beside(self, studied: frozenset[str]) -> Evidence:
        """What holds for every table on these organs."""
        organs = [{*organs_of(each), *(organs_in(each.bare_name) if studied else ())} for each in self.attributes]
        untyped = sum(each.type == "text" for each in self.attributes)
        return {
            "deprecated": np.array([each.deprecated or each.system for each in self.attributes]),
            "common": np.array([any(name.listed for name in names) for names in self.names]),
            "special": np.array([bool(each) and each.isdisjoint(studied) for each in organs]),
            "unchecked": np.full(len(organs), untyped > max(_DICTIONARY, len(organs) / 2)),
            "organ": np.array([not each.isdisjoint(studied) for each in organs]),
        }

    def _evidence(self, column: ColumnProfile, context: TableContext, unsectioned: Wording) -> Evidence:
        path = np.zeros(len(self.attributes), dtype=bool)
        path[self._paths.named_by(column.name)] = True
        header = wording(self.attributes[int(path.argmax())].bare_name) if path.any() else self._header(column, context)
        found = self._naming(header)
        own = {f"header_{kind}": found[kind] for kind in ("meaning", "known") if kind in found}
        for other in (self._naming(text) for text in (unsectioned, first_sentence(column.description)) if text.words):
            better = other["words"] * DISCOUNT > found["words"]
            found = {kind: np.where(better, other[kind], found[kind]) for kind in found}
        return {
            **found,
            **own,
            **self._spelling.of_column(header, column.description),
            **(self._meaning.of_column(header, column.description) if self._meaning else {}),
            **self._contents.evidence(column, found),
            **(self._meaning.of_values(column) if self._meaning else {}),
            "path": path,
        }

    def _header(self, column: ColumnProfile, context: TableContext) -> Wording:
        """With the group header or the table's subject, where that makes it an attribute's name: a relative's `sex`."""
        headings = (context.groups.get(column.name), subject_of(column, context))
        headed = (wording(f"{heading} {column.name}") for heading in headings if heading)
        return next((text for text in headed if self._spelling.is_a_name(text)), wording(column.name))

    def _naming(self, text: Wording) -> Evidence:
        return self._spelling.of_name(text) | (self._meaning.of_name(text) if self._meaning else {})


def _without_sections(headers: Sequence[str]) -> list[str]:
    """Each header without a first part that many share; empty where it has none."""
    splits = [_split(header) for header in headers]
    sizes = Counter(section for section, _ in splits)
    return [rest if sizes[section] >= _COLUMNS_IN_A_SECTION and _is_a_form(section) else "" for section, rest in splits]


def _split(header: str) -> tuple[str, str]:
    for joint in _JOINTS:
        section, *rest = joint.split(header, maxsplit=1)
        if rest:
            return section.casefold(), rest[0]
    return "", ""


def _is_a_form(section: str) -> bool:
    known = vocabulary()
    return (known.computed | known.shifting | known.reversing).isdisjoint(wording(section).words)
