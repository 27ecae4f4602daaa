"""What a question wants to know of the record's rows: a list, a count, a share, a sum or the one with the most."""

from harmolog.server.ask.english.conditions import required
from harmolog.server.ask.english.lists import listed, row_columns
from harmolog.server.ask.english.record import Reading
from harmolog.server.ask.english.select import COMPARING, Select, percent, sign, take_how_many
from harmolog.server.ask.english.terms import Unread

_ALL = {
    "DATASET": "SELECT DISTINCT dataset AS name FROM datasets",
    "RUN": "SELECT run_id AS name FROM runs",
    "PERSON": "SELECT decided_by AS name FROM decisions WHERE decided_how = 'user' "
    "UNION SELECT retracted_by FROM decisions WHERE retracted_by IS NOT NULL UNION SELECT started_by FROM runs",
}
_ALL |= {"PEOPLE": _ALL["PERSON"], "WHO": _ALL["PERSON"]}
# A dataset that was run twice has its columns and values once.
_CONTENTS = {"COLUMN": "(dataset, source_column)", "VALUE": "(dataset, source_column, source_value)"}
_AGGREGATES = {"AVERAGE": "avg", "COUNT": "sum", "SUM": "sum"}


def answer(reading: Reading) -> Select:
    select, terms = Select(reading.subject.source, where=reading.where), reading.terms
    measures = "|".join(reading.subject.measures) or "none"
    if reading.absent:
        return _absent(reading, select)
    if terms.left("MOST|FEWEST|HIGHEST|LOWEST"):
        return _ranked(reading, select, measures)
    if terms.left(measures):
        return _measured(reading, select, terms.take(measures)[0].tag)
    if terms.take("SHARE"):
        return _share(reading, select)
    if threshold := terms.take(f"{COMPARING} number"):
        select = _per_focus(reading, select, "count(*)")
        select.having = f"count(*) {sign(threshold[0].tag)} {threshold[1].text}"
        # What has no row at all would pass a test for "fewer than", and cannot be listed.
        if threshold[0].tag not in ("ABOVE", "AT_LEAST") or float(threshold[1].text) <= 0:
            raise Unread
        return select
    return _counted(reading, select) if terms.take_all("COUNT|SPREAD") else listed(reading, select)


def _absent(reading: Reading, select: Select) -> Select:
    focus = required(reading.focus)
    select.columns = [reading.column_of(focus)]
    select.where.append(f"{select.columns[0]} IS NOT NULL")
    columns = ["count(*)" if reading.terms.take("COUNT") else "name"]
    if reading.groups or reading.conditions.about("PROJECT", focus, *["DATASET"] * (focus == "RUN")):
        raise Unread
    return Select(f"({required(_ALL.get(focus))}) AS known", columns, [f"name NOT IN ({select})"], order=["1"])


def _per_focus(reading: Reading, select: Select, amount: str) -> Select:
    """One row for each dataset, person or the like, with an amount."""
    if reading.groups:
        raise Unread
    contents = [term for term in reading.terms.all if term.tag in ("VALUE", "TARGET", "COLUMN", "ATTRIBUTE")]
    if reading.is_dimension or [term.tag for term in contents] == [reading.focus]:
        select.group = [reading.column_of(required(reading.focus))]
    elif reading.subject.name == "reuse":
        select.group = ["precedent_id", "kind", "source_value", "target"]
    else:
        raise Unread
    select.where.append(f"{select.group[0]} IS NOT NULL")
    select.columns, select.order = [*select.group, amount], [f"{amount} DESC"]
    return select


def _ranked(reading: Reading, select: Select, measures: str) -> Select:
    terms = reading.terms
    select.first = take_how_many(terms, "MOST|FEWEST|HIGHEST|LOWEST")
    superlative = terms.take("MOST|FEWEST|HIGHEST|LOWEST")[0]
    terms.take_all("COMMON|TIMES")
    terms.take("BY COUNT")
    direction = "DESC NULLS LAST" if superlative.tag in ("MOST", "HIGHEST") else "ASC"
    noun = next((found[0].tag for found in [terms.take(measures)] if found), None)
    if noun is None and superlative.tag in ("HIGHEST", "LOWEST"):
        # "The highest grade" is not the one with the most rows.
        if reading.subject.has_kinds and superlative.text not in ("largest", "biggest", "smallest"):
            raise Unread
        noun = "ROWS"
    measure = required(reading.subject.measures.get(noun)) if noun else None
    if measure and not reading.is_dimension and not reading.groups:
        select.columns, select.order = [*row_columns(reading), measure], [f"{measure} {direction}"]
        return select
    if measure and reading.subject.apart:
        raise Unread
    amount = f"sum({measure})" if measure else "count(*)"
    _per_focus(reading, select, amount).order = [f"{amount} {direction}"]
    return _with_zeros(reading, select) if direction == "ASC" and not measure else select


def _with_zeros(reading: Reading, select: Select) -> Select:
    """The one with the fewest may have none."""
    known, column, first = required(_ALL.get(reading.focus or "")), select.group[0], select.first
    select.columns, select.order, select.first = [f"{column} AS name", "count(*)"], [], None
    source = f"({known}) AS known LEFT JOIN ({select}) AS counted USING (name)"
    return Select(source, ["name", "coalesce(count, 0) AS count"], order=["2"], first=first)


def _measured(reading: Reading, select: Select, noun: str) -> Select:
    subject, terms = reading.subject, reading.terms
    measure, asked = subject.measures[noun], [found[0].tag for found in terms.take_all("|".join(_AGGREGATES))]
    if noun in ("ROWS", "COLUMN") and not asked:
        raise Unread
    # A column's decision and its values' decisions affect the same rows.
    overlapping = subject.has_kinds and reading.kind != "value"
    if overlapping and terms.has("LEFT_OUT") and not terms.has("AFFECTED"):
        raise Unread

    of_versions = terms.has("VERSION") or (subject.name == "datasets" and terms.has("EVER"))
    if "AVERAGE" not in asked and (overlapping or terms.left("LATEST|EARLIEST") or of_versions or not asked):
        return listed(reading, select, measure)
    dimension = [reading.focus] if reading.is_dimension and reading.focus and "AVERAGE" not in asked else []
    select.group = [
        *map(reading.column_of, [*reading.groups, *dimension]),
        *(() if "AVERAGE" in asked else subject.apart),
    ]
    select.columns = [*select.group, f"{'avg' if 'AVERAGE' in asked else 'sum'}({measure}) AS {measure}"]
    select.order = select.group
    return select


def _share(reading: Reading, select: Select) -> Select:
    """Only where one condition is plainly the part, and the others are places."""
    places = reading.conditions.about("DATASET", "RUN", "PROJECT", "COLUMN", "ATTRIBUTE")
    parts = [str(condition) for condition in reading.conditions.found if condition not in places]
    if reading.is_dimension or not reading.focus or reading.subject.name == "reuse" or len(parts) > 1:
        raise Unread
    # In "what share of retracted decisions are in leeds", the place is the part.
    if parts and any(place.is_predicate for place in places):
        raise Unread
    select.group = select.order = [reading.column_of(noun) for noun in reading.groups]
    if not parts and not select.group:
        raise Unread
    select.where = [condition for condition in select.where if condition not in parts]
    share = percent(f"count(*) FILTER (WHERE {parts[0]})") if parts else percent("count(*)", "sum(count(*)) OVER ()")
    select.columns = [*select.group, share]
    return select


def _counted(reading: Reading, select: Select) -> Select:
    terms, focus, groups = reading.terms, reading.focus, reading.groups
    times = terms.take("TIMES")
    if terms.has("SPREAD") and not groups:
        groups, focus = [required(focus if reading.is_dimension else None)], None
    if not (focus or groups or (times and reading.conditions.verbs)):
        raise Unread
    if terms.take("WHO"):
        groups = [*groups, "WHO"] if focus not in ("PERSON", "PEOPLE") else groups
    amount = "count(*)"
    if focus and not times and (reading.is_dimension or terms.take("DISTINCT")):
        terms.take("DISTINCT")
        amount = f"count(DISTINCT {_identity(reading, focus)})"
    elif focus in _CONTENTS and not times:
        amount = f"count(DISTINCT {_CONTENTS[focus] if terms.assumes('per_dataset') else reading.column_of(focus)})"
    select.group = select.order = [reading.column_of(noun) for noun in groups]
    select.where += [f"{reading.column_of(noun)} IS NOT NULL" for noun in groups if noun in ("PERSON", "WHO")]
    select.columns = [*select.group, amount]
    return select


def _identity(reading: Reading, focus: str) -> str:
    """Two datasets may each have a column of one name."""
    is_column = focus == "COLUMN" and not reading.terms.has("DISTINCT") and reading.terms.assumes("per_dataset")
    return _CONTENTS[focus] if is_column else reading.column_of(focus)
