"""One entry of the catalogue, with its slots filled from a question's terms."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from harmolog.server.ask.catalogue.entries import SMALL_WORDS, Entry
from harmolog.server.ask.catalogue.terms import Sense, Term
from harmolog.server.ask.output import POOLED

PARTS = frozenset({"{group}", "{groups}", "{counted}", "{number}", "{part}"})
"""The placeholders without which a query cannot run."""


@dataclass
class Condition:
    """A slot with what fills it. Several fillings are alternatives."""

    slot: str
    """The same for two fillings of one slot."""
    sql: list[str]
    said: list[str]
    denied: bool = False

    @property
    def is_on_dataset(self) -> bool:
        return "dataset" in self.slot


@dataclass
class Reading:
    entry: Entry
    terms: Sequence[Term]
    conditions: list[Condition] = field(default_factory=list)
    parts: dict[str, list[Sense]] = field(default_factory=dict)
    """What fills the entry's other placeholders, such as `group`."""
    used: set[str] = field(default_factory=set)
    """The kinds of the terms that fill something."""
    loose: list[Term] = field(default_factory=list)
    """The terms that fill nothing."""
    doubts: list[str] = field(default_factory=list)
    """Words that are used, and could be meant otherwise."""

    @cached_property
    def kinds(self) -> set[str]:
        return self.used | {sense.kind for term in self.loose for sense in term.senses if not sense.said}

    @cached_property
    def wording(self) -> frozenset[str]:
        """The terms of the nearest wording: the longest of those that lack the fewest."""
        return max(self.entry.needs, key=lambda needs: (needs <= self.kinds, len(needs) - 2 * len(needs - self.kinds)))

    @cached_property
    def left_over(self) -> list[str]:
        known = self.entry.idle.union(self.wording, *(needs for needs in self.entry.needs if needs <= self.kinds))
        unused = [term.text for term in self.loose if not any(s.kind in known and not s.said for s in term.senses)]
        unclear = [t.text for t in self.terms if t.is_unclear and (t in self.loose or t.is_any("{person}"))]
        # The latest or the sum of each dataset is not that of all.
        lumps = "FETCH FIRST" in self.entry.sql or not re.search("{columns}|GROUP BY|SELECT DISTINCT", self.entry.sql)
        lumped = [term.text for term in self.terms if term.is_any("per", "each") and lumps]
        return list(dict.fromkeys(unused + unclear + lumped + self.doubts))

    @property
    def fits(self) -> bool:
        first = next((term for term in self.terms if not term.is_any(*SMALL_WORDS)), Term(""))
        opens = not self.entry.opens or first.is_any(*self.entry.opens.split())
        return opens and self.is_complete and self.wording <= self.kinds and not self.left_over

    @property
    def is_complete(self) -> bool:
        """Whether it has all that its SQL needs."""
        return all(part.strip("{}") in self.parts for part in PARTS if part in self.entry.sql)

    def sql(self, **own: str) -> str:
        """`own` fills the placeholders that depend on an output's columns."""
        entry, subject = self.entry, self.entry.subject
        parts = {"limit": "1", "count": "count(*)", "datasets": "datasets"}
        parts |= {"columns": subject.columns, "source": subject.source, "time": subject.time} | own
        parts |= {name: ", ".join(sense.sql for sense in senses) for name, senses in self.parts.items()}
        conditions = [subject.where, entry.where.format(**parts), *map(self.sql_of, self.conditions)]
        where = " AND ".join(filter(None, dict.fromkeys(conditions)))
        return entry.sql.replace(" {where}", "{where}").format(where=where and f" WHERE {where}", **parts)

    def sql_of(self, condition: Condition) -> str:
        sql = " OR ".join(condition.sql)
        return self.entry.subject.denial.format(sql) if condition.denied else f"({sql})" if condition.sql[1:] else sql

    @property
    def says(self) -> str:
        parts = {name: " and ".join(sense.said for sense in senses) for name, senses in self.parts.items()}
        opening = self.entry.says.format(**{"limit": "one"} | parts)
        return ", ".join([opening, *dict.fromkeys(map(_said, self.conditions))]) + "."


def _said(condition: Condition) -> str:
    return "not " + " nor ".join(condition.said) if condition.denied else " or ".join(condition.said)


def read(entry: Entry, terms: Sequence[Term]) -> Reading:
    reading, at = Reading(entry, terms), 0
    while at < len(terms):
        slot = _slot_at(entry, terms[at:])
        if len(slot) < 2 and (_names_neighbour(terms, at) or _take_part(reading, at)):
            slot = []
        elif slot:
            _take_slot(reading, at, slot)
        else:
            reading.loose.append(terms[at])
        at += len(slot) or 1
    if "{part}" in entry.sql and reading.conditions:
        _take_share(reading)
    return reading


def _slot_at(entry: Entry, terms: Sequence[Term]) -> list[str]:
    def preference(slot: list[str]) -> tuple[int, int]:
        senses = zip(terms, map(Term.sense, terms, slot), strict=False)
        return len(slot), sum(term.is_spelled_as(sense) for term, sense in senses if sense)

    kinds = {sense.kind for sense in terms[0].senses}
    slots = (slot for slot in entry.subject.slot_terms if slot[0] in kinds and len(slot) <= len(terms))
    return max((slot for slot in slots if all(map(Term.sense, terms, slot))), key=preference, default=[])


def _names_neighbour(terms: Sequence[Term], at: int) -> bool:
    """As "grade" does in "grade G3" and "grade is not G3"."""
    beside = [*terms[max(at - 1, 0) : at], *[term for term in terms[at + 1 :] if not term.is_any("not")][:1]]
    attribute = terms[at].sense("{field}")
    return any(s.kind == "{cell}" and s.attribute == attribute.attribute for t in beside for s in t.senses if attribute)


def _take_part(reading: Reading, at: int) -> bool:
    """Whether the term is what to group by, count or measure, or how many rows to give."""
    term, fields, numbers = reading.terms[at], reading.entry.subject.fields, reading.entry.subject.numbers
    where: list[str] = []
    if sense := term.sense("{limit}"):
        name = "limit"
    elif "{number}" in reading.entry.sql and (kind := next(filter(term.sense, numbers), None)):
        name, sense = "number", Sense(kind, numbers[kind], numbers[kind])
    elif sense := term.sense("{field}"):
        name = _placeholder(reading, at)
    elif kind := next(filter(term.sense, fields), None):
        sql, *where = fields[kind]
        name, sense = _placeholder(reading, at), Sense(kind, sql, sql if sql.isidentifier() else kind)
    else:
        return False
    if f"{{{name}}}" not in reading.entry.sql or (name in reading.parts and name != "groups"):
        return False
    reading.parts.setdefault(name, []).append(sense)
    reading.used |= {f"{{{name}}}", *(sense.kind for sense in term.senses if sense.attribute)}
    reading.conditions += [Condition("", where[:1], where[1:])] if where else []
    return True


def _placeholder(reading: Reading, at: int) -> str:
    before = reading.terms[at - 1] if at else Term("")
    # "The mappings of each dataset" asks for a list, and "the decisions of each month" for counts.
    counts = not reading.terms[at].is_any("dataset", "column", "value", "run") or any(
        term.is_any("count", "row-count", "breakdown", "statistic", "highest", "lowest") for term in reading.terms
    )
    follows_group = (
        "groups" in reading.parts
        and before not in reading.loose
        and before.is_any("{field}", *reading.entry.subject.fields)
    )
    if before.is_any("per", "by") or (before.is_any("each") and counts) or follows_group:
        return "groups"
    if before.is_any("count", "distinct") and "{counted}" in reading.entry.sql:
        return "counted"
    # In "the most datasets" they are what is counted.
    return "" if before.is_any("most", "fewest") else "group"


def _take_slot(reading: Reading, at: int, slot: list[str]) -> None:
    terms = [_of_named_attribute(term, reading.terms) for term in reading.terms[at : at + len(slot)]]
    senses = [sense for sense in map(Term.sense, terms, slot) if sense and sense.said]
    attribute = senses[0].attribute if senses else ""
    template, wording = reading.entry.subject.slots[" ".join(slot)]
    sql = template.format(*(sense.sql for sense in senses))
    said = wording.format(*(sense.said for sense in senses), attribute=attribute)
    reading.used |= {*slot, "{field}"} if attribute and "{cell}" not in slot else set(slot)
    is_name = senses and not {"{time}", "{amount}"} & set(slot)
    new = Condition((attribute or template) if is_name else sql, [sql], [said], _take_word(reading, at, "not"))
    # "What did bob not decide" is offered as what others decided. Its "not" stays left over.
    new.denied |= slot == ["{person}"] and any(term.is_any("not") for term in reading.terms[at + 1 : at + 2])
    own = reading.entry.subject.where.split(" AND ")
    if sql in own and not new.denied:
        return
    is_clear = _add(reading, new, bool(reading.conditions) and not new.denied and _take_word(reading, at, "or"))
    required = [*own, *(c.sql[0] for c in reading.conditions if not c.denied and not c.sql[1:] and c.sql[0][0] != "(")]
    if not is_clear or _contradict(required) or any(map(_is_ambiguous, terms, slot)):
        reading.doubts.append(" ".join(term.text for term in terms))


def _contradict(conditions: Sequence[str]) -> bool:
    """Whether they want two texts in one column, as from a question that names two people."""
    wanted = set(re.findall(r"(\w+) = ('(?:[^']|'')*')", " ".join(c for c in conditions if "SELECT" not in c)))
    return len(dict(wanted)) < len(wanted)


def _is_ambiguous(term: Term, kind: str) -> bool:
    """Unknown is a value of many attributes, and "na" could be NA or Na."""
    senses = {sense for sense in term.senses if sense.kind == kind}
    return len(senses) > 1 and (kind == "{cell}" or not any(map(term.is_spelled_as, senses)))


def _of_named_attribute(term: Term, terms: Sequence[Term]) -> Term:
    """A value that several attributes have is of the one that the question names."""
    named = {sense.attribute for other in terms if (sense := other.sense("{field}"))}
    cells = tuple(sense for sense in term.senses if sense.kind == "{cell}" and sense.attribute in named)
    return Term(term.text, (*cells, *(s for s in term.senses if s.kind != "{cell}"))) if cells else term


def _add(reading: Reading, new: Condition, either: bool) -> bool:
    """Whether it is clear how the condition combines with those before it."""
    earlier = [condition for condition in reading.conditions if not condition.is_on_dataset]
    same = next((c for c in reading.conditions if c.slot == new.slot and c.sql != new.sql), None)
    joined = reading.conditions[-1] if either and not same else same
    if not joined or new.denied:
        reading.conditions.append(new)
        # The denial in "not white women" may cover both, as may the "or" in "white or G3 women".
        return not same and (new.is_on_dataset or not any(c.denied or c.slot == "or" for c in earlier))
    one_column = joined.sql[0].split()[0] == new.sql[0].split()[0]
    joined.sql, joined.said = joined.sql + new.sql, joined.said + new.said
    if not (same or one_column):
        joined.slot = "or"
        return earlier == [joined]
    # "In leeds and porto" can mean in both, though no patient is.
    return either or joined.denied or (new.is_on_dataset and reading.entry.subject.source == POOLED)


def _take_word(reading: Reading, at: int, kind: str) -> bool:
    """Whether "not" or "or" stands before the slot, with only idle words between. It is then used."""
    idle = SMALL_WORDS.union(reading.entry.subject.words.split())
    while at and reading.terms[at - 1] in reading.loose and reading.terms[at - 1].is_any(*idle):
        at -= 1
    if not at or not reading.terms[at - 1].is_any(kind):
        return False
    # "What did bob not decide in leeds" denies the deed, and in "Ward: mapped or dropped?" no slot is the alternative.
    before = reading.terms[at - 2] if at > 1 else Term("")
    if before.is_any("{person}") if kind == "not" else before in reading.loose:
        return False
    reading.loose.remove(reading.terms[at - 1])
    return True


def _take_share(reading: Reading) -> None:
    """The last condition is the part. Beside another, or before a dataset, it could be the whole."""
    *others, part = [condition for condition in reading.conditions if not condition.is_on_dataset] or reading.conditions
    if others or part is not reading.conditions[-1]:
        reading.doubts.append(reading.terms[-1].text)
    reading.conditions.remove(part)
    reading.parts["part"] = [Sense("part", reading.sql_of(part), _said(part))]
