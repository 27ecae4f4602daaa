"""Evidence from the words and letters that a column shares with an attribute."""

import re
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from harmolog.primitives.matching.columns.pair import Evidence
from harmolog.primitives.matching.language.abbreviations import Abbreviations
from harmolog.primitives.matching.language.headers import Wording, importance, vocabulary, wording
from harmolog.primitives.matching.language.names import ByName, Names, first_sentence
from harmolog.primitives.matching.signals import Floats, TermIndex, Terms, letter_runs
from harmolog.primitives.standards.standard import Attribute

_SHORT_LIST = 100
_DECISIVE_ODDS = 8
_ITEMS_OF_A_SCALE = 5
_NUMBERED = re.compile(r"(.*[a-z])0?([1-9][0-9]?)[a-z]?")


class Spelling:
    def __init__(self, attributes: Sequence[Attribute], names: Sequence[Names]) -> None:
        self._names = by_name = ByName(names)
        own, texts = [each[0].wording for each in names], by_name.wordings
        described = [wording(attribute.description).words for attribute in attributes]
        nodes = [wording(attribute.node or "") for attribute in attributes]
        self._gists = np.array([hash(text.gist) for text in texts])
        self._tokens = np.array([hash(text.tokens) for text in own])
        self._words = TermIndex([text.words for text in texts], importance)
        self._letters = TermIndex([letter_runs(text.words) for text in texts])
        self._gist_words = TermIndex([text.gist for text in texts])
        # One word, such as `name` or `state`, turns up in any header unless it is a well-known variable.
        self._telling = np.array(
            [len(n.wording.gist) > 1 or any(m.listed for m in each) for each in names for n in each]
        )
        self._own_words = TermIndex([text.words for text in own], importance)
        documents = zip(own, described, nodes, strict=True)
        self._documents = TermIndex([dict.fromkeys((*a.words, *b, *c.words)) for a, b, c in documents], importance)
        self._values = TermIndex([_value_words(attribute) for attribute in attributes], importance)
        self._short = Abbreviations([text.tokens for text in own])
        self._items = _item_numbers(own)

    def is_a_name(self, text: Wording) -> bool:
        return hash(text.gist) in self._gists

    def of_name(self, text: Wording) -> Evidence:
        """Where the text is taken for a name: a header, or the start of a description."""
        names, same = self._names, self._gists == hash(text.gist)
        return {
            "words": names.best(self._words.likeness(text.words)),
            "explained": names.best(self._words.shares(text.words)[0]),
            "letters": names.best(self._letters.likeness(letter_runs(text.words))),
            "same": names.any(same & names.exact),
            "known": names.any(same),
            "whole": names.any(self._telling & self._gist_words.held_in(text.words)),
            "computed": self._computed(text),
        }

    def of_column(self, header: Wording, description: str) -> Evidence:
        label = first_sentence(description) if wording(description).words else header
        said = dict.fromkeys((*header.words, *wording(description).words))
        by_header, _ = self._short.odds(header.tokens)
        by_label, most = self._short.odds(label.tokens)
        return {
            "identical": self._tokens == hash(header.tokens),
            "bm25": self._documents.bm25(said),
            "in_values": self._values.shares(header.words)[0],
            "shortened": by_label / most,
            "best_shortened": np.maximum(1 + (by_header - by_header.max()) / _DECISIVE_ODDS, 0) * self._unread(header),
            "shifted": self._own_words.shares(vocabulary().shifting.difference(said))[1] > 0,
            "item": self._item(header),
            "contrast": self._contrast(header, label),
        }

    def _unread(self, header: Wording) -> float:
        """The share of the header that is no word of any name, and so may be short for some."""
        unknown = [word for word in header.words if not self._words.holding(word).any()]
        return len("".join(unknown)) / (len("".join(header.words)) or 1)

    def _item(self, header: Wording) -> Floats:
        """Whether the header's number is the attribute's place in its scale: `ess3` is the third of `ESS - ...`."""
        if not (found := _NUMBERED.fullmatch("".join(header.tokens))):
            return np.zeros(len(self._items))
        odds, _ = self._short.odds([found[1]])
        # A scale's subtotals push its later items down.
        late, slack = self._items - int(found[2]), 0.15 * int(found[2])
        return np.asarray((late >= 0) * np.exp(-np.abs(late) / slack) * np.minimum(odds / _DECISIVE_ODDS * 2, 1))

    def _contrast(self, header: Wording, label: Wording) -> NDArray[np.bool_]:
        """Whether the column says one of some words that exclude one another, and the attribute only another."""
        found = np.zeros(len(self._tokens), dtype=bool)
        for group in vocabulary().contrasts:
            if ours := group.intersection(header.words) or group.intersection(label.words):
                found |= (self._own_words.shares(group)[0] > 0) & (self._own_words.shares(ours)[0] == 0)
        return found & ~self._names.any(self._gists == hash(header.gist))

    def _computed(self, text: Wording) -> NDArray[np.bool_]:
        """Whether the text speaks of a computed result, in a word that the attribute lacks."""
        lacking = np.zeros(len(self._tokens), dtype=bool)
        for word in vocabulary().computed.intersection(text.words):
            lacking |= ~self._names.any(self._words.holding(word))
        return lacking


def _value_words(attribute: Attribute) -> Terms:
    listed = (*attribute.values, *attribute.labels.values()) if len(attribute.values) <= _SHORT_LIST else ()
    return dict.fromkeys(word for value in listed for word in wording(value).words)


def _item_numbers(names: Sequence[Wording]) -> NDArray[np.int_]:
    """Each attribute's place in a run of several that start with one word, from 1; or 0."""
    lengths = [len(list(run)) for _, run in groupby(names, lambda name: name.tokens[:1])]
    return np.concatenate([np.arange(1, length + 1) * (length >= _ITEMS_OF_A_SCALE) for length in lengths])
