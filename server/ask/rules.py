"""Answering a question with no model: by a confirmed pair, or by a query of the catalogue."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from harmolog.lineage.sql.statement import parse_statement
from harmolog.primitives.errors import UnknownName
from harmolog.server.ask.answer import Declined, Offer, some_of
from harmolog.server.ask.catalogue.entries import catalogue
from harmolog.server.ask.catalogue.names import name_of, names_in_record, with_output
from harmolog.server.ask.catalogue.reading import Reading, read
from harmolog.server.ask.catalogue.retrieval import fitting, nearest_first
from harmolog.server.ask.catalogue.terms import Term, terms_of, with_likely_names
from harmolog.server.ask.catalogue.words import phrase_of, vocabulary
from harmolog.server.ask.examples import confirmed_examples, filled
from harmolog.server.ask.output import OUTPUT, POOLED, on_pooled_rows
from harmolog.server.ask.quoting import identifier
from harmolog.server.ask.scope import Scope

_OFFERS = 3


@dataclass(frozen=True)
class Translation:
    scope: Scope
    """That of the SQL."""
    sql: str
    confirmation: str | None = None
    """The record of the pair that it is from."""
    reading: Reading | None = None


def translate(scope: Scope, question: str, pick: str | None = None) -> Translation:
    """`pick` names the catalogue's query, which then runs whatever words are left over."""
    in_record = names_in_record(scope, question)
    pairs = confirmed_examples(scope.work.connection, [project.id for project in scope.projects])
    if not pick and (pair := filled(question, pairs, in_record)):
        return replace(prepared(scope, pair.sql), confirmation=pair.id)
    names = with_output(scope, in_record)
    terms = list(_in_setting(scope, terms_of(question, names)))
    likely = with_likely_names(terms, names)
    reading = _picked(pick, likely) if pick else _understood(question, terms)
    if reading is None:
        raise Declined(_why_not(question, terms), _offers(scope, likely))
    reading = _of_run(scope, reading)
    sql = _sql_of(scope, reading)
    scope = scope.for_query(sql)
    if reading.entry.subject.source == POOLED:
        _require_rows(scope, reading)
        _require_fresh(scope, sql, _only(reading, "dataset"))
    return Translation(scope, sql, reading=reading)


def prepared(scope: Scope, sql: str) -> Translation:
    """A model's or a confirmed query. Where no run is named, its `output` is what `harmolog sql` calls `pooled`."""
    sql = sql if scope.run else on_pooled_rows(sql)
    _require_fresh(scope := scope.for_query(sql), sql)
    return Translation(scope, sql)


def _in_setting(scope: Scope, terms: Sequence[Term]) -> Iterator[Term]:
    """Names the asker, the latest run and "this run"."""
    is_narrowed = any(term.is_any("{dataset}", "{person}", "{time}", "me") for term in terms)
    latest = scope.runs[0].id if scope.runs and not is_narrowed else None
    rest = list(terms)
    while rest:
        term = rest.pop(0)
        if term.is_any("me"):
            yield Term(term.text, (name_of("person", scope.work.caller.actor.name),))
        elif latest and term.is_any("latest") and rest and rest[0].is_any("run"):
            yield Term(f"{term.text} {rest.pop(0).text}", (name_of("run", latest),))
        elif scope.run and term.is_any("this-run"):
            yield Term(term.text, (name_of("run", scope.run.id),))
        else:
            yield term


def _picked(name: str, terms: Sequence[Term]) -> Reading:
    if name not in catalogue():
        raise UnknownName("query", name, catalogue(), place="the catalogue")
    if not (reading := read(catalogue()[name], terms)).is_complete:
        raise Declined(f"{name} needs more, as in: {reading.entry.example}")
    return reading


def _understood(question: str, terms: Sequence[Term]) -> Reading | None:
    phrase = phrase_of(question)
    found = None if vocabulary().order.match(phrase) else fitting(terms)
    # "Was the first run bob's?" does not ask for the first of bob's runs.
    return None if found and "FETCH FIRST" in found.entry.sql and phrase.startswith(("was ", "is ", "did ")) else found


def _why_not(question: str, terms: Sequence[Term]) -> str:
    if vocabulary().order.match(phrase_of(question)):
        return "it reads as an order, and `ask` changes nothing."
    for kind, cause in vocabulary().unanswerable.items():
        if any(term.is_any(kind) for term in terms):
            return f"{cause}."
    if unknown := [term.text for term in terms if not term.senses]:
        return f"{unknown[0]!r} is neither a word that Harmolog knows nor a name in the record."
    return "no query of the catalogue fits all of its words."


def _offers(scope: Scope, terms: Sequence[Term]) -> list[Offer]:
    has_rows = scope.output and not scope.output.erased
    possible = [reading for reading in nearest_first(terms) if has_rows or reading.entry.subject.source != POOLED]
    nearest = [_of_run(scope, reading) for reading in possible[:_OFFERS]]
    return [Offer(name=r.entry.name, reading=r.says, left_over=r.left_over, sql=_sql_of(scope, r)) for r in nearest]


def _of_run(scope: Scope, reading: Reading) -> Reading:
    """With a run given, a question is about that run, unless it speaks of runs itself."""
    subject, speaks_of_runs = reading.entry.subject, any(term.is_any("run", "{run}") for term in reading.terms)
    if not scope.run or speaks_of_runs or "{run}" not in subject.slots or subject.source == "runs":
        return reading
    return read(reading.entry, [*reading.terms, Term(scope.run.id, (name_of("run", scope.run.id),))])


def _sql_of(scope: Scope, reading: Reading) -> str:
    if reading.entry.subject.source != POOLED:
        return reading.sql()
    ids = [name for name, attribute in scope.attributes.items() if attribute.identifier]
    named = [sense.attribute for term in reading.terms for sense in term.senses if sense.attribute]
    columns = ", ".join(map(identifier, dict.fromkeys(["dataset", *ids, *named])))
    return reading.sql(count=_count_of_patients(scope, ids), columns=columns, datasets=POOLED)


def _count_of_patients(scope: Scope, identifiers: Sequence[str]) -> str:
    """By their identifier, where every row has one and some repeat."""
    for name in identifiers:
        pairs = scope.cells.select(["dataset", name]).group_by(["dataset", name]).aggregate([])
        if pairs.num_rows < scope.cells.num_rows and "" not in pairs[name].to_pylist():
            return f"count(DISTINCT (dataset, {identifier(name)}))"
    return "count(*)"


def _only(reading: Reading, kind: str) -> list[str]:
    """The datasets or runs that it is limited to, if it is."""
    template = reading.entry.subject.slots[f"{{{kind}}}"][0]
    if not any(condition.slot == template and not condition.denied for condition in reading.conditions):
        return []
    return [sense.said for term in reading.terms if (sense := term.sense(f"{{{kind}}}"))]


def _require_rows(scope: Scope, reading: Reading) -> None:
    """A count for a dataset or a run, or a comparison of datasets, is wrong if the rows of one are not there."""
    datasets, runs = _only(reading, "dataset"), _only(reading, "run")
    held = {name for part in scope.parts for name in (*part.datasets, part.stored.run.id)}
    compared = scope.absent_datasets if any(term.is_any("dataset") for term in reading.terms) else []
    if absent := [name for name in [*datasets, *runs] or compared if name not in held]:
        raise Declined(
            f"it would leave out {some_of(absent)}. Datasets are counted together only if each has an output, "
            "in one project and for one standard. Name a dataset, a project or a run that has an output."
        )


def _require_fresh(scope: Scope, sql: str, datasets: Sequence[str] = ()) -> None:
    """Declines a query that reads cells which are older than their decisions. `datasets` are all that it reads."""
    statement = parse_statement(sql)
    for part in scope.parts if {OUTPUT, POOLED} & statement.tables and scope.output else ():
        stale = part.stale_columns if statement.every_column else part.stale_columns & {*statement.names, "dataset"}
        if stale and (not datasets or set(datasets) & set(part.datasets)):
            raise Declined(
                f"the output for {', '.join(part.datasets)} is older than its decisions on {some_of(sorted(stale))}. "
                f"Write it anew, and ask again: harmolog resume {part.stored.run.id}"
            )
