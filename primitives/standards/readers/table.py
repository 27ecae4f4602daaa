"""Any table as a standard: its own columns, with their categories."""

import math

import numpy as np

from harmolog.primitives.standards.source import Source
from harmolog.primitives.standards.standard import Attribute, AttributeType, Standard
from harmolog.primitives.standards.stated_units import with_stated_unit
from harmolog.primitives.tables.column_words import is_missing, names_category
from harmolog.primitives.tables.profile import ColumnProfile, profile_table
from harmolog.primitives.units.numbers import parse_number

_ROWS_TO_HIDE_ONE = 5


def read(source: Source) -> Standard | None:
    if source.table is None:
        return None
    return Standard(name="", version="", attributes=tuple(map(_attribute, profile_table(source.table))))


def _attribute(profile: ColumnProfile) -> Attribute:
    """Only a categorical column gives up its values. The range that a cohort happens to span is no bound."""
    kind = _type(profile)
    attribute = Attribute(
        name=profile.name,
        type=kind,
        description=profile.description,
        values=tuple(sorted(profile.counts)) if kind == "category" else (),
        identifier=profile.kind == "identifier" and profile.distinct == profile.rows - profile.empty,
    )
    attribute = with_stated_unit(attribute)
    if kind != "number":
        return attribute
    return attribute.model_copy(update={"usual": _usual(profile), "values": _stand_ins(profile)})


def _stand_ins(profile: ColumnProfile) -> tuple[str, ...]:
    """What the table itself writes in place of a number, which its own rows must be free to say."""
    common = {value for value, rows in profile.counts.items() if rows >= _ROWS_TO_HIDE_ONE and _is_remark(value)}
    words = (value for value in profile.counts if is_missing(value) or value in common)
    return tuple(sorted(word for word in words if parse_number(word) is None))


def _is_remark(value: str) -> bool:
    """`Staining not done` is one. `5 mm` and `1,5` are numbers, which may need converting."""
    return not any(map(str.isdigit, value))


def _usual(profile: ColumnProfile) -> tuple[float, float] | None:
    """The quartiles, rounded outwards so far that they tell nothing of any one patient."""
    numbers = {text: abs(float(number)) for text in profile.counts if (number := parse_number(text)) is not None}
    rows = [profile.counts[text] for text in numbers]
    if sum(rows) < _ROWS_TO_HIDE_ONE:
        return None
    quartiles = np.quantile(np.repeat(list(numbers.values()), rows), [0.25, 0.75], method="nearest")
    # The counts hold only the commonest values, and the median is of all.
    middle = [*map(float, quartiles), abs(profile.median or float(quartiles[0]))]
    low, high = min(middle), max(middle)
    if not 1e-100 < high < 1e100:
        return None
    return _rounded(low, up=False) if low > 1e-100 else 0.0, _rounded(high, up=True)


def _rounded(number: float, *, up: bool) -> float:
    """To half of the leading digit's place: 43 lies between 40 and 45, and 162 between 150 and 200."""
    step = 10.0 ** math.floor(math.log10(number)) / 2
    return float(f"{(math.floor(number / step) + up) * step:.2g}")


def _type(profile: ColumnProfile) -> AttributeType:
    # A small count looks like a code, and another cohort may well hold a count that this one lacks.
    if profile.kind == "number" and not (profile.categorical and names_category(profile.name)):
        return "text" if _holds_lists(profile) else "number"
    if profile.categorical:
        return "text" if _holds_nothing(profile) else "category"
    return "date" if profile.kind == "date" else "text"


def _holds_lists(profile: ColumnProfile) -> bool:
    """Whether a cell is often one number for each visit, as `330|701` is. No number attribute could hold that."""
    listing = sum(rows for value, rows in profile.counts.items() if "|" in value)
    return listing > sum(profile.counts.values()) / 4


def _holds_nothing(profile: ColumnProfile) -> bool:
    """A column of `NA` alone says nothing of what is permissible."""
    return all(map(is_missing, profile.counts))
