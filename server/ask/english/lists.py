"""Which columns a list of the record's rows shows, and in what order."""

from harmolog.server.ask.english.conditions import required
from harmolog.server.ask.english.record import Reading
from harmolog.server.ask.english.select import Select, take_how_many
from harmolog.server.ask.english.terms import Unread

_FACETS = {"WHO": "who", "WHEN": "when", "WHY": "why"}


def listed(reading: Reading, select: Select, *more: str) -> Select:
    subject, terms, focus = reading.subject, reading.terms, reading.focus
    facets = [*_facets(reading), *more]
    groups = [reading.column_of(noun) for noun in reading.groups]
    terms.mark(*(term for term in terms.left("DISTINCT") if terms.precedes(term, focus or "")))
    if terms.all[0].tag == "WHO" and focus in subject.nouns and not terms.left("LATEST|EARLIEST"):
        focus = None
    if terms.take("WHERE") and not facets:
        facets = ["precedent_dataset"] if subject.name == "reuse" and terms.has("ORIGIN") else [subject.key[0]]
    if focus and reading.is_dimension:
        select.columns = ["dataset"] * (focus == "COLUMN") + [reading.column_of(focus), *facets]
        select.where.append(f"{reading.column_of(focus)} IS NOT NULL")
    elif not focus and _asks_only_who(reading, facets):
        select.columns = facets
    elif terms.has("HISTORY") or (terms.has("EVER") and not focus):
        select.columns = [*row_columns(reading), *facets]
    elif (facets and focus not in subject.nouns) or (subject.has_kinds and _asks_of_contents(reading)):
        select.columns = [*subject.key, *facets, *_bearings(reading)]
    else:
        select.columns = [*row_columns(reading), *facets]
    select.columns, select.distinct = [*groups, *select.columns], subject.id not in select.columns
    select.order = [subject.when] if subject.when in select.columns else []
    select.order = [*groups, *select.order, *([] if select.order else ["1"])]
    return _newest(reading, select) if terms.left("LATEST|EARLIEST") else select


def _asks_only_who(reading: Reading, facets: list[str]) -> bool:
    named = reading.conditions.about("COLUMN", "ATTRIBUTE", "VALUE", "TARGET")
    also_what = reading.terms.all[-1].tag == "WHAT"
    return reading.terms.has("WHO") and len(facets) == 1 and not named and not also_what


def _asks_of_contents(reading: Reading) -> bool:
    return reading.focus not in reading.subject.nouns and bool(reading.kind)


def _bearings(reading: Reading) -> list[str]:
    """A name may be a program's, and a decision may no longer stand."""
    if reading.subject.name != "decisions":
        return ["new_target"] * (reading.subject.name == "revisions")
    how = reading.conditions.about("method") or (reading.terms.has("WHO") and not reading.terms.has("RETRACTED"))
    unsaid = not any(condition.startswith("standing =") for condition in reading.where)
    return ["decided_how"] * bool(how) + ["standing"] * unsaid


def _facets(reading: Reading) -> list[str]:
    terms, subject, columns = reading.terms, reading.subject, []
    for term in terms.left("|".join([*_FACETS, *subject.properties])):
        terms.mark(term)
        if term.tag in _FACETS:
            deed = reading.deed_asked(term.tag)
            columns += [required(getattr(deed, _FACETS[term.tag])), *deed.more]
            columns += ["decided_by", "decided_how"] * (columns[-1] == "reason" and subject.name == "decisions")
        else:
            columns += subject.properties[term.tag].split(", ")
    return columns


def row_columns(reading: Reading) -> list[str]:
    affirmed = [verb for verb in reading.conditions.verbs if not reading.terms.follows(verb, "NOT")]

    deeds = [deed for deed in map(reading.conditions.deed, affirmed) if deed.holds]
    told = [column for deed in deeds for column in (deed.who, deed.why, *deed.more) if column]
    return [column for column in (reading.subject.id, *reading.subject.key, *reading.subject.more, *told) if column]


def _newest(reading: Reading, select: Select) -> Select:
    select.first = take_how_many(reading.terms, "LATEST|EARLIEST")
    (superlative,) = reading.terms.take("LATEST|EARLIEST")
    when = required(reading.deed_asked(superlative.tag).when)
    # "The decisions of bob's last run" asks for the last run, and not the last decision.
    of_another = (
        reading.terms.precedes(superlative, "RUN|DATASET") and reading.terms.after(superlative)[0].tag != reading.focus
    )
    # "Last updated in March" asks whose last update was then, and not for March's last.
    of_each = reading.terms.has("time") and any(
        reading.terms.precedes(superlative, v.tag) for v in reading.conditions.verbs
    )
    if reading.groups or of_another or of_each or (reading.is_dimension and select.first > 1):
        raise Unread
    select.columns.append(when)
    select.order = [f"{when} DESC NULLS LAST" if superlative.tag == "LATEST" else when]
    return select
