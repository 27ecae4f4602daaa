"""Noticing tables that hold several values in a cell, or one answer in several columns."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.names import written_names
from harmolog.primitives.engine.rows import filled
from harmolog.primitives.engine.steps.fold import choices_in, is_other
from harmolog.primitives.engine.steps.gather import labels_of, stem_of
from harmolog.primitives.matching.values.fit import value_fit
from harmolog.primitives.standards.standard import Attribute, Standard
from harmolog.primitives.tables.buffers import text_array, to_numpy
from harmolog.primitives.tables.column_words import header_words, is_missing, word_list
from harmolog.primitives.tables.profile import ColumnProfile, profile_column

_SEPARATORS = ("\n", ",", "/", "+")
_MOST, _NEARLY_ALL = 0.5, 0.9
_FEWEST_UNRELATED = 3
"""So many indicators must name values of one list, where their headers have nothing else in common."""


def list_separator(column: ColumnProfile, asked: Sequence[str], attribute: Attribute) -> str | None:
    """What parts the values in cells that fit no value whole: most of the parts then do."""
    for separator in _SEPARATORS:
        parts = [part.strip() for text in asked if separator in text for part in text.split(separator)]
        whole = any(separator in text and text not in asked for text in column.counts if "|" not in text)
        if parts and not whole and _fitting(parts, attribute) > _MOST * len(set(parts)):
            return separator
    return None


def parallel_lists(cells: pa.Table, column: str, separator: str) -> list[str]:
    """This column, and those whose lists are nearly always as long as its own."""
    own = to_numpy(pc.count_substring(cells[column], separator))
    found = []
    for name in cells.column_names:
        other = to_numpy(pc.count_substring(cells[name], separator))
        lists = filled(cells[name]) & filled(cells[column]) & (own + other > 0)
        if lists.any() and np.mean(own[lists] == other[lists]) >= _NEARLY_ALL:
            found.append(name)
    return found


class Indicators(NamedTuple):
    columns: str
    """As an answer names them."""
    name: str
    """For their list."""
    attribute: str


def indicator_sets(profiles: Sequence[ColumnProfile], standard: Standard, taken: Sequence[str]) -> Iterator[Indicators]:
    """Columns of yes and no whose headers or descriptions are values of one attribute. `taken` are all the headers."""
    by_stem, descriptions = defaultdict(list), {profile.name: profile.description for profile in profiles}
    for profile in filter(_indicates, profiles):
        by_stem[stem_of(profile.name)].append(profile.name)
    loose = [name for stem, names in by_stem.items() if not stem or not names[1:] for name in names]
    for stem, names in ((stem, names) for stem, names in by_stem.items() if stem and names[1:]):
        whole = names == [name for name in taken if name.casefold().startswith(stem.casefold())]
        if attribute := _named_by([label for _, label in labels_of(names, descriptions)], stem, standard):
            columns = written_names([f"{stem}*"] if whole else names)
            yield Indicators(columns, _free(stem.partition("(")[0].strip(" _:=./-"), taken), attribute)
    lists = [attribute for attribute in standard.attributes if attribute.many and attribute.values]
    fitting = {a.name: [name for name in loose if _fitting([name.replace("_", " ")], a)] for a in lists if loose[2:]}
    best = max(fitting, key=lambda name: len(fitting[name]), default="")
    if len(fitting.get(best, ())) >= _FEWEST_UNRELATED:
        yield Indicators(written_names(fitting[best]), _free(best, taken), best)


def _indicates(profile: ColumnProfile) -> bool:
    texts = {text.strip().lower() for text in profile.counts if not is_missing(text)}
    return bool(texts) and texts <= word_list("ticked") | word_list("unticked")


def _named_by(labels: Sequence[str], stem: str, standard: Standard) -> str | None:
    """The attribute that the stem names, or else the list of which most labels are values."""
    named = [a for a in standard.attributes if a.values and header_words(a.bare_name) == header_words(stem)]
    lists = [a for a in standard.attributes if a.values and a.many]
    fits = Counter({a.name: _fitting(labels, a) for a in lists if not named}).most_common(1)
    return named[0].name if named else next((n for n, fit in fits if fit >= max(2, _MOST * len(labels))), None)


def _free(name: str, taken: Sequence[str]) -> str:
    return _free(f"{name} list", taken) if name in taken else name


def says_other(column: ColumnProfile) -> bool:
    return bool(is_other(choices_in(text_array(column.counts))[1]).any())


def specifies(texts: ColumnProfile, column: str, attribute: Attribute, table: Callable[[], pa.Table]) -> bool:
    """Whether the texts stand where the column says `Other`, and some of them are values of its attribute."""
    asking = word_list("other") | word_list("open_ended")
    if (
        asking.isdisjoint(header_words(f"{texts.name} {texts.description}"))
        or not value_fit(texts, [attribute])[0].sure
    ):
        return False
    said = pc.is_in(table()[texts.name], text_array(text for text in texts.counts if not is_missing(text)))
    chosen = table()[column].filter(said).cast(pa.string()).combine_chunks()
    owners, parts = choices_in(chosen)
    return len(set(owners[is_other(parts)].tolist())) >= _NEARLY_ALL * len(chosen) > 0


def _fitting(texts: Sequence[str], attribute: Attribute) -> int:
    return value_fit(profile_column("", pa.chunked_array([text_array(texts)])), [attribute])[0].sure
