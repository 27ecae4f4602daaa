"""The conditions that a question about the record sets: on names, people, times and states."""

import re
from dataclasses import dataclass

from harmolog.server.ask.english.select import COMPARING, literal, one_of, sign
from harmolog.server.ask.english.subjects import Predicate, Subject
from harmolog.server.ask.english.terms import Term, Terms, Unread

_PLACES = {"dataset": "DATASET", "run": "RUN", "standard": "STANDARD", "project": "PROJECT", "decision": "DECISION"}
_BOUNDS = {"BEFORE": ("<", 0), "AFTER": (">=", 1), "SINCE": (">=", 0), "UNTIL": ("<", 1)}
_NAMES_AND_LINKS = (
    "column",
    "value",
    "dataset",
    "run",
    "time",
    "TO",
    "FROM",
    "NOT",
    "EXCEPT",
    "BEFORE",
    "AFTER",
    "SINCE",
)


@dataclass
class Condition:
    sql: str
    topic: str
    """Two on one topic would contradict each other, or were meant as "or"."""
    terms: list[Term]
    denied: bool = False

    @property
    def is_predicate(self) -> bool:
        """Whether a verb leads up to it, as in "are in leeds"."""
        return bool({"is", "are", "was", "were", "come", "came"} & set(self.terms[0].fillers))

    def __str__(self) -> str:
        return f"({self.sql}) IS NOT TRUE" if self.denied else self.sql


class Conditions:
    """Takes them from the terms as it is made."""

    def __init__(self, terms: Terms, subject: Subject) -> None:
        self.terms, self.subject = terms, subject
        self.found: list[Condition] = []
        self.verbs = [term for term in terms.left() if term.tag in subject.predicates]
        self.attributed: list[Term] = []
        """The verbs whose doer is named."""
        for take in (self._times, self._people, self._methods, self._places, self._columns, self._values):
            take()
        self._versions()
        self._sizes()
        self._states()

    def about(self, *topics: str) -> list[Condition]:
        return [condition for condition in self.found if condition.topic in topics]

    def deed(self, verb: Term | None) -> Predicate:
        return self.subject.predicates[verb.tag] if verb else self.subject.own_deed

    def deeds(self, terms: list[Term]) -> list[Term]:
        return [term for term in terms if term in self.verbs and self.deed(term).is_deed]

    def _add(self, sql: str, topic: str, terms: list[Term]) -> None:
        self.found.append(Condition(sql, topic, self.terms.mark(*terms)))

    def _field(self, noun: str) -> str:
        return required(self.subject.fields.get(noun))

    def _times(self) -> None:
        for found in self.terms.take_all("BETWEEN|FROM time AND|TO|UNTIL time"):
            self._during(found, found[1], found[3])
        for found in self.terms.take_all(f"{'|'.join(_BOUNDS)} time"):
            comparison, end = _BOUNDS[found[0].tag]
            moment = literal(found[1].names[end].text)
            self._add(f"{self._time_of(found[0])} {comparison} {moment}", f"time {comparison}", found)
        for found in self.terms.take_all("BEFORE|AFTER dataset") if self.subject.name == "datasets" else ():
            self._beside_dataset(found)
        # "From March" may run on to now, and "from last week" does not.
        for found in self.terms.find("FROM|ABOVE time"):
            if found[0].text in ("from", "over") and re.match("today|yesterday|this|last|past|the", found[1].text):
                self._during(found, found[1], found[1])
        for time in self.terms.left("time"):
            if self.terms.follows(time, "BY|FROM|TO") or time.names[0].text == time.names[1].text:
                raise Unread
            self._during([time], time, time)

    def _beside_dataset(self, found: list[Term]) -> None:
        column, (name, *others) = self._time_of(found[0]), found[1].spellings()
        if others:
            raise Unread
        end, comparison = "min" if self.terms.assumes("first_version") else "max", _BOUNDS[found[0].tag][0]
        moment = f"(SELECT {end}({column}) FROM datasets WHERE dataset = {literal(name)})"
        self._add(f"{column} {comparison} {moment} AND dataset <> {literal(name)}", f"time {comparison}", found)

    def _during(self, found: list[Term], first: Term, last: Term) -> None:
        column, start, end = self._time_of(found[0]), literal(first.names[0].text), literal(last.names[1].text)
        self._add(f"{column} >= {start} AND {column} < {end}", "time", found)

    def _time_of(self, term: Term) -> str:
        nearest = self.deeds(self.terms.before(term) + self.terms.after(term))
        when = required(self.deed(next(iter(nearest), None)).when)
        # In "which decisions of March were retracted", March may be when they were made.
        nouns = "|".join(self.subject.nouns)
        is_of_the_noun = self.terms.follows(term, nouns) or self.terms.precedes(term, nouns)
        if is_of_the_noun and when != self.subject.when and not self.deeds(self.terms.before(term)):
            raise Unread
        return when

    def _people(self) -> None:
        for found in list(self.terms.find("person|software")):
            person = found[0]
            if person.tag == "software" and "PRIMITIVE" in self.subject.fields:
                names = person.spellings()
                self._add(f"({one_of('call_name', names)} OR {one_of('agent', names)})", "software", found)
                continue
            # Software decides and answers. It adds no dataset, and starts no run.
            if person.tag == "software" and not self.subject.has_kinds:
                raise Unread
            verb = self._verb_of(person)
            self.attributed += [verb] if verb else []
            who = required(self.deed(verb).who)
            self._add(one_of(who, person.spellings()), who, self._with_links(person))

    def _with_links(self, person: Term) -> list[Term]:
        by = [term for term in self.terms.before(person)[:1] if term.tag in ("BY", "FROM")]
        return [*by, person, *(term for term in self.terms.after(person)[:1] if term.tag == "OWN")]

    def _verb_of(self, person: Term) -> Term | None:
        """Bob is the verb's doer in "retracted by bob" and "bob retracted", and the maker in "bob's decisions"."""
        if self.terms.precedes(person, "OWN") or self.terms.follows(person, "FROM"):
            return None
        before = [term for term in self.terms.before(person) if term.tag not in _NAMES_AND_LINKS]
        after = [term for term in self.terms.after(person) if term.tag not in ("NOT", "EVER", "LATEST", "EARLIEST")]
        if before and before[0].tag == "BY":
            # "Retractions" is a verb and a noun in one word.
            governing = [term for term in before[1:3] if term.text == before[1].text]
            return next(iter(self.deeds(governing)), None)
        if verbs := self.deeds(after[:1]):
            return verbs[0]
        # With no word to tie a person to it, a verb of another doer leaves the person's part in doubt.
        if any(self.deed(verb).who != self.subject.who for verb in self.deeds(self.verbs)):
            raise Unread
        return None

    def _methods(self) -> None:
        methods = "|".join(self.subject.methods) or "none"
        for found in self.terms.take_all(f"BY|FROM|USED|ORIGIN? {methods} OR|VERSUS? BY|FROM? {methods}?"):
            named = [self.subject.methods[term.tag] for term in found if term.tag in self.subject.methods]
            either = any(term.tag in ("OR", "VERSUS") for term in found)
            if (either and len(named) < 2) or found[-1].tag in ("BY", "FROM") or self._is_of_another_deed(found[0]):
                raise Unread
            self._add(f"({' OR '.join(named)})" if either else " AND ".join(named), "method", found)

    def _is_of_another_deed(self, term: Term) -> bool:
        """The record knows how a decision was made, and not how it was revised."""
        neighbours = self.terms.before(term)[:1] + self.terms.after(term)[:1] * term.joined
        return any(self.deed(verb).who != self.subject.who for verb in self.deeds(neighbours))

    def _places(self) -> None:
        for found in self.terms.take_all(f"FROM|ORIGIN|TO|BY? {'|'.join(_PLACES)}"):
            name, link = found[-1], found[0].tag
            noun = "ORIGIN" if self._is_origin(name, link) else _PLACES[name.tag]
            if link == "TO" and name.tag == "dataset" and name.joined and self.subject.has_kinds:
                raise Unread
            if noun in self.subject.filters:
                self._add(self.subject.filters[noun].format(one_of("dataset", name.spellings())), noun, found)
            else:
                self._add(one_of(self._field(noun), name.spellings()), noun, found)

    def _is_origin(self, name: Term, link: str) -> bool:
        if "ORIGIN" not in self.subject.fields or name.tag not in ("dataset", "run"):
            return False
        # "Reused leeds decisions" could be from leeds or in it.
        owns = any(term.tag in self.subject.nouns for term in self.terms.after(name)[:1])
        if owns or (name.tag == "run" and link in ("FROM", "ORIGIN")):
            raise Unread
        return link in ("FROM", "ORIGIN")

    def _columns(self) -> None:
        for found in self.terms.take_all("TO|FROM? column"):
            name = found[-1]
            columns, attributes = name.spellings("column"), name.spellings("attribute")
            if self._is_target(found) and attributes:
                self._add(one_of(self._field("ATTRIBUTE"), attributes), "ATTRIBUTE", found)
            elif found[0].tag == "TO" and name.joined and self.terms.has("MAPPED"):
                raise Unread
            elif columns and attributes and name.text not in columns:
                either = f"{one_of(self._field('COLUMN'), columns)} OR {one_of('attribute', attributes)}"
                self._add(f"({either})", "COLUMN", found)
            else:
                noun = "COLUMN" if columns else "ATTRIBUTE"
                self._add(one_of(self._field(noun), columns or attributes), noun, found)

    def _is_target(self, found: list[Term]) -> bool:
        return found[0].tag == "TO" or (self.terms.has("ORIGIN") and found[0].tag != "FROM")

    def _values(self) -> None:
        for found in self.terms.take_all("TO|FROM? value"):
            values, targets = found[-1].spellings("value"), found[-1].spellings("target")
            if found[0].tag == "TO" or not values or (targets and self._is_target(found)):
                self._add(one_of(self._field("TARGET"), targets or values), "TARGET", found)
            else:
                self._add(one_of(self._field("VALUE"), values), "VALUE", found)

    def _versions(self) -> None:
        """Only of a dataset that is named, since standards and primitives have versions too."""
        for found in self.terms.take_all("FROM? VERSION number") if self.about("DATASET") else ():
            if found[-2].text != "version" or not found[-1].joined:
                raise Unread
            self._add(required(self.subject.filters.get("VERSION")).format(found[-1].text), "VERSION", found)

    def _sizes(self) -> None:
        measures = "|".join(self.subject.measures) or "none"
        for pattern in (f"{COMPARING} number {measures}", f"{measures} {COMPARING} number"):
            for found in self.terms.take_all(pattern):
                # In "columns in more than one dataset", the number is of datasets.
                if found[-1].tag == "number" and any(term.joined for term in self.terms.after(found[-1])[:1]):
                    raise Unread
                comparison, number, measure = found if found[1].tag == "number" else (*found[1:], found[0])
                self._add(f"{self.subject.measures[measure.tag]} {sign(comparison.tag)} {number.text}", "size", found)

    def _states(self) -> None:
        for found in self.terms.take_all("{0} OR {0}".format("|".join(self.subject.predicates))):
            either = [required(self.deed(verb).holds) for verb in found[::2]]
            if self.attributed or self.terms.has("time|WHO|WHEN|WHY"):
                raise Unread
            self._add(f"({' OR '.join(either)})", either[0].split()[0], found)
        for verb in self.verbs:
            if verb.tag == "APPROVED" and self.terms.has("WHO") and not self.terms.assumes("people_approve"):
                verb.taken = True
            if not verb.taken and (holds := self.deed(verb).holds):
                self._add(holds, holds.split()[0], [verb])
            verb.taken = True

    def deny(self, negation: Term) -> None:
        """Turns round the one condition that a "not" governs."""
        following = self.terms.after(negation)
        # "Did bob not decide" denies bob, and "by bob not in leeds" the place.
        leads_on = self.terms.precedes(negation, "dataset|run|column|value|time|TO|FROM|BEFORE|AFTER|SINCE|BY")
        if negation.tag == "NOT" and self.terms.follows(negation, "person") and not leads_on:
            following = self.terms.before(negation)
            if any(self.deed(verb).holds for verb in self.attributed):
                raise Unread
        governed = next((term for term in following if not self._is_transparent(term)), None)
        condition = next((condition for condition in self.found if governed in condition.terms), None)
        if condition is None or condition.denied or self._governs_more(governed):
            raise Unread
        condition.denied = negation.taken = True

    def _is_transparent(self, term: Term) -> bool:
        if term.tag == "APPROVED" and [t.tag for t in self.terms.after(term)[:2]] == ["BY", "HUMAN"]:
            self.found = [condition for condition in self.found if term not in condition.terms]
            return True
        return (term in self.verbs and not self.deed(term).holds) or (term.tag in ("EVER", "BY") and not term.taken)

    def _governs_more(self, term: Term | None) -> bool:
        """The words "not retracted by bob" may deny the deed or the doer."""
        return term in self.verbs and (term in self.attributed or self.terms.has("time"))

    def require_consistent(self) -> None:
        affirmed = {(condition.topic, condition.sql) for condition in self.found if not condition.denied}
        # "In leeds but not in porto" compares two sets of rows.
        contrasted = {topic for topic, _ in affirmed} & {c.topic for c in self.found if c.denied} - {
            "status",
            "standing",
        }
        if contrasted or len({topic for topic, _ in affirmed}) < len(affirmed):
            raise Unread


def required(column: str | None) -> str:
    if not column:
        raise Unread
    return column
