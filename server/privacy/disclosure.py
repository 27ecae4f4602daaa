"""What may leave of one column. A value stays unless something here allows it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.column_kinds import NUMBER, SENTINEL
from harmolog.primitives.tables.column_words import header_words, is_missing, names_personal_text, word_list
from harmolog.primitives.tables.profile import ColumnProfile
from harmolog.server.privacy.lexicon import WORD, Lexicon, folded
from harmolog.server.privacy.shapes import has_form_of_name, looks_personal, may_be_name

WITHHELD = "[withheld]"
COMMON = 5
"""How many patients must share a value, or lie at or beyond a statistic."""

_MOST_NAMESAKES = 0.1
"""The greatest share of a cohort that has one name."""
_OLDEST = 89
_AGE_CAPS = (90, 1080, 32_872)
"""In years, months and days."""
_CODE = re.compile(r"1?\d(\.0)?")
_NUMBER = re.compile(r"\d+")


@dataclass(frozen=True)
class Disclosure:
    lexicon: Lexicon
    profile: ColumnProfile | None = None
    """None for a column that is erased or unknown, of which only public words leave."""
    cells: Callable[[], pa.Table] = lambda: pa.table({"cell": pa.array([], pa.string())})
    """The column as `cell`, beside any columns that tell its patients apart."""
    attributes: Sequence[Attribute] = ()
    """Those that it feeds."""
    identifying: bool = False
    said: Mapping[str | None, bool] = field(default_factory=dict)
    """Whether a person let a value leave; under None, whether they called the column categorical."""
    vouched: bool = False
    """Whether its use says that it holds no names."""

    @property
    def is_open(self) -> bool:
        """Whether a model is told of its values at all."""
        return self.profile is not None and self.said.get(None, self.profile.categorical and not self.identifying)

    @cached_property
    def shows_all(self) -> bool:
        """If so, a text that could quote any of the values may be seen too."""
        return self.profile is not None and self.profile.is_complete and all(map(self.shows, self.profile.counts))

    def shows(self, value: str) -> bool:
        """Whether a model may see the value."""
        return self.said.get(value, self.is_open and not self.objection(value))

    def objection(self, value: str, *, chosen: bool = False) -> str:
        """Why the value stays in its project. Empty if it may leave.

        A value that a person has `chosen` to send somewhere need not be known or common.
        """
        if value in self.said or self.said.get(None) is False:
            return "" if self.said.get(value) else "a person held it back"
        if is_missing(value):
            return ""
        if self.identifying and not self.said.get(None):
            return "its column holds identifiers, dates or personal text"
        if self.is_great_age(value):
            return "it may be an age over 89"
        if has_form_of_name(value) and self._may_hold_names:
            return "most values of its column may be names, and nothing says what else they are"
        if self._is_term(value):
            return ""
        if looks_personal(self.profile.name if self.profile else "", value, self.lexicon):
            return "it looks like a name, a date, an identifier, an address or a note"
        is_name = not chosen and may_be_name(value, self.lexicon)
        if chosen or (self._has_known_words(value) and not is_name):
            return ""
        if (patients := self._patients.get(value, 0)) < COMMON:
            return f"no vocabulary knows it, and fewer than {COMMON} patients share it"
        return "it may be a name that some patients share" * (is_name and patients <= _MOST_NAMESAKES * self._cohort)

    def suits_header(self, value: str) -> bool:
        """A person who spreads a column over headers vouches for it as a whole, and has not seen each stray value."""
        if not self.identifying and self._patients.get(value, 0) > self._cohort / 2:
            return True
        stray = self._patients.get(value, 0) < COMMON <= max(self._patients.values(), default=0)
        return not self.objection(value, chosen=not (stray and value.istitle()))

    @cached_property
    def _may_hold_names(self) -> bool:
        """A surgeon's name is common among patients, and may stand under any header."""
        if not self.profile or self.vouched or self.said.get(None) or any(each.values for each in self.attributes):
            return False
        if (word_list("category") | word_list("named_things")).intersection(header_words(self.profile.name)):
            return False
        if (described := self.profile.description) and not (
            names_personal_text(described) or word_list("roles").intersection(header_words(described))
        ):
            return False
        values = [value for value in self.profile.counts if not is_missing(value)]
        return 2 * sum(has_form_of_name(value) and may_be_name(value, self.lexicon) for value in values) >= len(values)

    @cached_property
    def holds_ages(self) -> bool:
        said = [self.profile.name, self.profile.description] if self.profile else []
        words = {word for text in (*said, *(a.name for a in self.attributes)) for word in header_words(text)}
        return bool(words & word_list("age")) or any(attribute.capped for attribute in self.attributes)

    def is_great_age(self, text: str) -> bool:
        numbers = _NUMBER.findall(text) if self.holds_ages else ()
        return any(float(n) > _OLDEST and not (len(n) > 2 and SENTINEL.fullmatch(n)) for n in numbers)

    def _is_term(self, value: str) -> bool:
        """A number is some attribute's term by chance, so it counts only for the column's own."""
        if any(map(str.isalpha, value)):
            return folded(value) in self.lexicon.terms
        if any(value.strip() in attribute.values for attribute in self.attributes):
            return True
        coded = any(attribute.type == "category" for attribute in self.attributes) and _CODE.fullmatch(value.strip())
        return bool(coded or (len(value.strip()) > 2 and SENTINEL.fullmatch(value.strip())))

    def _has_known_words(self, value: str) -> bool:
        """A small number may stand among them, unless it is a measurement of the patient."""
        numbers, words = _NUMBER.findall(value), [word for word in WORD.findall(value) if not word.isdigit()]
        if numbers and (not words or self.profile is None or self.profile.kind == "number"):
            return False
        return all(float(n) <= _OLDEST or n == "100" for n in numbers) and all(map(self.lexicon.knows, words))

    @cached_property
    def _patients(self) -> dict[str, int]:
        """For each shared value, its patients. Where several columns could tell them apart, the fewest."""
        cells = self.cells()
        counts = [(name, "count_distinct") for name in cells.column_names[1:]] or [("cell", "count")]
        grouped = cells.group_by("cell").aggregate(counts)
        fewest = pc.min_element_wise(*grouped.drop_columns("cell").columns)
        common = pc.greater(fewest, 1)
        return dict(zip(grouped["cell"].filter(common).to_pylist(), fewest.filter(common).to_pylist(), strict=True))

    @cached_property
    def _cohort(self) -> int:
        cells = self.cells()
        return int(min((len(pc.unique(ids)) for ids in cells.columns[1:]), default=cells.num_rows))

    def statistics(self) -> dict[str, float] | None:
        """A low, the middle and a high number, over patients and to two digits. The few at either end do not count."""
        if not self.profile or self.profile.kind != "number" or self.identifying or self.said.get(None) is False:
            return None
        cells = self.cells()
        texts = pc.utf8_trim_whitespace(cells["cell"])
        numeric = pc.match_substring_regex(texts, NUMBER)
        cells = cells.filter(numeric).set_column(0, "cell", texts.filter(numeric).cast(pa.float64()))
        each = [cells.group_by(name).aggregate([("cell", "mean")])["cell_mean"] for name in cells.column_names[1:]]
        numbers = np.sort(min(each, key=len, default=cells["cell"]).to_numpy())
        if len(numbers) < 2 * COMMON:
            return None
        found = {"minimum": numbers[COMMON - 1], "median": np.median(numbers), "maximum": numbers[-COMMON]}
        caps = (cap for cap in _AGE_CAPS if self.holds_ages and abs(found["median"]) < 1.5 * cap)
        cap = next(caps, np.inf)
        return {name: float(f"{np.clip(number, -cap, cap):.2g}") for name, number in found.items()}
