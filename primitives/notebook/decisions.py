"""Decisions as the rows of a DataFrame, which a person may edit and hand back."""

from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, fields, replace

import pandas as pd

from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.matching.results import Match
from harmolog.primitives.standards.standard import Standard
from harmolog.primitives.tables.frames import from_frame

ColumnMapping = pd.DataFrame | Mapping[str, str | None] | Iterable[tuple[str, str | None]]

_KINDS = ("column", "unit", "value")
_BDI_KIT_NAMES = {
    **dict.fromkeys(["source_attribute", "source_column"], "column"),
    **dict.fromkeys(["target_attribute", "target_column"], "attribute"),
}


@dataclass(frozen=True)
class Decision:
    """A column's answer is its `attribute`; a unit's or a value's is its `target`."""

    kind: str
    column: str
    attribute: str = ""
    value: str = ""
    target: str = ""
    status: str = ""
    suggestion: str = ""
    score: float | None = None
    reason: str = ""
    rows: int | None = None

    @property
    def is_open(self) -> bool:
        return self.status == "open" and not (self.attribute if self.kind == "column" else self.target)

    @property
    def is_untouched(self) -> bool:
        """Whether it is still as the matcher gave it."""
        return self.is_open or (self.status == "accepted" and self.target == self.suggestion)


def decision_of(kind: str, column: str, match: Match, attribute: str = "") -> Decision:
    best = match.candidates[0] if match.candidates and (match.status != "unmatched") else None
    return Decision(
        kind=kind,
        column=column,
        attribute=attribute or match.target or "",
        value=match.source if kind == "value" else "",
        target="" if kind == "column" else match.target or "",
        status=match.status,
        suggestion=match.target or (best.target if best else ""),
        score=best.score if best else None,
        reason=match.reason,
        rows=match.rows,
    )


def as_frame(decisions: Iterable[Decision], standard: Standard) -> pd.DataFrame:
    frame = pd.DataFrame(map(astuple, decisions), columns=[field.name for field in fields(Decision)])
    frame = frame.astype({"score": "float64", "rows": "Int64"})
    frame.attrs["standard"] = _title(standard)
    return frame


def read_decisions(mapping: ColumnMapping, standard: Standard) -> list[Decision]:
    """The mapping's decisions, with each attribute under the standard's own name for it."""
    if isinstance(mapping, pd.DataFrame):
        _check_standard(mapping, standard)
        decisions = _from_frame(mapping)
    else:
        decisions = _from_pairs(mapping.items() if isinstance(mapping, Mapping) else mapping)
    return [replace(d, attribute=standard.attribute(d.attribute).name) if d.attribute else d for d in decisions]


def _title(standard: Standard) -> str:
    return f"{standard.name} {standard.version}"


def _check_standard(frame: pd.DataFrame, standard: Standard) -> None:
    if (made_for := frame.attrs.get("standard", _title(standard))) != _title(standard):
        raise InputError(
            f"The mapping was made for the standard {made_for}, and the target is {_title(standard)}. "
            "Pass the same `target`, or clear the mapping's `attrs` to use it with this one."
        )


def _from_frame(frame: pd.DataFrame) -> list[Decision]:
    cells = from_frame(frame.rename(columns=_BDI_KIT_NAMES)).cells
    needed = ["column", "attribute", *(["value", "target"] if "kind" in cells.column_names else [])]
    if missing := [name for name in needed if name not in cells.column_names]:
        raise InputError(f"The mapping lacks {', '.join(missing)}. Start from what match_schema or match_values gave.")
    known = [field.name for field in fields(Decision) if field.type is str and field.name in cells.column_names]
    decisions = [Decision(**{"kind": "column"} | row) for row in cells.select(known).to_pylist()]
    if unknown := [decision.kind for decision in decisions if decision.kind not in _KINDS]:
        raise UnknownName("kind of decision", unknown[0], _KINDS, place="the mapping")
    return decisions


def _from_pairs(pairs: Iterable[tuple[str, str | None]]) -> list[Decision]:
    listed = list(pairs) if isinstance(pairs, Iterable) else [pairs]
    if isinstance(pairs, tuple) and len(listed) == 2 and all(isinstance(each, str) for each in listed):
        listed = [pairs]
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in listed):
        raise InputError("A mapping is a DataFrame from match_schema, a dict of column to attribute, or such pairs.")
    return [Decision("column", str(column), str(attribute or "")) for column, attribute in listed]
