"""What a column's cells say about its attribute."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from harmolog.primitives.matching.columns.pair import Evidence
from harmolog.primitives.matching.language.meanings import depends_on_column
from harmolog.primitives.matching.language.unit_words import named_units
from harmolog.primitives.matching.signals import Floats
from harmolog.primitives.matching.values.fit import Fit, value_fit
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile

_LONG_LIST = 100
_LIKELY_BY_WORDS = 0.45
_UNSEEN = Fit()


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
        self._units = [attribute.unit for attribute in attributes]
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
            "best_fit": np.full(len(fit), fit.max()),
            "some_fit": np.sqrt(fit),
            "alien": self._category * (fit == 0) * np.sqrt(fit.max()),
            "untyped": self._text & ~self._identifier & (column.kind != "text"),
            "unit": self._in_its_unit(column),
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

    def _in_its_unit(self, column: ColumnProfile) -> Floats:
        """1 where the header names the attribute's unit, and half that where it names one that converts to it."""
        named = {unit: named_units(column.name, unit) for unit in set(self._units) if unit}
        return np.array([(1 + (unit in named[unit])) / 2 if unit and named[unit] else 0 for unit in self._units])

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
