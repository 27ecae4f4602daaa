"""Questions about the record whose words all fit, though the query would answer another question."""

from itertools import pairwise
from typing import TYPE_CHECKING

from harmolog.server.ask.english.subjects import KINDS
from harmolog.server.ask.english.terms import Terms

if TYPE_CHECKING:
    from harmolog.server.ask.english.record import Reading

_CONTENTS = "DECISION|MAPPING|VALUE|TARGET|COLUMN|ATTRIBUTE|UNIT|ROWS|column|value|decision"
_THINGS = "DECISION|MAPPING|QUESTION|VALUE|COLUMN|UNIT|DATASET|RUN|OUTPUT|CALL|PATIENTS|SAMPLES|ROWS"
_ENDINGS = "RETRACTED|REVISED|LEFT_OUT|REJECTED"
_CIRCUMSTANCES = "WHO|WHEN|WHY|PERSON|PEOPLE|DAY|MONTH|LATEST|EARLIEST|person|time"
_AUXILIARIES = ("is", "are", "was", "were", "do", "does", "did", "has", "have")


def asks_twice(terms: Terms) -> bool:
    """As in "how many runs and outputs". Both halves would be taken for conditions on one set of rows."""
    for first, _, second in terms.find(f"{_THINGS} AND {_THINGS}"):
        if second.joined and not terms.follows(first, "EACH|BY"):
            return True
    repeated = any(
        second.tag in {term.tag for term in terms.before(second)} for _, second in terms.find("AND COUNT|WHO")
    )
    return repeated or any(not terms.has("BY") and len(terms.left("EACH")) == 1 for _ in terms.find("AND EACH"))


def tests_a_superlative(terms: Terms) -> bool:
    """The words "was the first run bob's" do not ask for the first of bob's runs."""
    opening = terms.all[0].fillers if terms.all else ()
    yes_or_no = bool(opening) and opening[0] in _AUXILIARIES and not terms.has("WHAT|WHO|WHEN|WHY|HOW|COUNT")
    return yes_or_no and terms.has("LATEST|EARLIEST|MOST|FEWEST|HIGHEST|LOWEST")


def is_misread(reading: "Reading") -> bool:
    checks = (
        _needs_other_rows,
        _asks_the_untold,
        _denies_the_past,
        _dates_a_state,
        _has_no_such_doer,
        _has_two_doers,
        _asks_who_underwent,
        _names_who_underwent,
        _turns_reuse_round,
        _mistakes_the_object,
        _means_another_deed,
        _means_another_property,
        _is_unheld,
    )
    return any(check(reading) for check in checks)


def _needs_other_rows(reading: "Reading") -> bool:
    """As in "columns in leeds and porto", which no single row is."""
    terms = reading.terms
    conjoined = {term.tag for term in terms.all if term.conjoined}
    in_both = bool(conjoined if reading.is_dimension else reading.focus in KINDS and conjoined - {"column", "value"})
    unfed = reading.focus == "ATTRIBUTE" and not reading.is_dimension and terms.has("UNMAPPED|LEFT_OUT")
    of_runs = reading.focus == "RUN" and terms.has("FAILED") and not terms.has("CALL|PRIMITIVE|MODEL|software")
    of_cells = reading.focus in KINDS and terms.has("COMMON|SPREAD|SHARE") and not reading.conditions.verbs
    of_reuse = reading.subject.name == "decisions" and terms.has("USED") and terms.has("person|FROM|OWN|WHO|TIMES|MOST")
    of_another_reason = terms.has("EXPLAINED") and terms.has("RETRACTED|REVISED")
    return in_both or unfed or of_runs or of_cells or of_reuse or of_another_reason


def _asks_the_untold(reading: "Reading") -> bool:
    """The doer of "who erased it" is not the view's own, as that of "who added the erased datasets" is."""
    conditions, terms = reading.conditions, reading.terms
    untold = [verb for verb in conditions.verbs if conditions.deed(verb).untold]
    nouns = "|".join([*reading.subject.nouns, "DATASET"])
    adjectives = all(terms.precedes(verb, nouns) and terms.after(verb)[0].joined for verb in untold)
    return bool(untold) and terms.has(_CIRCUMSTANCES) and not (adjectives and conditions.deeds(conditions.verbs))


def _denies_the_past(reading: "Reading") -> bool:
    """A value has many decisions, and "never mapped to G3" is true of no single one."""
    denied = any(condition.denied for condition in reading.conditions.found)
    return denied and reading.says_ever and reading.subject.has_kinds and reading.focus not in reading.subject.nouns


def _dates_a_state(reading: "Reading") -> bool:
    """What was open in March is not what was asked then and is open now."""
    terms, conditions = reading.terms, reading.conditions
    is_state = terms.has("OPEN|CURRENT") or (reading.subject.name == "datasets" and terms.has("ROWS|COLUMN|SIZE"))
    return is_state and terms.has("time") and not conditions.deeds(conditions.verbs)


def _has_no_such_doer(reading: "Reading") -> bool:
    """An open question is nobody's, and "made for bob" is not made by him."""
    terms = reading.terms
    if reading.subject.name == "questions" and terms.has("OPEN") and terms.has("WHO|PERSON|PEOPLE|person"):
        return True
    if terms.has("CANDIDATE") and terms.has("person|MODEL|HUMAN") and not terms.has("ANSWERED"):
        return True
    for term in terms.all:
        receives = term.tag == "TO" and terms.precedes(term, "person|MODEL")
        owns_a_place = term.tag == "OWN" and terms.follows(term, "person") and terms.precedes(term, "DATASET|RUN")
        if receives or (owns_a_place and reading.subject.has_kinds):
            return True
    return any(
        person.fillers[-1:] == ("for",) and reading.conditions.deeds(terms.before(person)[:1])
        for person in terms.all
        if person.tag == "person"
    )


def _has_two_doers(reading: "Reading") -> bool:
    """A decision has one author, so "who reviewed bob's decisions" would answer bob."""
    terms, conditions, subject = reading.terms, reading.conditions, reading.subject
    authors = [term for found in conditions.about(subject.who) if not found.denied for term in found.terms]
    methods = [term.tag for found in conditions.about("method") if not found.denied for term in found.terms]
    by_software = "HUMAN" not in methods and bool(methods)
    if by_software and any(term.tag == "person" for term in authors) and subject.name == "decisions":
        return True
    owned = any(term.tag == "OWN" for term in authors)
    reviewed = any(term.tag == "APPROVED" and not terms.follows(term, "NOT") for term in terms.all)
    return reviewed and (by_software or owned)


def _asks_who_underwent(reading: "Reading") -> bool:
    """In "who was overruled", "whom did bob correct" and "who has retracted decisions", the doer is someone else."""
    terms = reading.terms
    asking = next((term for term in terms.all if term.tag in ("WHO", "PERSON", "PEOPLE")), None)
    verb = next((term for term in terms.all if term.tag in ("RETRACTED", "REVISED")), None)
    if not asking or not verb or reading.conditions.deeds(terms.before(verb)) or terms.precedes(asking, "OWN"):
        return False
    if asking not in terms.before(verb) or asking.text.startswith("author"):
        return False
    is_passive = terms.after(asking)[0] is verb and verb.fillers[-1:] in (("was",), ("were",), ("been",), ("got",))
    is_noun = any(term.text == verb.text for term in terms.after(verb)[:1])
    has = bool({"has", "have", "had"} & set(terms.after(asking)[0].fillers)) and terms.precedes(asking, "MOST|FEWEST")
    return is_passive or (has and not is_noun) or (verb in reading.conditions.attributed and asking.tag == "WHO")


def _names_who_underwent(reading: "Reading") -> bool:
    """In "why was bob overruled", bob overruled nobody."""
    terms, passive = reading.terms, {"is", "was", "were", "been", "got"}
    return any(
        passive & {*person.fillers[-1:], *verb.fillers[-1:]} and not terms.follows(person, "BY|FROM")
        for person, verb in pairwise(terms.all)
        if person.tag == "person" and verb in reading.conditions.attributed and "ing" not in verb.text
    )


def _turns_reuse_round(reading: "Reading") -> bool:
    """A dataset that "was reused" gave the precedent, and the rows' own dataset took it."""
    terms = reading.terms
    verb = next((term for term in terms.all if term.tag == "REUSED"), None)
    if verb is None or terms.has("FROM|ORIGIN"):
        return False
    is_passive = bool({"is", "are", "was", "were", "been"} & set(verb.fillers))
    owned = any(t.tag == "dataset" and terms.precedes(t, "DECISION|MAPPING") for t in terms.before(verb))
    of_a_dataset = terms.follows(verb, "DATASET") and not terms.has(_CONTENTS)
    never = reading.subject.name == "decisions" and reading.says_ever and terms.has("NOT")
    return never or (is_passive and (owned or of_a_dataset))


def _mistakes_the_object(reading: "Reading") -> bool:
    """In "which runs were cancelled" the deed is done to the run, and not to one of its decisions."""
    terms = reading.terms
    if reading.focus in ("PROJECT", "STANDARD") and terms.has("WHO|WHEN") and not terms.has(_CONTENTS + "|RUN|DATASET"):
        return True
    for verb in reading.conditions.verbs:
        direct = [term.tag for term in terms.after(verb)[:1] if set(term.fillers) <= {"the"}]
        if verb.tag == "MADE" and direct in (["standard"], ["project"]):
            return True
        ends = verb.tag in _ENDINGS.split("|") or (verb.tag == "APPROVED" and reading.focus == "RUN")
        whole = reading.focus in ("DATASET", "RUN") or direct in (["dataset"], ["run"])
        if ends and whole and not terms.has(_CONTENTS):
            return True
    return False


def _means_another_deed(reading: "Reading") -> bool:
    """A deleted column may be one left out, a removed decision one retracted, and a conversion one of units."""
    terms, said = reading.terms, {verb.text for verb in reading.conditions.verbs}
    if reading.focus in ("DECISION", "MAPPING") and said & {"removed", "discarded"}:
        return True
    if reading.focus == "COLUMN" and said & {"converted", "renamed"} and not terms.has("TO"):
        return True
    if terms.has("ROWS") and said & {"remain", "remains", "remaining", "left"} and not terms.has("QUESTION"):
        return True
    return reading.focus in ("COLUMN", "VALUE") and terms.has("ERASED") and not terms.has("DATASET")


def _is_unheld(reading: "Reading") -> bool:
    """The views have no list of users, no place of storage, no column's type, and not all of a standard."""
    terms, name = reading.terms, reading.subject.name
    if reading.focus in ("PERSON", "PEOPLE") and all(
        term.tag in ("WHO", "WHAT", "COUNT", "CURRENT", reading.focus) for term in terms.all
    ):
        return True
    if reading.subject.has_kinds and not reading.conditions.verbs:
        of_standard = terms.has("standard") or any(term.text.startswith("standard ") for term in terms.all)
        if (
            of_standard
            and reading.focus in ("ATTRIBUTE", "COLUMN", "VALUE", "TARGET")
            and not terms.has("value|column")
        ):
            return True
        in_all = any(term.text == "every" for term in terms.all) and not reading.counts and "DATASET" in reading.groups
        of_type = reading.focus == "KIND" and not terms.has("DECISION|MAPPING|QUESTION")
        return (in_all and reading.focus in ("COLUMN", "VALUE")) or of_type
    return name in ("outputs", "datasets") and terms.has("WHERE")


def _means_another_property(reading: "Reading") -> bool:
    """A run's version is its standard's, and an output that "is current" is one that is not stale."""
    terms = reading.terms
    if "RUN" in reading.subject.nouns:
        return terms.has("VERSION") and not terms.has("STANDARD|standard")
    return reading.subject.name == "outputs" and any(
        term.text == "current" and not terms.precedes(term, "OUTPUT") for term in terms.all
    )
