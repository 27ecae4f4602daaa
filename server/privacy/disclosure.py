"""Which of a column's values a model may see."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from harmolog.primitives.standards.standard import Standard
from harmolog.primitives.tables.column_kinds import holds_date_or_identifier, looks_personal, may_be_a_full_name
from harmolog.primitives.tables.column_words import is_missing
from harmolog.primitives.tables.profile import ColumnProfile

WITHHELD = "[withheld]"
_MARKS = "\"'`“”‘’.,;:!?()"


@dataclass(frozen=True)
class Disclosure:
    standard: Standard
    profile: ColumnProfile | None
    """None for a column of which no value may be seen."""

    @property
    def is_open(self) -> bool:
        return self.profile is not None

    @property
    def shows_all(self) -> bool:
        """If so, a text that could quote any of the values may be seen too."""
        profile = self.profile
        return profile is not None and profile.distinct <= len(profile.counts) and not self.strays(profile.counts)

    def shows(self, value: str) -> bool:
        return not self.strays([value])

    def strays(self, values: Iterable[str]) -> set[str]:
        """The values that the column does not vouch for. A permissible value is public, whatever its shape."""
        if self.profile is None:
            return set(values)
        counts = {value: self.profile.counts.get(value, 1) for value in values}
        personal = {value for value, count in counts.items() if looks_personal(self.profile.name, value, count)}
        names = {value for value, n in counts.items() if may_be_a_full_name(value, n) and not is_missing(value)}
        if not personal and not names:
            return set()
        public = "\n".join(["", *("\n".join(attribute.values) for attribute in self.standard.attributes), ""]).lower()
        personal |= {name for name in names if re.findall(r"\w+", name)[-1].lower() not in public}
        return {value for value in personal if f"\n{value.strip().lower()}\n" not in public}


def without_lookalikes(text: str, spared: Collection[str]) -> str:
    """For words about a file that has not been read yet, so that only their shape can tell."""
    return re.sub(
        r"\S+",
        lambda word: WITHHELD if holds_date_or_identifier(word[0]) and word[0].strip(_MARKS) not in spared else word[0],
        text,
    )
