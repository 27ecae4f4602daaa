"""Values that say only a part of a term, as `head` does of `Head of pancreas`, and what their column supplies."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

from harmolog.primitives.matching.context import TableContext, organs_in
from harmolog.primitives.matching.data import word_set
from harmolog.primitives.matching.language.meanings import depends_on_column
from harmolog.primitives.matching.language.words import content, header_words
from harmolog.primitives.matching.values.lexicon import Lexicon, lexicon_of
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile

_VOTING_VALUES = 50


def implied_words(texts: Iterable[str], lexicon: Lexicon) -> frozenset[str]:
    """The words that would complete most of a column's values: `pancreas`, for head, body and tail."""
    return _voted(tuple(islice(texts, _VOTING_VALUES)), lexicon)


@lru_cache(8)
def _voted(texts: tuple[str, ...], lexicon: Lexicon) -> frozenset[str]:
    votes = Counter(word for text in texts for word in _completing(text, lexicon))
    most = max(votes.values(), default=0)
    best = frozenset(word for word, count in votes.items() if count == most > 1)
    return best if len(best) <= 2 else frozenset()


def _completing(text: str, lexicon: Lexicon) -> set[str]:
    """The further words of the permissible values that hold all of the text's."""
    holders = (content(lexicon.wording(value)) for value in lexicon.holding(content(text)))
    return {word for parts in holders for word in parts} - set(content(text)) - word_set("slight")


def completes(text: str, target: str, column: ColumnProfile, attribute: Attribute, context: TableContext) -> bool:
    """Whether the target has all the value's words, or mends their spelling, and adds none that would be a guess."""
    lexicon = lexicon_of(attribute)
    wording = lexicon.wording(target)
    own = set(map(lexicon.mended, content(text))) - word_set("slight")
    added = set(content(wording)) - own - word_set("slight") - word_set("implied")
    if not own or not own.issubset(content(wording)) or depends_on_column(text):
        return False
    organs = organs_in(wording) - organs_in(text) if added else frozenset()
    if organs and context.organs:
        return not organs.isdisjoint(context.organs)
    return added <= implied_words(column.counts, lexicon).union(header_words(column.name), lexicon.header)


def other_organs(text: str, target: str, column: ColumnProfile, attribute: Attribute) -> list[str]:
    """The other organs that have such a part, unless the rest of the column favours the target's."""
    lexicon = lexicon_of(attribute)
    wording, organs = set(content(lexicon.wording(target))), word_set("organs")
    own = set(content(text))
    supplied = wording & organs
    if not supplied or own & organs or not own < wording:
        return []
    possible = (_completing(text, lexicon) & organs) - supplied
    header = content(f"{column.name} {column.description}".replace("_", " "))
    others = [{*content(each), *_completing(each, lexicon)} for each in column.counts if set(content(each)) != own]

    def support(organ: str) -> tuple[bool, int]:
        return organ in header, sum(organ in words for words in others)

    best = max(map(support, supplied))
    return sorted((organ for organ in possible if support(organ) >= best), key=lambda o: (support(o), o), reverse=True)
