"""The conditions that a question about the record leaves unsaid."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from harmolog.server.ask.english.select import literal

if TYPE_CHECKING:
    from harmolog.server.ask.english.record import Reading

PEOPLE = ("PERSON", "PEOPLE", "WHO")
_IN_FORCE = "standing = 'current'"
_NEVER_MAPPED = (
    "NOT EXISTS (SELECT 1 FROM decisions past WHERE past.status = 'accepted' AND "
    "(past.project, past.dataset, past.kind, past.source_column, past.source_value) IS NOT DISTINCT FROM "
    "(contents.project, contents.dataset, contents.kind, contents.source_column, contents.source_value))"
)


def implied_by(reading: "Reading") -> Iterator[str]:
    if reading.kind:
        yield f"kind = {literal(reading.kind)}"
    match reading.subject.name:
        case "decisions":
            yield from _standing(reading)
            yield from _status(reading)
        case "reuse":
            yield from _standing(reading)
        case "datasets" | "outputs":
            yield from _latest(reading)
        case "contents":
            yield from _unmapped(reading)
        case "questions":
            yield from _open(reading)
    if "HUMAN" in reading.subject.methods and _means_people(reading):
        yield reading.subject.methods["HUMAN"]


def _standing(reading: "Reading") -> Iterator[str]:
    terms = reading.terms
    if reading.conditions.about("standing") or terms.has("HISTORY|EVER|decision"):
        return
    if reading.absent and reading.says_ever:
        return
    every = terms.assumes("every_decision") if _leans_to_the_past(reading) else not terms.assumes("current_decisions")
    if not every:
        yield _IN_FORCE


def _leans_to_the_past(reading: "Reading") -> bool:
    """A mapping is what holds now. A decision is any that was ever made, and a list of them shows its standing."""
    terms, about = reading.terms, reading.conditions.about
    decided = terms.has("DECIDED") and not (reading.kind or about("COLUMN", "ATTRIBUTE"))
    return (
        reading.subject.name == "reuse"
        or ((decided or terms.has("DECISION|time|EARLIEST|TIMES")) and not terms.has("UNREVIEWED"))
        or (terms.has("WHO|WHEN|WHY") and bool(about("VALUE") and about("TARGET")))
    )


def _status(reading: "Reading") -> Iterator[str]:
    terms, about = reading.terms, reading.conditions.about
    if not about("status") and not terms.has("DECISION|decision|HISTORY"):
        is_mapped = terms.has("MAPPED") and (reading.focus or about("TARGET")) and not terms.has("CONFLICTING")
        named = about("VALUE") or (about("COLUMN") and reading.kind == "column")
        yield "status = 'accepted'" if is_mapped and not named else "status <> 'rejected'"


def _latest(reading: "Reading") -> Iterator[str]:
    terms, noun = reading.terms, "output" if reading.subject.name == "outputs" else "version"
    if reading.conditions.about("is_latest") or terms.has("VERSION|EARLIEST|HISTORY|EVER"):
        return
    # "Which outputs" are the same as "how many outputs". "The output of leeds" is the latest.
    several = terms.has("COUNT") or any(term.tag == "OUTPUT" and term.text.endswith("s") for term in terms.all)
    of_outputs = noun == "output" and several and not terms.left("|".join(reading.subject.measures))
    of_the_past = of_outputs or terms.has("ADDED|MADE|WRITTEN|ERASED|time")
    every = terms.assumes(f"every_{noun}") if of_the_past else not terms.assumes(f"latest_{noun}")
    if not every:
        yield "is_latest"


def _unmapped(reading: "Reading") -> Iterator[str]:
    if any(term.tag == "UNMAPPED" and term.text == "never" for term in reading.terms.all):
        yield _NEVER_MAPPED
    if reading.terms.has("UNMAPPED") and not reading.terms.assumes("open_too"):
        yield "status = 'unmatched'"


def _open(reading: "Reading") -> Iterator[str]:
    said = reading.conditions.about("status", "method") or reading.terms.has("EVER|ASKED|STATUS|ANSWER|WHO|person")
    if not said and not reading.terms.assumes("every_question"):
        yield "status = 'open'"


def _means_people(reading: "Reading") -> bool:
    """A ranking of who decided is one of people, and the doer of one deed may be software."""
    terms, who = reading.terms, reading.subject.who
    has_method = bool(reading.conditions.about("method", "decided_how"))
    # Those who did nothing are found in a list of people, which has no software.
    is_open = not (has_method or reading.absent or terms.has("FEWEST"))
    if is_open and terms.take("ANYONE"):
        return False
    if noun := next((noun for noun in (reading.focus, *reading.groups) if noun and noun in PEOPLE), None):
        if reading.column_of(noun) != who or (noun == "WHO" and has_method and not reading.absent):
            return False
        return terms.assumes("people_only") if noun == "WHO" and is_open else True
    asks_who = is_open and terms.has("WHO") and reading.deed_asked("WHO").who == who
    return asks_who and not terms.assumes("software_too")
