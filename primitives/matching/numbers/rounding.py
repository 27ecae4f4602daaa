"""One question on rounding, in place of one on each number that has more decimals than its attribute takes."""

from collections.abc import Collection

from harmolog.primitives.engine.conversion import convert, describe_fault
from harmolog.primitives.matching.results import Candidate, Match, Matches
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.units.units import is_time
from harmolog.primitives.wording import counted

WAYS = {
    "down": "Drop the fraction, as completed days or years do.",
    "nearest": "Take the nearest, and round halves up.",
}

_FRACTIONS_TO_SHOW_A_MEASURE = 3
"""With no unit, fewer are more likely mistakes, as half a lymph node is."""


def fractional(text: str, attribute: Attribute, unit: str | None) -> str | None:
    """What is wrong with the number, if it is only its decimals."""
    fault = convert(text, attribute, unit).fault
    return describe_fault(fault, attribute) if fault in ("not_whole", "too_precise") else None


def gather_fractions(
    column: str, found: Matches, attribute: Attribute, unit: str | None, decided: Collection[str], *, settled: bool
) -> tuple[Matches, Match | None]:
    """The other matches, and the question. `decided` values keep theirs; `settled` says that the way is known."""
    numbers = (m for m in found.matches if attribute.type in ("integer", "number") and m.source not in decided)
    rows = {m.source: m.rows for m in numbers if m.reason == f"this {fractional(m.source, attribute, unit)}"}
    measured = settled or attribute.unit or attribute.decimals or len(rows) >= _FRACTIONS_TO_SHOW_A_MEASURE
    if not rows or not measured:
        return found, None
    ways = sorted(WAYS, reverse=not (attribute.unit and is_time(attribute.unit)))
    taken = counted(attribute.decimals, "decimal") if attribute.decimals else "whole numbers"
    total = sum(rows.values())
    question = Match(
        source=column,
        status="open",
        reason=f"{attribute.name} takes {taken}, and the column has more decimals in {counted(total, 'row')}",
        candidates=tuple(Candidate(target=w, score=s, reason=WAYS[w]) for w, s in zip(ways, (0.6, 0.4), strict=True)),
        rows=total,
        suggestion=ways[0],
    )
    return found.model_copy(update={"matches": tuple(m for m in found.matches if m.source not in rows)}), question
