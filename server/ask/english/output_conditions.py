"""The conditions that a question about an output sets on its rows."""

from itertools import pairwise

from harmolog.server.ask.english.conditions import Condition
from harmolog.server.ask.english.output_names import OutputNames
from harmolog.server.ask.english.select import COMPARING, identifier, one_of, sign
from harmolog.server.ask.english.terms import Term, Terms, Unread

_DENYING = "NOT|EXCEPT|LACK"
_OLDEST_IN_YEARS = 130
_AS_AGES = {"OLDER": "ABOVE", "YOUNGER": "BELOW"}


class OutputConditions:
    """Takes them from the terms as it is made."""

    def __init__(self, terms: Terms, names: OutputNames) -> None:
        self.terms, self.names = terms, names
        self.found: list[Condition] = []
        self.compared: list[str] = []
        """The attributes whose values are set side by side, as in "men and women"."""
        for take in (self._numbers, self._ages, self._cells, self._gaps, self._datasets):
            take()
        self.found.sort(key=lambda condition: terms.all.index(condition.terms[0]))
        self._join_alternatives()
        if any(self._denies_both(*pair) for pair in pairwise(self.found)):
            raise Unread
        topics = [condition.topic for condition in self.found if not condition.denied]
        if len(set(topics)) < len(topics):
            raise Unread

    def _between(self, first: Condition, second: Condition) -> list[Term]:
        start, end = max(map(self.terms.all.index, first.terms)), self.terms.all.index(second.terms[0])
        return self.terms.all[start + 1 : end]

    def _join_alternatives(self) -> None:
        """Only two, as in "white or over 60". A third, or a denial, leaves in doubt how far the "or" reaches."""
        parts = [condition for condition in self.found if condition.topic != "dataset"]
        if len(parts) != 2 or self.compared or self.terms.has(_DENYING):
            return
        first, second = parts
        between = self._between(first, second)
        if [term.tag for term in between] == ["OR"]:
            first.terms += self.terms.mark(*between, *second.terms)
            first.sql = f"({first.sql} OR {second.sql})"
            self.found.remove(second)

    def _denies_both(self, first: Condition, second: Condition) -> bool:
        """The "not" of "not white women" may reach either word, unlike the "non" of "non-white women"."""
        between = [term.text for term in self._between(first, second)]
        reaches = first.denied and first.terms[0].text != "non" and not second.denied and second.terms[0].joined
        return reaches and between in ([], ["and"]) and second.topic != "dataset"

    @property
    def where(self) -> list[str]:
        return [condition.sql for condition in self.found]

    def part(self) -> str | None:
        """The condition whose share is asked for. A third leaves in doubt where the whole ends."""
        parts = [condition for condition in self.found if condition.topic != "dataset"] or self.found
        if self.compared or len(parts) > 2 or (len(self.found) > 1 and self.terms.has("AND")):
            raise Unread
        if places := [found for found in self.found if found not in parts and found.is_predicate]:
            if places != self.found[-1:] or len(parts) > 1 or parts[0].is_predicate:
                raise Unread
            return places[0].sql
        if len(parts) == 2 and self._is_among(*parts):
            return parts[0].sql
        if len(parts) == 2 and not self._is_whole(*parts):
            raise Unread
        return parts[-1].sql if parts else None

    def _is_among(self, first: Condition, second: Condition) -> bool:
        """In "the share of G3 among women", the whole comes last."""
        between = self._between(first, second)
        if any(term.taken for term in between):
            return False
        link = [*between, second.terms[0]][0].fillers
        return "among" in link or link[:1] in (("in",), ("for",), ("within",), ("across",))

    def _is_whole(self, first: Condition, second: Condition) -> bool:
        """As in "of women" and "of female patients", and not "of patients are female with G3"."""
        preceded = any(term.tag in ("PATIENTS", "SAMPLES", "ROWS") for term in self.terms.before(first.terms[0]))
        return not preceded and not second.terms[0].joined

    def _add(self, sql: str, topic: str, found: list[Term]) -> None:
        """An empty cell is left out by "not white", and counted by "without G3"."""
        denials = [term.tag for term in found if term.tag in _DENYING.split("|")]
        if len(denials) > 1:
            raise Unread
        if denials:
            assumes = self.terms.assumes
            with_empty = assumes("with_empty") if denials == ["LACK"] else not assumes("without_empty")
            sql = f"({sql}) IS NOT TRUE" if with_empty else f"NOT ({sql})"
        self.found.append(Condition(sql, topic, self.terms.mark(*found), bool(denials)))

    def _numbers(self) -> None:
        for shape in ("BETWEEN|FROM number AND|TO number", "number YEARS? OR_MORE|OR_LESS", f"{COMPARING}? number"):
            for found in self.terms.take_all(f"{_DENYING}? field NOT? {shape} YEARS?"):
                field = next(term for term in found if term.tag == "field")
                self._compare(field.names[0].text, found, spelled_out="_" in field.text or field.text.count(" ") > 1)

    def _ages(self) -> None:
        """The words "older than 60" and "over 60 years" name no attribute."""
        for term in self.terms.left("OLDER|YOUNGER"):
            term.tag = _AS_AGES[term.tag]
            for found in self.terms.find(f"NOT? {term.tag} number YEARS?"):
                self._compare(self.names.age, found)
        shapes = (f"{COMPARING} number YEARS", "BETWEEN number AND number YEARS", "number YEARS OR_MORE|OR_LESS")
        for shape in shapes:
            for found in self.terms.take_all(f"NOT? {shape}"):
                self._compare(self.names.age, found)
        for found in self.terms.find("ABOVE|BELOW number"):
            if (
                found[0].text in ("over", "under")
                and self.terms.follows(found[0], "PATIENTS|PEOPLE|cell")
                and not self.terms.precedes(found[1], "PATIENTS|SAMPLES|ROWS|cell|field|SHARE")
            ):
                self._compare(self.names.age, found)
        for found in self.terms.find("number OR_MORE|OR_LESS"):
            if found[1].text.endswith(("older", "younger")):
                self._compare(self.names.age, found)

    def _compare(self, name: str | None, found: list[Term], *, spelled_out: bool = False) -> None:
        if name is None or not self.names.is_number(name):
            raise Unread
        typed = [term.text for term in found if term.tag == "number"]
        numbers = [self._in_unit(name, number, found, spelled_out) for number in typed]
        signs = [sign(term.tag) for term in found if term.tag in f"{COMPARING}|OR_MORE|OR_LESS".split("|")] or ["="]
        if len(numbers) == 2:
            self._add(f"{identifier(name)} BETWEEN {numbers[0]} AND {numbers[1]}", name, found)
        elif signs[0] == "=" and numbers[0] != typed[0]:
            # One is 60 for a year, and not for a day.
            self._add(f"floor({identifier(name)} / 365.25) = {typed[0]}", name, found)
        else:
            self._add(f"{identifier(name)} {signs[0]} {numbers[0]}", f"{name} {signs[0]}", found)

    def _in_unit(self, name: str, number: str, found: list[Term], spelled_out: bool) -> str:
        """People give ages in years, and GDC keeps them in days. Beside the full name, 60 could be either."""
        unit, in_years = self.names.attributes[name].unit or "", any(term.tag == "YEARS" for term in found)
        if name in self.names.ages and unit.startswith("day") and (in_years or float(number) < _OLDEST_IN_YEARS):
            if spelled_out and not in_years:
                raise Unread
            return f"floor({number} * 365.25)"
        converted = any(name.kind == "converted" for term in found for name in term.names)
        if converted or (in_years and not unit.startswith("year") and (unit or name not in self.names.ages)):
            raise Unread
        return number

    def _cells(self) -> None:
        self._merge_cells()
        for found in self.terms.take_all(f"{_DENYING}? field? {_DENYING}? EQUAL|TO? cell"):
            cell, fields = found[-1], [term for term in found if term.tag == "field"]
            following = [t for t in self.terms.after(cell)[:1] if t.tag == "field" and t.joined and not t.taken]
            named = [field.names[0].text for field in fields or following]
            fitting = {name.kind for name in cell.names if name.kind in named}
            if fitting and not fields:
                found += following
            elif fields and not fitting:
                # The attribute belongs to another part of the question, as in "the mean bmi of women".
                if fields[0] is not found[0]:
                    raise Unread
                found.pop(0).taken = False
            attribute = self._attribute_of(cell, fitting)
            self._add(one_of(identifier(attribute), cell.spellings(attribute)), attribute, found)

    def _attribute_of(self, cell: Term, fitting: set[str]) -> str:
        attribute, *others = fitting or {name.kind for name in cell.names}
        if others:
            raise Unread
        self.compared += [identifier(attribute)] * cell.conjoined
        return attribute

    def _merge_cells(self) -> None:
        """Values of one attribute make a list. Those of two, as in "white and female", stay two conditions."""
        while found := next(
            filter(_shared_attributes, self.terms.find("cell cell? cell? OR|AND|VERSUS field? cell")), None
        ):
            shared = _shared_attributes(found)
            found[0].names = tuple(
                name for term in found if term.tag == "cell" for name in term.names if name.kind in shared
            )
            found[0].conjoined |= any(term.tag in ("AND", "VERSUS") for term in found)
            self.terms.remove(*found[1:])

    def _gaps(self) -> None:
        shapes = {
            "NOT? MISSING VALUE? field": True,
            "field VALUE? NOT? MISSING": True,
            "LACK KNOWN? VALUE? field": True,
        }
        for shape, missing in (shapes | {"KNOWN field": False, "field KNOWN": False}).items():
            for found in self.terms.take_all(shape):
                name = next(term for term in found if term.tag == "field").names[0].text
                said, values = {term.text for term in found}, self.names.attributes[name].values
                # Zero is a number, and "Unknown" a value that fills a cell.
                if "zero" in said or ("known" in said and "unknown" in map(str.casefold, values)):
                    raise Unread
                empty = missing != any(term.tag == "NOT" for term in found)
                self.found.append(Condition(f"{identifier(name)} IS {'' if empty else 'NOT '}NULL", name, found))
        # "Patients who have a BMI", once no comparison or value has claimed the attribute.
        for field in self.terms.left("field"):
            had = {"have", "has", "with"} & set(field.fillers) and self.terms.follows(
                field, "PATIENTS|SAMPLES|ROWS|WHO"
            )
            if had and all(term.tag in ("dataset", "EACH", "BY") for term in self.terms.after(field)[:1]):
                name = field.names[0].text
                self._add(f"{identifier(name)} IS NOT NULL", name, [field])

    def _datasets(self) -> None:
        for found in self.terms.take_all("NOT|EXCEPT? FROM? dataset"):
            self._add(one_of("dataset", found[-1].spellings()), "dataset", found)


def _shared_attributes(found: list[Term]) -> set[str]:
    of_cells = [{name.kind for name in term.names} for term in found if term.tag == "cell"]
    return set.intersection(*of_cells, *({term.names[0].text} for term in found if term.tag == "field"))
