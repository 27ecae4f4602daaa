"""What may leave of some datasets: their values, and the words of people and of software that may quote them."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Self

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.queries.datasets import Dataset
from harmolog.primitives.standards.standard import Attribute, Standard
from harmolog.primitives.tables.column_words import header_words, names_identifier, names_personal_text, word_list
from harmolog.primitives.tables.parts import parts_of
from harmolog.primitives.tables.parts import whole as whole_table
from harmolog.primitives.tables.profile import ColumnProfile, profile_table
from harmolog.primitives.tables.table import Table
from harmolog.server.privacy.disclosure import WITHHELD, Disclosure
from harmolog.server.privacy.lexicon import WORD, Lexicon, folded, lexicon_of
from harmolog.server.privacy.quotes import Quotable, Quote, whole
from harmolog.server.privacy.shapes import Span, lookalikes, looks_personal, names
from harmolog.server.sources.datasets import load_table

_MOST_ROWS = 2**19
_SHORTEST_QUOTE = 3
"""A shorter cell, such as an age, cannot be told from the words around it."""
_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")
_FIGURE = re.compile(r"(?<![\w.])\d[\d,]*(?:\.\d+)?")
_THRESHOLD = re.compile(r"[\d.]{1,5}")


@dataclass
class Source:
    """A dataset, with what a run knows of it."""

    table: Callable[[], Table]
    profiles: Mapping[str, ColumnProfile] = field(default_factory=dict)
    shaped: Callable[[], pa.Table] | None = None
    """The table with the columns that steps make."""
    fed: Mapping[str, Sequence[Attribute]] = field(default_factory=dict)
    keys: Collection[str] = ()
    """The columns that join tables. They identify, unless they are categories such as a visit's name."""
    said: Mapping[str, Mapping[str | None, bool]] = field(default_factory=dict)

    @cached_property
    def quotable(self) -> Quotable:
        return Quotable(self.table().cells)

    def profile(self, column: str) -> ColumnProfile | None:
        if column in self.profiles or column not in (table := self.table()).cells.column_names:
            return self.profiles.get(column)
        return profile_table(Table(table.cells.select([column]), table.reading, table.descriptions))[0]

    def identifies(self, profile: ColumnProfile) -> bool:
        personal = not profile.categorical and (names_personal_text(profile.name) or profile.name in self.keys)
        marked = not profile.categorical and profile.name in self.table().reading.identifiers
        return personal or marked or profile.kind == "date" or self._is_identifier(profile.name)

    def _is_identifier(self, column: str) -> bool:
        profile = self.profile(column)
        return bool(profile and profile.kind == "identifier") or any(a.identifier for a in self.fed.get(column, ()))

    def beside_patients(self, column: str) -> pa.Table:
        """Rows may be samples or visits. Any identifier may be the patient's, unless a header says which is.

        Of very many rows it is a sample, in which a value can only seem rarer than it is.
        """
        cells = self.table().cells
        cells = self.shaped() if self.shaped and column not in cells.column_names else cells
        known = (name for name in cells.column_names if name in self.profiles or names_identifier(name))
        ids = [name for name in known if self._is_identifier(name)]
        ids = [name for name in ids if word_list("patients").intersection(header_words(name))] or ids
        chance, share = np.random.default_rng(0), _MOST_ROWS / max(cells.num_rows, 1)
        parts = parts_of(cells, list(dict.fromkeys([column, *ids])))
        sample = whole_table(part.filter(chance.random(part.num_rows) < share) for part in parts)
        columns = [sample[name].cast(pa.string()) for name in (column, *ids)]
        return pa.table(columns, names=["cell", *map(str, range(len(ids)))])


@dataclass
class Discretion:
    sources: Mapping[str, Source] = field(default_factory=dict)
    """Those that are not erased."""
    standard: Standard | None = None
    _columns: dict[tuple[str | None, str | None], Disclosure] = field(default_factory=dict)
    _written: dict[tuple[str, bool], str] = field(default_factory=dict)

    @classmethod
    def of(cls, connection: Connection, datasets: Iterable[Dataset]) -> Self:
        """For datasets outside any run, by their ids."""
        return cls({d.id: Source(partial(load_table, connection, d)) for d in datasets if not d.erased})

    @cached_property
    def lexicon(self) -> Lexicon:
        return lexicon_of(self.standard)

    def column(self, dataset: str | None, column: str | None) -> Disclosure:
        if (dataset, column) not in self._columns:
            self._columns[dataset, column] = self._disclosure(self.sources.get(dataset or ""), column or "")
        return self._columns[dataset, column]

    def _disclosure(self, source: Source | None, column: str) -> Disclosure:
        if source is None or (profile := source.profile(column)) is None:
            return Disclosure(self.lexicon)
        cells, fed = partial(source.beside_patients, column), source.fed.get(column, ())
        return Disclosure(self.lexicon, profile, cells, fed, source.identifies(profile), source.said.get(column, {}))

    # Decisions

    def objection(self, decision: Decision, *, chosen: bool = False) -> str:
        """Why a decision on a value stays in its project. Empty if it may leave, and for one that has no value."""
        if decision.value is None:
            return ""
        own = self.column(decision.dataset, decision.column).objection(decision.value, chosen=chosen)
        return own or ("" if self.allows_target(decision, decision.target) else "its target looks like a patient's own")

    def allows_target(self, decision: Decision, target: str | None) -> bool:
        """A permissible value is the standard's own word. Any other target of a value is a patient's cell, mended."""
        column = self.column(decision.dataset, decision.column)
        attribute = self.standard.by_name.get(decision.attribute or "") if self.standard else None
        if not target or (attribute and target in attribute.values) or column.said.get(decision.value or ""):
            return True
        if attribute is None and folded(target) in self.lexicon.terms:
            return True
        mends = column.is_open or not any(map(str.isdigit, target))
        return (
            mends
            and not column.objection(decision.value or "")
            and not (column.is_great_age(target) or looks_personal("", target, self.lexicon))
        )

    # Words

    def reason(self, decision: Decision, text: str, *, by_person: bool = False) -> str:
        """A decision's reason or, `by_person`, someone's words on it."""
        hidden = decision.value if decision.attribute and self.objection(decision) else None
        if by_person or decision.by in ("user", "llm"):
            return self.of_a_person(whole(hidden).sub(WITHHELD, text) if hidden else text)
        # Software restates the value, also converted, where no search for its text would find it.
        return WITHHELD if hidden and text else self.of_software(text, self.column(decision.dataset, decision.column))

    def quotes(self, texts: Sequence[str], shortest: int = _SHORTEST_QUOTE) -> Iterator[tuple[Quote, Disclosure]]:
        """One word of a cell counts only where it is not public."""
        for name, source in self.sources.items() if any(texts) else ():
            for quote in source.quotable.quoted_in(texts, shortest):
                if quote.is_whole or not (self.lexicon.is_ordinary(quote.words) or quote.words in self._header_words):
                    yield quote, self.column(name, quote.column)

    @cached_property
    def _header_words(self) -> set[str]:
        """They leave in any case."""
        tables = [source.table() for source in self.sources.values()]
        made = (name for source in self.sources.values() for name in source.profiles)
        texts = (text for t in tables for text in (*t.cells.column_names, *t.descriptions.values(), *t.groups.values()))
        return {
            word for text in (*self.sources, *made, *texts) for word in (*folded(text).split(), *header_words(text))
        }

    def _is_of_headers(self, text: str) -> bool:
        return self._header_words.issuperset(folded(text).split())

    def for_a_model(self, text: str) -> str:
        """A person's request, without the cells that a model may not see."""
        hidden = [quote for quote, column in self.quotes([text]) if not column.shows(quote.cell)]
        return _masked(text, _places(text, hidden))

    def of_a_person(self, text: str, *, short_numbers: bool = True) -> str:
        """A reason, a condition or an expression, without the cells that must stay, or anything of their shapes."""
        if (text, short_numbers) not in self._written:
            quotes = self.quotes([text], shortest=1 if short_numbers else _SHORTEST_QUOTE)
            hidden = _places(text, (quote for quote, column in quotes if _gives_away(quote, column)))
            shaped = [*lookalikes(text), *names(text, self.lexicon)]
            hidden += [span for span in shaped if not self._is_of_headers(text[slice(*span)])]
            self._written[text, short_numbers] = _masked(text, hidden)
        return self._written[text, short_numbers]

    def expression(self, text: str, reads: Iterable[tuple[str | None, str | None]]) -> str:
        return self.of_a_person(text, short_numbers=any(self.column(*place).identifying for place in reads))

    def condition(self, text: str, reads: Iterable[tuple[str | None, str | None]]) -> str:
        """What is compared with identifiers, dates or free text is of their kind, even if no row has it."""
        columns = [self.column(*place) for place in reads]
        plain = [c for c in columns if c.profile and not c.identifying and (c.is_open or c.profile.kind == "number")]
        return self.of_a_person(text, short_numbers=False) if columns and len(plain) == len(columns) else WITHHELD

    def of_software(self, text: str, column: Disclosure | None = None) -> str:
        """Software puts what it quotes between marks. Its figures on a column of numbers may be one patient's."""
        column = column or Disclosure(self.lexicon)
        spans = [found.span() for found in _QUOTED.finditer(text) if not self._is_public(found[0][1:-1], column)]
        if column.identifying or (column.profile and column.profile.kind == "number" and not column.shows_all):
            spans += [found.span() for found in _FIGURE.finditer(text)]
        return _masked(text, spans)

    def _is_public(self, quoted: str, column: Disclosure) -> bool:
        if self.standard and quoted in self.standard.by_name:
            return True
        if quoted in column.said or not self._is_of_headers(quoted):
            return not column.objection(quoted) or (column.identifying and self.lexicon.is_ordinary(quoted))
        return True


def without_lookalikes(text: str, spared: Collection[str]) -> str:
    """For words about a file that has not been read yet, so that only their shape can tell."""
    return _masked(text, [span for span in lookalikes(text) if not any(text[slice(*span)] in name for name in spared)])


def _gives_away(quote: Quote, column: Disclosure) -> bool:
    """A short number may as well be a count or a threshold, and a short word is no quotation."""
    if _THRESHOLD.fullmatch(quote.words):
        return column.identifying or column.is_great_age(quote.words)
    public = all(map(column.lexicon.is_ordinary, WORD.findall(quote.words))) and len(quote.words.split()) == 1
    return (
        not public
        and (len(quote.words) >= _SHORTEST_QUOTE or column.identifying)
        and bool(column.objection(quote.cell))
    )


def _places(text: str, quotes: Iterable[Quote]) -> list[Span]:
    return [found.span() for words in {quote.words for quote in quotes} for found in whole(words).finditer(text)]


def _masked(text: str, spans: Iterable[Span]) -> str:
    kept, done = [], 0
    for start, end in sorted(spans):
        kept += [text[done:start], WITHHELD] if start >= done else []
        done = max(done, end)
    return "".join([*kept, text[done:]])
