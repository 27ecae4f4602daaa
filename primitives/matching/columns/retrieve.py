"""Step 1: each kind of evidence that a column is an attribute, as a number for every attribute of a standard."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harmolog.primitives.matching.columns.index import Evidence, Floats, TermIndex, trigrams
from harmolog.primitives.matching.context import NO_CONTEXT, TableContext, subject_of
from harmolog.primitives.matching.embedding import Embedder, Vectors
from harmolog.primitives.matching.language.headers import Wording, vocabulary, wording
from harmolog.primitives.matching.language.meanings import depends_on_column
from harmolog.primitives.matching.language.names import Names, first_sentence, names_of
from harmolog.primitives.matching.values.fit import Fit, value_fit
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile

# What a description or a loose name is worth beside a true name.
_DISCOUNT = 0.9
_LONG_LIST = 100
_LIKELY_BY_WORDS = 0.45
_UNSEEN = Fit()
_COLUMNS_IN_A_SECTION = 4
_JOINTS = (re.compile(r"[/:]"), re.compile(r"[_. ]"))


class Targets:
    """A standard's attributes, indexed under all their names."""

    def __init__(self, attributes: Sequence[Attribute], embedder: Embedder | None, names: Sequence[Names] = ()) -> None:
        self.attributes = attributes
        self.names = names or names_of(attributes)
        self.embedder = embedder
        flat = [name for each in self.names for name in each]
        self._wordings = [name.wording for name in flat]
        self._starts = np.cumsum([0, *(len(each) for each in self.names[:-1])])
        self._exact = np.array([name.exact for name in flat])
        self._trust = np.where(self._exact, 1, _DISCOUNT)
        self._gists = np.array([hash(name.wording.gist) for name in flat])
        self._tokens = np.array([hash(each[0].wording.tokens) for each in self.names])
        self._words = TermIndex(self._wordings)
        self._trigrams = TermIndex(self._wordings, trigrams)
        self._contents = Contents(attributes)
        self._common = self._any(np.array([name.origin in ("same", "loose") for name in flat]))
        # One word, such as `name` or `state`, turns up in any header unless it is a well-known variable.
        common = np.repeat(self._common, [len(each) for each in self.names])
        self._telling = np.array([len(each.gist) > 1 for each in self._wordings]) | common
        self._gist_words = TermIndex(self._wordings, lambda text: sorted(text.gist))
        self._deprecated = np.array([attribute.deprecated or attribute.system for attribute in attributes])

    def evidence(self, columns: Sequence[ColumnProfile], context: TableContext = NO_CONTEXT) -> Iterator[Evidence]:
        for column, rest in zip(columns, _without_sections([column.name for column in columns]), strict=True):
            yield self._evidence(
                column, self._header(column, context), [wording(rest), first_sentence(column.description)]
            )

    def _header(self, column: ColumnProfile, context: TableContext) -> Wording:
        """With the group header or the table's subject, where that makes it an attribute's name: a relative's `sex`."""
        headings = (context.groups.get(column.name), subject_of(column, context))
        headed = (wording(f"{heading} {column.name}") for heading in headings if heading)
        return next((text for text in headed if hash(text.gist) in self._gists), wording(column.name))

    def _evidence(self, column: ColumnProfile, header: Wording, other_texts: Sequence[Wording]) -> Evidence:
        found = self._naming(header)
        for other in (self._naming(text) for text in other_texts if text.words):
            better = other["words"] * _DISCOUNT > found["words"]
            found = {kind: np.where(better, other[kind], found[kind]) for kind in found}
        return {
            **found,
            **self._contents.evidence(column, found),
            "identical": self._tokens == hash(header.tokens),
            "common": self._common,
            "deprecated": self._deprecated,
        }

    def _naming(self, text: Wording) -> Evidence:
        ours, theirs = self._words.shares(text)
        same = self._gists == hash(text.gist)
        found = {
            "words": self._best(np.sqrt(ours * theirs)),
            "explained": self._best(ours),
            "letters": self._best(self._trigrams.likeness(text)),
            "same": self._any(same & self._exact),
            "known": self._any(same),
            "whole": self._any(self._telling & self._gist_words.held_in(text.words)),
            "computed": self._computed(text),
        }
        if self.embedder:
            found["meaning"] = self._best(self._vectors @ self.embedder.embed([" ".join(text.words)])[0])
        return found

    def _computed(self, text: Wording) -> NDArray[np.bool_]:
        """Whether the text speaks of a computed result, in a word that the attribute lacks."""
        lacking = np.zeros(len(self.attributes), dtype=bool)
        for word in vocabulary().computed.intersection(text.words):
            lacking |= ~self._any(self._words.holding(word))
        return lacking

    def _best(self, by_name: NDArray[Any]) -> Floats:
        return np.maximum.reduceat(by_name * self._trust, self._starts)

    def _any(self, by_name: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.logical_or.reduceat(by_name, self._starts)

    @cached_property
    def _vectors(self) -> Vectors:
        assert self.embedder
        return self.embedder.embed_cached([" ".join(each.words) for each in self._wordings])


class Contents:
    """What a column's cells say about its attribute: their values, type and range."""

    def __init__(self, attributes: Sequence[Attribute]) -> None:
        self._attributes = attributes
        self._long = np.array([len(attribute.values) > _LONG_LIST for attribute in attributes])
        self._short_lists = [attribute for attribute in attributes if len(attribute.values) <= _LONG_LIST]
        types = np.array([attribute.type for attribute in attributes])
        self._category, self._date, self._text = (types == name for name in ("category", "date", "text"))
        self._numeric = (types == "integer") | (types == "number")
        self._identifier = np.array([attribute.identifier for attribute in attributes])
        self._unit = np.array([attribute.unit is not None for attribute in attributes])
        self._minimum = np.array([attribute.minimum for attribute in attributes], dtype=float)
        self._maximum = np.array([attribute.maximum for attribute in attributes], dtype=float)

    def evidence(self, column: ColumnProfile, naming: Evidence) -> Evidence:
        fits = self._fits(column, naming)
        sure, rough, total, fit, specificity = np.array(
            [(each.sure, each.rough, each.total, each.share, each.specificity) for each in fits]
        ).T
        return {
            "fit": fit,
            # Yes and No fit a hundred attributes, and so say little about any.
            "rare_fit": fit * specificity,
            "misfit": self._category & (fit < 0.2) & (total > 0),
            "clash": self._clash(column, fit),
            "identifier": self._identifier & (column.kind == "identifier"),
            "range": self._out_of_range(column),
            "values_sure": sure,
            "values_rough": rough,
            "values": total,
        }

    def _fits(self, column: ColumnProfile, naming: Evidence) -> list[Fit]:
        """Lists of values are slow to index, so the search widens only as far as the header leaves a need."""
        named = naming["known"] | naming["whole"]
        if column.kind in ("category", "text") and not named.any():
            return value_fit(column, self._attributes)
        likely = np.flatnonzero(self._category & (naming["words"] >= _LIKELY_BY_WORDS)).tolist()
        near = {position: value_fit(column, [self._attributes[position]])[0] for position in likely}
        if _is_enough(column, [fit for position, fit in near.items() if named[position]]):
            return [near.get(position, _UNSEEN) for position in range(len(self._attributes))]
        short = iter(value_fit(column, self._short_lists))
        return [near.get(at, _UNSEEN) if long else next(short) for at, long in enumerate(self._long.tolist())]

    def _clash(self, column: ColumnProfile, fit: Floats) -> NDArray[np.bool_]:
        """Whether the attribute's type cannot hold such cells."""
        unfit = self._category & (fit < 0.5)
        clashes: dict[str, NDArray[np.bool_]] = {
            "empty": np.zeros_like(unfit),
            "identifier": self._date | unfit | self._unit,
            "date": ~self._date & ~self._text,
            "number": self._date | self._identifier | (unfit & (not column.categorical)),
            "category": self._numeric | self._date | self._identifier,
            "text": self._numeric | self._date,
        }
        return clashes[column.kind]

    def _out_of_range(self, column: ColumnProfile) -> NDArray[np.bool_]:
        """Whether the typical value is out of bounds, with no unit whose conversion could explain that."""
        median = np.nan if column.median is None else column.median
        return np.asarray(~self._unit & ((median < self._minimum) | (median > self._maximum)))


def _is_enough(column: ColumnProfile, fits: Sequence[Fit]) -> bool:
    """Whether the fits of the attributes that the header names leave nothing to learn from the others."""
    if not column.categorical and column.kind == "number":
        return True
    yes_or_no = sum(map(depends_on_column, column.counts)) >= len(column.counts) / 2
    return not yes_or_no and any(fit.share >= 0.5 for fit in fits)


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
