"""What one step makes of the distinct values of its column."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.engine.combine.combinations import Mask, as_mask, filled
from harmolog.primitives.engine.conversion import convert, describe_fault
from harmolog.primitives.engine.spec.steps import MapColumn
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.buffers import text_array, text_scalar, to_numpy
from harmolog.primitives.tables.headers import plain_name
from harmolog.primitives.units.units import same_unit

_FEW_VALUES = 200
_REMEMBERED_VALUES = 50_000
_AS_WRITTEN = {"integer": r"^(0|-?[1-9][0-9]{0,14})$", "number": r"^-?[0-9]{1,30}(\.[0-9]{1,30})?$"}


class State(IntEnum):
    """From FILLED on, a cell is settled, and a later column of a coalesce is not tried."""

    EMPTY = 0
    LEFT_OUT = 1
    FILLED = 2
    OPEN = 3


@dataclass(frozen=True, slots=True)
class Outcome:
    state: State
    text: str = ""
    listed: bool = False
    """Whether the step names this value, as opposed to converting or copying it."""
    fault: str | None = None


class Mapper:
    def __init__(self, step: MapColumn, attribute: Attribute) -> None:
        self.step, self.attribute = step, attribute
        self.listed = (
            {
                value: Outcome(State.FILLED if text else State.LEFT_OUT, text, True)
                for value, text in step.values.items()
            }
            | dict.fromkeys(step.left_out, Outcome(State.LEFT_OUT, listed=True))
            | dict.fromkeys(step.open, Outcome(State.OPEN, listed=True))
        )
        self.listed.pop("", None)
        self._known = self.listed | {"": Outcome(State.EMPTY)}

    def outcome(self, value: str) -> Outcome:
        outcome = self._known.get(value)
        if outcome is None:
            outcome = self._convert(value)
            if len(self._known) < _REMEMBERED_VALUES:
                self._known[value] = outcome
        return outcome

    def copied(self, values: pa.Array) -> Mask:
        """Those of many distinct values that are seen at a glance to go to the output as they are."""
        if len(values) <= _FEW_VALUES or not self._copies():
            return np.zeros(len(values), np.bool_)
        plain = filled(values) if self.attribute.type == "text" else self._plain_numbers(values)
        return plain & ~as_mask(pc.is_in(values, text_array(self.listed)))

    def _copies(self) -> bool:
        unit, wanted = self.step.unit, self.attribute.unit
        converts = bool(unit and wanted and not same_unit(unit, wanted))
        return self.attribute.type in ("text", *_AS_WRITTEN) and not self.step.unit_open and not converts

    def _plain_numbers(self, values: pa.Array) -> Mask:
        plain = pc.match_substring_regex(values, _AS_WRITTEN[self.attribute.type])
        numbers = to_numpy(pc.if_else(plain, values, text_scalar("nan")).cast(pa.float64()))
        low, high = self.attribute.minimum, self.attribute.maximum
        # Strictly inside, so that a number which only rounds to a bound is left to exact arithmetic.
        inside: Mask = (numbers > (-np.inf if low is None else low)) & (numbers < (np.inf if high is None else high))
        return inside

    def _likeness(self, value: str) -> str:
        alike = self._spellings.get(plain_name(value))
        return f", though it differs from {alike[:200]!r} only in letter case, spacing or form" if alike else ""

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {plain_name(value): value for value in self.listed}

    def _convert(self, value: str) -> Outcome:
        if self.step.unit_open:
            return Outcome(State.OPEN)
        if self.attribute.type == "category":
            return Outcome(State.OPEN, fault=f"{value[:200]!r} is a new value{self._likeness(value)}")
        converted = convert(value, self.attribute, self.step.unit)
        if converted.fault:
            return Outcome(State.OPEN, fault=f"{value[:200]!r} {describe_fault(converted.fault, self.attribute)}")
        return Outcome(State.FILLED, converted.text or "")
