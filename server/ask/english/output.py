"""Reading a question about an output: counts, shares and averages, with conditions and groups."""

from harmolog.server.ask.english.output_conditions import OutputConditions
from harmolog.server.ask.english.output_names import OutputNames
from harmolog.server.ask.english.select import Select, identifier, percent, take_how_many
from harmolog.server.ask.english.terms import Term, Terms, Unread
from harmolog.server.ask.english.tidying import drop_idle_all, drop_labels

_STATISTICS = {
    "AVERAGE": {"mean": "avg({})"},
    "MEDIAN": {"median": "percentile_cont(0.5) WITHIN GROUP (ORDER BY {})"},
    "SUM": {"sum": "sum({})"},
    "DEVIATION": {"deviation": "stddev({})"},
    "HIGHEST": {"highest": "max({})"},
    "LOWEST": {"lowest": "min({})"},
    "RANGE": {"lowest": "min({})", "highest": "max({})"},
}
_ROWS = "PATIENTS|SAMPLES|ROWS|PEOPLE"
_LABELS = {"dataset": "DATASET", "field": "COLUMN|ATTRIBUTE", "run": "RUN", "cell": "VALUE"}


def read_output(terms: Terms, names: OutputNames) -> Select:
    _tidy(terms, names)
    conditions = OutputConditions(terms, names)
    if not terms.has("field|cell|PATIENTS|SAMPLES|OUTPUT"):
        raise Unread
    groups = _take_groups(terms) + conditions.compared
    select = Select("output", where=conditions.where, group=groups, order=groups)
    # Rows can be samples, several to a patient.
    amount = names.count_of_patients if terms.has("PATIENTS|PEOPLE") or not terms.has(_ROWS) else "count(*)"
    if terms.left("|".join(_STATISTICS)):
        _summarize(terms, select, names)
    elif terms.left("MOST|FEWEST"):
        _rank(terms, select, amount)
    elif terms.take("SHARE"):
        _share(select, conditions, amount)
    else:
        _count(terms, select, amount)
    terms.take_all(_ROWS)
    terms.require_spent("WHAT|AND|OUTPUT|HARMONIZED|FROM|WHERE|WHO|OWN")
    return select


def _tidy(terms: Terms, names: OutputNames) -> None:
    drop_idle_all(terms)
    terms.remove(
        *terms.left("OF"),
        *(term for term in terms.left("ALL") if terms.precedes(term, _ROWS) and term.text == "all" and not term.joined),
    )
    terms.remove(*(t for t in terms.left("TUMOR") if terms.follows(t, "cell") or terms.precedes(t, "field")))
    terms.merge_lists("dataset")
    drop_labels(terms, _LABELS)
    for term in terms.left("DATASET"):
        if (
            not term.text.endswith("s")
            and not terms.follows(term, "WHAT|EACH|BY|AND|LATEST|CURRENT")
            and terms.has("field|cell|PATIENTS|SAMPLES")
        ):
            term.tag = "OUTPUT"
    for found in list(terms.find("THIS|LATEST|CURRENT RUN|OUTPUT")):
        found[1].tag = "OUTPUT"
        terms.remove(found[0])
    if (terms.all and terms.all[0].tag in ("WHO", "WHERE")) or (terms.has("OUTPUT") and terms.take("COUNT OUTPUT")):
        raise Unread
    # The values of a source column are in the record, and not here.
    of_source = any(term.text in names.source_columns for term in terms.left("field"))
    if of_source and terms.has("VALUE") and not terms.has(f"{_ROWS}|OUTPUT|MISSING|cell|AVERAGE|MEDIAN|HIGHEST|LOWEST"):
        raise Unread
    for term in terms.left("OLDEST|YOUNGEST"):
        if any(field.names[0].text == names.age for field in terms.left("field")):
            term.tag = "HIGHEST" if term.tag == "OLDEST" else "LOWEST"
    for term in terms.left("run"):
        term.tag = "OUTPUT" if term.spellings() == [names.run] else term.tag


def _column(term: Term) -> str:
    return "dataset" if term.tag == "DATASET" else identifier(term.names[0].text)


def _take_groups(terms: Terms) -> list[str]:
    groups = terms.take_all("BY? EACH|BY field|DATASET AND field|DATASET") + terms.take_all("BY? EACH|BY field|DATASET")
    if groups:
        terms.take_all("VALUE|KIND")
    return [_column(term) for found in groups for term in found if term.tag in ("field", "DATASET")]


def _summarize(terms: Terms, select: Select, names: OutputNames) -> None:
    ranking = next(terms.find("field|DATASET HIGHEST|LOWEST AVERAGE|MEDIAN field"), None)
    if ranking and not select.group:
        ranked, superlative = terms.mark(*ranking[:2])
        select.group, select.first = [_column(ranked)], 1
        select.order = ["2 DESC NULLS LAST" if superlative.tag == "HIGHEST" else "2"]
        select.where.append(f"{select.group[0]} IS NOT NULL")
    elif terms.has("HIGHEST|LOWEST") and terms.has("AVERAGE|MEDIAN") and not terms.has("AND"):
        raise Unread
    asked, fields = terms.take_all("|".join(_STATISTICS)), terms.take_all("field")
    terms.take("VALUE")
    if len(fields) != 1 or not names.is_number(name := fields[0][0].names[0].text):
        raise Unread
    # "Which patient has the highest" asks for a patient.
    if any(terms.follows(term, "WHAT") and term.joined for term in terms.left(_ROWS)):
        raise Unread
    if any(terms.precedes(term, "HIGHEST|LOWEST") and not terms.after(term)[0].joined for term in terms.left(_ROWS)):
        raise Unread
    cell, unit = identifier(name), names.attributes[name].unit or ""
    if name in names.ages and unit.startswith(("day", "year")) and terms.take("YEARS"):
        cell, unit = f"{cell} / 365.25" if unit.startswith("day") else cell, "years"
    title = f"{name}_in_{unit}" if unit else name
    select.columns = select.group + [
        f"{formula.format(cell)} AS {identifier(f'{label}_{title}')}"
        for (term,) in asked
        for label, formula in _STATISTICS[term.tag].items()
    ]


def _rank(terms: Terms, select: Select, amount: str) -> None:
    select.first = take_how_many(terms, "MOST|FEWEST")
    most, common, ranked = terms.take("MOST|FEWEST")[0].tag == "MOST", terms.take("COMMON"), terms.take("field|DATASET")
    terms.take("VALUE")
    if not ranked or select.group or not (common or terms.has(f"{_ROWS}|cell")):
        raise Unread
    # The one with the fewest may have none, so its rows are not left out beforehand.
    if not most and not common and select.where:
        amount, select.where = f"{amount} FILTER (WHERE {' AND '.join(select.where)})", []
    select.group = [_column(ranked[0])]
    select.where.append(f"{select.group[0]} IS NOT NULL")
    select.columns, select.order = [*select.group, amount], ["2 DESC" if most else "2"]


def _share(select: Select, conditions: OutputConditions, amount: str) -> None:
    """In "what share of women are G3", the last condition is the part and the others make the whole."""
    if part := conditions.part():
        select.where = [condition for condition in select.where if condition != part]
        select.columns = [*select.group, percent(f"{amount} FILTER (WHERE {part})", amount)]
    elif len(select.group) == 1:
        select.columns = [*select.group, percent(amount, f"sum({amount}) OVER ()")]
    else:
        raise Unread


def _count(terms: Terms, select: Select, amount: str) -> None:
    counted = bool(terms.take_all("COUNT TIMES?"))
    tags = [term.tag for term in terms.all]
    crossed = tags in (["field", "BY", "field"], ["field", "BY", "DATASET"])
    if terms.take_all("SPREAD") or tags[-2:] == ["field", "COUNT"] or crossed:
        select.group = select.order = [*select.group, *(_column(term) for (term,) in terms.take_all("field"))]
        counted = counted or bool(select.group)
        terms.take("VALUE")
    if listed := terms.take("field|DATASET"):
        _distinct(terms, select, listed[0], counted=counted)
    elif counted or (select.group and terms.has(_ROWS) and not terms.has("WHAT")):
        if amount != "count(*)":
            terms.take("DISTINCT")
        if terms.has("MISSING"):
            terms.take("VALUE")
        select.columns = [*select.group, amount]
    elif select.where and terms.has(_ROWS) and not select.group:
        terms.take("ID")
        select.columns = ["*"]
    else:
        raise Unread


def _distinct(terms: Terms, select: Select, listed: Term, *, counted: bool) -> None:
    """The values that an attribute takes."""
    said = terms.take_all("DISTINCT|VALUE")
    plural = listed.text.endswith("s") and listed.tag == "field"

    if not (said or plural or terms.has(f"{_ROWS}|OUTPUT")) or any(
        t.tag in _ROWS.split("|") for t in terms.before(listed)
    ):
        raise Unread

    # "Which datasets have no G3 patients" asks for those with no such row, and not for those with another.
    denials = [term for term in terms.all if term.tag in ("LACK", "NOT") and term.text != "non"]
    if any(not any(other.tag in _ROWS.split("|") for other in terms.before(term)) for term in denials):
        raise Unread

    column = _column(listed)
    if counted:
        select.columns = [*select.group, f"count(DISTINCT {column})"]
    else:
        select.columns = select.group = select.order = [*select.group, column]
        select.where.append(f"{column} IS NOT NULL")
