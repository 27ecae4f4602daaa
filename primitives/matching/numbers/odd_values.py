"""The values of a column of numbers or dates that cannot simply be converted."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from statistics import median

from harmolog.primitives.engine.conversion import Converted, convert, describe_fault, rounded
from harmolog.primitives.matching.language.headers import wording
from harmolog.primitives.matching.language.meanings import is_damaged, is_missing_word
from harmolog.primitives.matching.language.words import fold
from harmolog.primitives.matching.numbers.quantities import Quantity, quantity_of
from harmolog.primitives.matching.numbers.spread import (
    decimal_commas,
    looks_like_sentinel,
    may_be_thousands,
    numbers_in,
    sentinels,
    spread_of,
)
from harmolog.primitives.matching.results import Candidate, Match
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.formulas import is_formula
from harmolog.primitives.units.dates import ORDERS, Date, parse_date
from harmolog.primitives.units.numbers import number_text, parse_number, to_decimal
from harmolog.primitives.units.units import convertible, listed_unit

_NUMBER = r"\d{1,30}(?:\.\d{1,30})?"
_CENSORED = re.compile(
    rf"(?:[<>]=?|=[<>]|over|under|above|below|(?:less|more|greater|older) than|at least) ?({_NUMBER})\D*"
    rf"|({_NUMBER}) ?(?:\+|(?:years )?(?:or|and) (?:older|over|above|more|less))\D*"
)
_WITH_UNIT = re.compile(rf"(-?{_NUMBER}) ?([^\d\s].{{0,20}})")
_FEET_AND_INCHES = re.compile(r"""(\d) ?(?:['’′]|ft\.?|feet) ?((?:\d|1[01])(?:\.\d)?) ?(?:["”″]|''|in\.?|inches)?""")
_COMMAS = re.compile(r"-?\d+(?:,\d+)+(?:\.\d+)?")
_SUM = re.compile(r"(\d{1,9}) ?\+ ?(\d{1,9})(?: ?= ?\d+)?")
_PLACEHOLDER_DATE = re.compile(r"1899-12-3[01]|1[89]00-01-01")
FAR_FUTURE = "2060"
_FAR_BELOW = 20
_AGES_TO_SHOW_A_SIGN = 10
_MISSING = "this stands for a missing value"


def odd_values(header: str, counts: Mapping[str, int], attribute: Attribute, unit: str | None) -> tuple[Match, ...]:
    if attribute.type == "date":
        found = (_odd_date(text, attribute, unit) for text in counts)
    else:
        numbers = numbers_in(counts)
        codes = sentinels(numbers, counts, percent=(unit or attribute.unit) == "percent")
        quantity = quantity_of(attribute)
        said = [word for word in wording(header).words if word in quantity.multiples]
        pointed = decimal_commas(counts)
        codes |= {pointed[text] for text in codes & pointed.keys()}
        other_code = _code_out_of_range(numbers, attribute)
        column = _Numbers(
            attribute, unit, quantity, codes, said, _are_unsigned_ages(counts, attribute, unit), other_code
        )
        grouped = bool(pointed) or _may_group_thousands(numbers)
        found = (column.judge_among_commas(text, pointed) if grouped else column.judge(text) for text in counts)
    return tuple(match.model_copy(update={"rows": counts[match.source]}) for match in found if match)


def refused_texts(counts: Mapping[str, int], attribute: Attribute) -> tuple[Match, ...]:
    """Text and identifiers are copied, unless the standard would refuse them or a spreadsheet would run them."""
    matches = []
    for text in counts:
        if fault := convert(text, attribute, None).fault:
            trimmed = {convert(text.strip(), attribute, None).text: "without the space around it"}
            matches.append(_open(text, f"this {describe_fault(fault, attribute)}", trimmed))
        elif attribute.type == "text" and is_formula(text):
            safe = {convert(f"'{text}", attribute, None).text: "behind an apostrophe, which keeps it text"}
            matches.append(_open(text, "a spreadsheet would run this as a formula", safe, {text: "as it is"}))
    return tuple(match.model_copy(update={"rows": counts[match.source]}) for match in matches)


def _may_group_thousands(numbers: Mapping[str, float]) -> bool:
    """As `1.200` does beside 365 and 820: each point has three digits after it, and would make the number tiny."""
    points, whole = ([text for text in numbers if ("." in text) == wanted] for wanted in (True, False))
    usual = median(numbers[text] for text in whole) if whole else 0
    return all(may_be_thousands(text) and _FAR_BELOW * abs(numbers[text]) < abs(usual) for text in points) and bool(
        points
    )


def _are_unsigned_ages(counts: Mapping[str, int], attribute: Attribute, unit: str | None) -> bool:
    """Whether the column holds adults' ages, all positive, for an attribute that counts back to birth."""
    quantity, measured_in = quantity_of(attribute), unit or attribute.unit
    if attribute.maximum != 0 or quantity.name != "age" or not measured_in or not (spread := spread_of(counts)):
        return False
    signed = any(number < 0 and not looks_like_sentinel(text) for text, number in numbers_in(counts).items())
    return not signed and spread.distinct >= _AGES_TO_SHOW_A_SIGN and quantity.is_typical(spread.median, measured_in)


def _code_out_of_range(numbers: Mapping[str, float], attribute: Attribute) -> str | None:
    """A number next to the range of an attribute that takes only two or three, and so takes codes."""
    low, high = attribute.minimum, attribute.maximum
    if attribute.type != "integer" or attribute.unit or low is None or high is None or high - low > 2:
        return None
    return next((text for text, number in numbers.items() if number in (low - 1, high + 1) and number >= 0), None)


def _odd_date(text: str, attribute: Attribute, order: str | None) -> Match | None:
    converted = convert(text, attribute, order)
    if converted.text and isinstance(day := parse_date(text, order), Date) and _PLACEHOLDER_DATE.fullmatch(day.iso):
        return _open(text, "software writes this date for an empty one", {}, {converted.text: "the date as it stands"})
    if converted.text and isinstance(day, Date) and day.iso >= FAR_FUTURE:
        return _open(text, "this lies decades ahead", {}, {converted.text: "the date as it stands"})
    if not converted.fault:
        return None
    readings = {convert(text, attribute, each).text: f"read {each}" for each in ORDERS}
    reason = _MISSING if is_missing_word(text) else f"this {describe_fault(converted.fault, attribute)}"
    return _open(text, reason, readings)


@dataclass(frozen=True)
class _Numbers:
    attribute: Attribute
    unit: str | None
    quantity: Quantity
    sentinels: set[str]
    multiples: list[str]
    """The header's words that say that it counts otherwise than the attribute, as `pack` does for cigarettes."""
    unsigned: bool
    other_code: str | None

    def judge(self, text: str) -> Match | None:
        if text in self.attribute.values:
            return None
        converted = convert(text, self.attribute, self.unit)
        if text in self.sentinels:
            readings = {self._output(text): "taken as a true number"}
            return _open(text, "this looks like a code for a missing value", {}, readings)
        if converted.number is None:
            return self._with_unit(text) or _open(text, _why_no_number(text), dict(self._readings(text)))
        if self.other_code and converted.text:
            reason = f"the column also has '{self.other_code}', so it may number its answers differently"
            return _open(text, reason, {}, {converted.text: "as it stands"})
        if self.multiples and converted.number > 0 and (rescaled := self._rescaled(text, self.multiples)):
            reason = f"the header says {' and '.join(map(repr, self.multiples))}, and {self.attribute.name} does not"
            return _open(text, reason, rescaled, {converted.text: "as it stands"})
        if converted.fault in ("not_whole", "too_precise") and not self._believable(converted.number):
            return _open(text, "this is hard to believe", {}, self._mended(converted, converted.number))
        if converted.fault is None:
            return None if self._believable(converted.number) else self._unbelievable(text, converted)
        if self.unsigned and self._believable(converted.number) and (back := self._backwards(converted.number)):
            return _accepted(text, back, f"the column holds ages, and {self.attribute.name} counts them backwards")
        if (cap := self._cap(converted)) and not looks_like_sentinel(text):
            return _accepted(
                text, cap, f"the standard reports a value beyond {cap} {self.attribute.unit or ''} as {cap}"
            )
        reason = f"this {describe_fault(converted.fault, self.attribute)}"
        mended = self._mended(converted, converted.number)
        return _open(text, reason, {}, mended) if looks_like_sentinel(text) else _open(text, reason, mended)

    def judge_among_commas(self, text: str, pointed: Mapping[str, str]) -> Match | None:
        if text in pointed:
            if found := self.judge(pointed[text]):
                return found.model_copy(update={"source": text})
            return _accepted(text, self._output(pointed[text]) or "", "the column is written with decimal commas")
        if "." in text and may_be_thousands(text):
            grouped = {self._output(text.replace(".", "")): "with a point between thousands"}
            others = "has decimal commas" if pointed else "has no other fractions"
            reason = f"the column {others}, so the point may mark thousands"
            return _open(text, reason, grouped | {self._output(text): "with a decimal point"})
        return self.judge(text)

    def _unbelievable(self, text: str, converted: Converted) -> Match:
        as_share = self._rescaled(text, ["percent"]) if "percent" in self.quantity.multiples else {}
        return _open(text, "this is hard to believe", as_share, {converted.text: "as it stands"})

    def _rescaled(self, text: str, words: list[str]) -> dict[str | None, str]:
        factor = math.prod(Fraction(self.quantity.multiples[word]) for word in words)
        number = to_decimal(Fraction(parse_number(text) or 0) * factor)
        how = f"times {factor}, for {' and '.join(map(repr, words))}"
        return {self._output(number_text(number)): how} if self._believable(number) else {}

    def _believable(self, number: Decimal) -> bool:
        return self.quantity.is_possible(float(number), self.attribute.unit)

    def _bound(self, converted: Converted) -> str | None:
        """The bound that the number passes, if the standard caps there. No age is capped at zero."""
        bound = {"above": self.attribute.maximum, "below": self.attribute.minimum}.get(converted.fault or "")
        return number_text(Decimal(repr(bound))) if bound and self.attribute.capped else None

    def _cap(self, converted: Converted) -> str | None:
        judged = converted.number is not None and self.quantity.possible and self._believable(converted.number)
        return self._bound(converted) if judged else None

    def _output(self, text: str, unit: str | None = None) -> str | None:
        converted = convert(text, self.attribute, unit or self.unit)
        return converted.text or self._cap(converted)

    def _mended(self, converted: Converted, number: Decimal) -> dict[str | None, str]:
        if converted.fault == "not_whole":
            whole = {str(int(number)): "without its fraction", str(round(number)): "rounded"}
            return {convert(text, self.attribute, None).text: how for text, how in whole.items()}
        if converted.fault == "too_precise":
            return {convert(number_text(rounded(number, self.attribute)), self.attribute, None).text: "rounded"}
        mended = {self._bound(converted): "the standard's cap"}
        if self.attribute.maximum == 0:
            mended[self._backwards(number)] = "counted backwards, as the attribute is"
        return mended

    def _backwards(self, number: Decimal) -> str | None:
        return self._output(number_text(-number), self.attribute.unit)

    def _with_unit(self, text: str) -> Match | None:
        found = _WITH_UNIT.fullmatch(_in_inches(text.strip()))
        # Other single letters are too often something else: `m` is months as well as metres.
        unit = listed_unit(found[2]) if found and (len(found[2]) > 1 or found[2] in "%y") else None
        if not (found and unit and self.attribute.unit and convertible(unit, self.attribute.unit)):
            return None
        converted = convert(found[1], self.attribute, unit)
        if converted.text and converted.number is not None and self._believable(converted.number):
            return _accepted(text, converted.text, f"the value gives its own unit, {unit}")
        return _open(text, f"in {unit}, this is out of range", {self._cap(converted): "the standard's cap"})

    def _readings(self, text: str) -> Iterator[tuple[str | None, str]]:
        plain = fold(text)
        if censored := _CENSORED.fullmatch(plain):
            limit = censored[1] or censored[2]
            capped = self._cap(convert(limit, self.attribute, self.unit))
            yield self._output(limit), "the standard's cap" if capped else "the limit itself"
        elif _COMMAS.fullmatch(plain):
            yield self._output(plain.replace(",", ".")), "with a decimal comma"
            if re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", plain):
                yield self._output(plain.replace(",", "")), "with a comma between thousands"
        elif added := _SUM.fullmatch(plain):
            yield self._output(str(int(added[1]) + int(added[2]))), "the sum"
        elif not is_damaged(text):
            for number in re.findall(rf"(?:^-)?{_NUMBER}", plain)[:4]:
                yield self._output(number), f"taking {number} alone"


def _in_inches(text: str) -> str:
    """`64 inches` for `5'4"`, and any other text as it is."""
    found = _FEET_AND_INCHES.fullmatch(text)
    return f"{12 * int(found[1]) + Decimal(found[2])} inches" if found else text


def _why_no_number(text: str) -> str:
    if is_missing_word(text):
        return _MISSING
    if is_damaged(text):
        return "a spreadsheet seems to have turned this into a date or an error"
    if _CENSORED.fullmatch(fold(text)):
        return "this is a limit, and the true number is not known"
    if _COMMAS.fullmatch(text.strip()):
        return "the comma may mark decimals, thousands or a list"
    return "this holds several numbers" if len(re.findall(_NUMBER, text)) > 1 else "this is not a plain number"


def _open(
    text: str, reason: str, readings: Mapping[str | None, str], distrusted: Mapping[str | None, str] | None = None
) -> Match:
    """A distrusted reading scores nothing, and only a sole trusted one is suggested."""
    usable = [(target, how) for target, how in readings.items() if target]
    candidates = (Candidate(target=t, score=round(0.6 - at / 10, 1), reason=how) for at, (t, how) in enumerate(usable))
    last = (Candidate(target=t, score=0, reason=how) for t, how in (distrusted or {}).items() if t)
    suggestion = usable[0][0] if len(usable) == 1 else None
    return Match(source=text, status="open", reason=reason, candidates=(*candidates, *last), suggestion=suggestion)


def _accepted(text: str, target: str, reason: str) -> Match:
    reason = " ".join(reason.split())
    candidate = Candidate(target=target, score=0.95, reason=reason)
    return Match(source=text, status="accepted", target=target, reason=reason, candidates=(candidate,))
