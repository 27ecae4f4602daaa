"""Deciding the unit of a column of numbers, or the order of day and month in a column of dates."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction

import pyarrow as pa

from harmolog.primitives.matching.context import NO_CONTEXT, TableContext
from harmolog.primitives.matching.language.headers import wording
from harmolog.primitives.matching.numbers.quantities import Quantity, is_other_scale, quantity_of
from harmolog.primitives.matching.numbers.spread import Spread, numbers_in, spread_of
from harmolog.primitives.matching.numbers.stated_units import (
    UnitColumn,
    stated_units,
    unit_column,
)
from harmolog.primitives.matching.numbers.sums import sum_with
from harmolog.primitives.matching.results import Candidate, Match
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile, value_counts
from harmolog.primitives.units.dates import ORDERS, parse_date, possible_orders
from harmolog.primitives.units.units import (
    convert_unit,
    convertible,
    listed_unit,
    same_unit,
    units_like,
    with_molar_mass,
)

_WRITTEN_ORDER = {"day-first": r"\bdd?\W?mm?\W?yy|\bdmy\b", "month-first": r"\bmm?\W?dd?\W?yy|\bmdy\b"}
_NUMBERS_TO_SHOW_A_RANGE = 10
_FAR_ABOVE_TYPICAL = 1.5
"""The median of adults in pounds is over 150, and that of patients of weight-loss surgery in kilograms under it."""
_CLEAR_LEAD = 0.2


def infer_unit(
    column: ColumnProfile,
    counts: Mapping[str, int],
    attribute: Attribute,
    table: pa.Table | None = None,
    *,
    context: TableContext = NO_CONTEXT,
) -> Match | None:
    """The column's unit, accepted only where nothing leaves a doubt. None where there is nothing to convert.

    `table` is the column's own, in which another column may give the unit, or hold a part of the quantity.
    """
    if attribute.type == "date":
        return _date_order(column, counts)
    if attribute.type not in ("integer", "number") or not attribute.unit or not (spread := spread_of(counts)):
        return None
    own, quantity = listed_unit(attribute.unit) or attribute.unit, quantity_of(attribute)
    places = {
        "group header": context.groups.get(column.name, ""),
        "description": column.description,
        "header": column.name,
    }
    stated = stated_units(places, quantity, own)
    if foreign := next((unit for unit in stated if not convertible(unit, own) or is_other_scale(unit, own)), None):
        reason = f"the {stated[foreign]} says {foreign}, which cannot be converted to {own}"
        if not convertible(foreign, own) and convertible(with_molar_mass(foreign, "1"), own):
            reason += f" without the molar mass; give it in the answer, as in '{foreign} at 180.16 g/mol'"
        return _match(column, counts, None, reason, _unscored([own], "if the column is in this unit after all"))
    if table is not None and (parts := sum_with(column.name, table.column_names, lambda n: value_counts(table[n]))):
        alone = _unscored([*stated, own], "if this column alone is the quantity")
        return _match(column, counts, None, parts.reason, alone).model_copy(update={"sum": parts})
    like = with_molar_mass(own, quantity.molar_mass)
    if table is not None and (beside := unit_column(table, column.name, like)):
        if beside.in_doubt:
            return _match(column, counts, None, *_by_rows(column, beside, like, own))
        stated = {quantity.converting(beside.units[0], own): f"column {beside.name!r}"} | stated
    if stated:
        unit, reason = _by_statement(quantity, spread, stated)
    else:
        unit, reason = _by_numbers(column, attribute, quantity, spread, context)
    if unit == "feet" and quantity.name == "height" and _may_hold_inches(counts):
        return _match(column, counts, None, _feet_and_inches(column), _unscored([unit], "if they are decimal feet"))
    match = _match(column, counts, unit, reason, _candidates(quantity, spread, stated, own))
    # The likeliest unit is no suggestion while a stated or another usual one fits too.
    fitting = {each for each in quantity.units if quantity.known and quantity.fits(spread.median, each)}
    contested = (stated.keys() | fitting) - {match.suggestion} or (context.children and quantity.grows)
    return match.model_copy(update={"suggestion": None}) if contested else match


def _may_hold_inches(counts: Mapping[str, int]) -> bool:
    """Whether every fraction could count inches, as people write 5.4 for five feet four."""
    fractions = {text.strip().replace(",", ".").partition(".")[2] for text in numbers_in(counts)} - {"", "0", "00"}
    return bool(fractions) and all(each.isdigit() and len(each) < 3 and int(each) < 12 for each in fractions)


def _feet_and_inches(column: ColumnProfile) -> str:
    feet, inches = (f'split([{column.name}], ".", {part})' for part in (1, 2))
    return (
        "5.4 may be decimal feet, or 5 feet 4 inches. For the latter, leave this column out and get inches "
        f"with a transform: {feet} * 12 + if_error({inches}, 0)"
    )


def _by_rows(column: ColumnProfile, beside: UnitColumn, like: str, own: str) -> tuple[str, list[Candidate]]:
    """No one unit is known to hold for every row, so none scores and none can be taken unread."""
    given = ", ".join([*beside.units, *(["something that is no such unit"] if beside.unread else [])])
    reason = (
        f"column {beside.name!r} gives the unit, and holds {given}. If rows differ, leave this column out and "
        f"convert each row with a transform, such as {beside.conversion(column.name, like)}"
    )
    return reason, _unscored(
        [*(unit for unit in beside.units if convertible(unit, own)), own], "if it holds for every row"
    )


def _unscored(units: Sequence[str], reason: str) -> list[Candidate]:
    return [Candidate(target=unit, score=0, reason=reason) for unit in dict.fromkeys(units)]


def _possible(quantity: Quantity, spread: Spread, unit: str) -> bool:
    return quantity.is_possible(spread.median, unit) and quantity.is_possible(spread.high, unit)


def _ruled_out(quantity: Quantity, spread: Spread, unit: str) -> bool:
    """By three quarters of the rows, since a few slips say nothing of the unit."""
    bulk = (spread.lower_quartile, spread.median, spread.upper_quartile)
    return not any(quantity.is_possible(number, unit) for number in bulk)


def _far_from_usual(quantity: Quantity, spread: Spread, unit: str) -> bool:
    """For a cohort, while another unit makes it usual. A small body may be a child's, but children's blood is alike."""
    if not any(quantity.is_typical(spread.median, other) for other in quantity.units):
        return False
    if quantity.names:
        return not quantity.fits(spread.median, unit)
    return convert_unit(Fraction(spread.median), unit, quantity.units[0]) > _FAR_ABOVE_TYPICAL * quantity.typical[1]


def _by_statement(quantity: Quantity, spread: Spread, stated: Mapping[str, str]) -> tuple[str | None, str]:
    (unit, place), *others = stated.items()
    if others:
        return None, ", but ".join(f"the {where} says {each}" for each, where in stated.items())
    unlikely = _far_from_usual(quantity, spread, unit) or (unit == "percent" and spread.fractional)
    whole = all(number.is_integer() for number in (spread.lower_quartile, spread.median, spread.upper_quartile))
    unlikely = unlikely or (unit == quantity.units[0] and spread.high < quantity.whole_under and not whole)
    if unlikely or not _possible(quantity, spread, unit):
        return None, f"the {place} says {unit}, which a median of {spread.median:g} does not bear out"
    return unit, f"the {place} says {unit}"


def _by_numbers(
    column: ColumnProfile, attribute: Attribute, quantity: Quantity, spread: Spread, context: TableContext
) -> tuple[str | None, str]:
    """A unit that nobody stated is taken only where no other usual unit fits."""
    own, median = listed_unit(attribute.unit or "") or attribute.unit or "", f"{spread.median:g}"
    possible = [unit for unit in quantity.units if not _ruled_out(quantity, spread, unit)]
    if quantity.possible and len(possible) == 1 and _possible(quantity, spread, possible[0]):
        return possible[0], f"numbers of this size (median {median}) are possible only in {possible[0]}"
    unstated = f"neither header nor description gives the unit, and the attribute is in {own}"
    if context.children and quantity.grows:
        return None, f"{unstated}; the table is of children, so the usual sizes say nothing"
    if _are_adults(column, attribute, quantity, spread):
        return "years", f"ages of mostly {spread.low:g} to {spread.high:g} are believable only in years"
    if others := [unit for unit in possible if not same_unit(unit, own) and quantity.fits(spread.median, unit)]:
        return None, f"{unstated}; a median of {median} could be in {' or '.join(others)}"
    if context.may_be_children and (others := _usual_for_children(quantity, spread, own)):
        return None, f"{unstated}; no age or height shows adults, and children's could be in {' or '.join(others)}"
    # Children's weights in pounds are like adults' in kilograms, but for the smallest.
    usual = quantity.is_typical(spread.median, own) and (not quantity.known or quantity.fits(spread.low, own))
    if usual and _possible(quantity, spread, own):
        return own, f"a median of {median} is usual only in {own}, the attribute's own unit"
    if listed_unit(own) and units_like(own) == [own]:
        return own, f"{own} is the only usual unit of its kind"
    if quantity.name == "measure" and _is_within_the_standard(attribute, spread, own):
        return own, f"a median of {median} fits the target's own range only in {own}"
    return None, unstated


def _usual_for_children(quantity: Quantity, spread: Spread, own: str) -> list[str]:
    """The other units in which the numbers would be those of smaller bodies, as pounds are beside kilograms."""
    others = (unit for unit in quantity.units if quantity.grows and not same_unit(unit, own))
    return [unit for unit in others if _possible(quantity, spread, unit) and quantity.is_possible(spread.low, unit)]


def _is_within_the_standard(attribute: Attribute, spread: Spread, own: str) -> bool:
    """For a quantity that we do not know: whether the target's range holds the numbers, and in no other listed unit."""
    low, high = attribute.usual or (attribute.minimum, attribute.maximum)
    if low is None or high is None:
        return False
    inside = [unit for unit in units_like(own) if low <= convert_unit(Fraction(spread.median), unit, own) <= high]
    return bool(inside) and all(same_unit(unit, own) for unit in inside)


def _are_adults(column: ColumnProfile, attribute: Attribute, quantity: Quantity, spread: Spread) -> bool:
    """Children's ages in months or days would start near zero, or run past any age in years."""
    named = wording(attribute.bare_name).gist <= wording(column.name).gist
    if quantity.name != "age" or not named or spread.distinct < _NUMBERS_TO_SHOW_A_RANGE:
        return False
    adult = all(quantity.is_typical(age, "years") for age in (spread.low, spread.high))
    return adult and spread.median >= 2 * quantity.typical[0]


def _candidates(quantity: Quantity, spread: Spread, stated: Mapping[str, str], own: str) -> list[Candidate]:
    candidates = []
    for rank, unit in enumerate(dict.fromkeys([*quantity.units, own, *stated])):
        possible = _possible(quantity, spread, unit)
        usual = quantity.is_typical(spread.median, unit) or (unit == "fraction" and spread.fractional)
        # Few people record an age in days, whatever the standard does.
        native = unit == own and quantity.name != "age"
        score = 0.3 + 0.35 * usual + 0.25 * (unit in stated) + 0.04 * native - 0.01 * rank if possible else 0.05
        shown = quantity.units[0] if quantity.name == "age" else own
        reason = f"the median would be {float(convert_unit(Fraction(spread.median), unit, shown)):.4g} {shown}"
        reason += f"; the {stated[unit]} says {unit}" if unit in stated else ""
        candidates.append(Candidate(target=unit, score=round(score, 2), reason=reason))
    return sorted(candidates, key=lambda candidate: -candidate.score)


def _date_order(column: ColumnProfile, counts: Mapping[str, int]) -> Match | None:
    if not any(parse_date(text) == "ambiguous_date" for text in counts):
        return None
    possible = possible_orders(counts)
    said = f"{column.name} {column.description}".lower().replace("_", " ")
    stated = [order for order in ORDERS if re.search(_WRITTEN_ORDER[order], said)]
    candidates = [
        Candidate(target=order, score=0.5, reason="every date can be read so")
        if order in possible
        else Candidate(target=order, score=0.1, reason="some dates cannot be read so")
        for order in sorted(ORDERS, key=lambda order: order not in possible)
    ]
    if len(stated) == 1 and stated[0] in possible:
        return _match(column, counts, stated[0], f"the header or description says {stated[0]}", candidates)
    if len(possible) == 1 and not stated:
        return _match(column, counts, possible[0], f"some dates can only be {possible[0]}", candidates)
    doubt = "every date can be read in both orders" if len(possible) == 2 else "the signs of the order disagree"
    return _match(column, counts, None, doubt, candidates)


def _match(
    column: ColumnProfile, counts: Mapping[str, int], unit: str | None, reason: str, candidates: Sequence[Candidate]
) -> Match:
    chosen = [Candidate(target=unit, score=0.95, reason=reason)] if unit else []
    first, second = [*(candidate.score for candidate in candidates), 0, 0][:2]
    return Match(
        source=column.name,
        status="accepted" if unit else "open",
        target=unit,
        reason=reason,
        candidates=(*chosen, *(candidate for candidate in candidates if candidate.target != unit)),
        rows=sum(counts.values()),
        suggestion=candidates[0].target if not unit and first - second >= _CLEAR_LEAD else None,
    )
