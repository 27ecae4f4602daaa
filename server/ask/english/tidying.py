"""Bringing the many ways to word a thing to one, before a question about the record is read."""

from dataclasses import dataclass

from harmolog.server.ask.english.terms import Name, Term, Terms, Unread

_LABELS = {
    "dataset": "DATASET|FILE",
    "column": "COLUMN|ATTRIBUTE",
    "value": "VALUE|TARGET",
    "person": "PERSON",
    "run": "RUN",
    "decision": "DECISION",
    "standard": "STANDARD",
    "project": "PROJECT",
    "software": "PRIMITIVE|MODEL",
}
_NARROWED = {"ATTRIBUTE": "attribute", "TARGET": "target", "COLUMN": "column"}


@dataclass(frozen=True)
class Setting:
    """What "I", "this run" and "the last run" stand for."""

    asker: str
    run: str | None = None
    newest_run: str | None = None


def tidy(terms: Terms, setting: Setting) -> None:
    drop_idle_all(terms)
    _widen(terms)
    _resolve(terms, setting)
    terms.remove(*(found[1] for found in terms.find("dataset EXTENSION")))
    for tag in _LABELS:
        terms.merge_lists(tag)
    drop_labels(terms, _LABELS)
    for of, person in [found for found in terms.find("OF person") if found[1].joined]:
        terms.remove(of)
        terms.all.insert(terms.all.index(person) + 1, Term("OWN", of.text))
    terms.remove(*terms.left("OF|DURING|ID"), *(t for t in terms.left("OWN") if not terms.follows(t, "person|WHO")))
    terms.remove(*(term for term in terms.left("WHERE") if any(t.tag != "WHAT" for t in terms.before(term)[:1])))
    _retag(terms)
    _give_deeds_their_doers(terms)
    _fold_negations(terms)


def _widen(terms: Terms) -> None:
    """What follows "including" is added to the rows, and must not be taken for a condition on them."""
    past = "RETRACTED|REVISED"
    widenings = {f"{past} AND|OR {past}": "EVER", past: "EVER", "NOT CURRENT": "EVER", "SOFTWARE": "ANYONE"}
    for pattern, tag in widenings.items():
        for including, *added in list(terms.find(f"INCLUDING {pattern} DECISION|MAPPING?")):
            is_whole = not terms.after(added[-1]) or terms.precedes(added[-1], "person|ME")
            if is_whole and not any(term.tag == "CURRENT" for term in terms.before(including)):
                including.tag = tag
                terms.remove(*added)
    terms.remove(*(found[1] for found in terms.find("RUN INCLUDING dataset")))


def _resolve(terms: Terms, setting: Setting) -> None:
    for term in terms.left("ME"):
        term.tag, term.names = "person", (Name("person", setting.asker),)
    for noun in terms.left("RUN") if setting.run else ():
        if noun.text == "run" and not noun.joined and not terms.has("run"):
            noun.tag, noun.names = "run", (Name("run", setting.run or ""),)
    for this, noun in list(terms.find("THIS RUN|PROJECT")):
        terms.remove(this, *[noun] * (noun.tag == "PROJECT"))
        if noun.tag == "RUN" and (run := setting.run or setting.newest_run):
            noun.tag, noun.names = "run", (Name("run", run),)
    # "The last run" names one, unless more is said of it, as in "the last run of bob".
    for latest, noun in list(terms.find("LATEST|CURRENT RUN")):
        qualified = terms.has("person|dataset|standard|project|time|EACH|number")
        if noun.text == "run" and setting.newest_run and not qualified:
            terms.remove(latest)
            noun.tag, noun.names = "run", (Name("run", setting.newest_run),)


def drop_idle_all(terms: Terms) -> None:
    """The word adds nothing to "list all runs", and matters in "are all runs done"."""
    for term in terms.left("ALL|WHOLLY"):
        before = {other.tag for other in terms.before(term)}
        if before <= {"WHAT", "COUNT", "OF", "SHARE"} and (before or term.tag == "ALL"):
            terms.remove(term)


def drop_labels(terms: Terms, labels: dict[str, str]) -> None:
    """Drops the "column" of "column Age" and of "the Age column"."""
    for tag, nouns in labels.items():
        for pattern in (f"{nouns} {tag}", f"{tag} {nouns}"):
            for first, second in list(terms.find(pattern)):
                label, name = (second, first) if first.tag == tag else (first, second)
                singular = not label.text.endswith("s") or len({n.text.casefold() for n in name.names}) > 1
                if second.joined and singular and label in terms.all and not terms.follows(label, "WHAT|EACH|BY"):
                    narrowed = tuple(n for n in name.names if n.kind == _NARROWED.get(label.tag))
                    name.names = narrowed or name.names
                    name.joined = first.joined
                    terms.remove(label)
                elif second.joined and tag == "person" and label is first:
                    terms.remove(label)


def _retag(terms: Terms) -> None:
    for term in terms.all:
        term.tag = _tag_in_context(terms, term)
    # Only the agent asks questions and suggests answers, so naming it rules nothing out.
    terms.remove(*(found[0] for found in terms.find("SOFTWARE ASKED|CANDIDATE")))
    for found in list(terms.find("ASKED|CANDIDATE BY SOFTWARE")):
        terms.remove(*found[1:])


def _tag_in_context(terms: Terms, term: Term) -> str:
    match term.tag:
        case "LACK":
            return "NOT"
        case "ANSWER" if terms.has("REUSED"):
            return "DECISION"
        # "Is it correct" asks for a judgment, and "did bob correct it" for a deed.
        case "REVISED" if term.text == "correct" and not terms.follows(term, "person|WHO|NOT|EVER"):
            raise Unread
        case "OLDEST" | "HISTORY" if term.tag == "OLDEST" or _asks_for_the_first(terms, term):
            return "EARLIEST"
        case "PEOPLE" if terms.follows(term, "BY|FROM|VERSUS") or terms.precedes(term, "VERSUS"):
            return "HUMAN"
        case "PERSON" if [other.tag for other in terms.before(term)[:2]] in (["BY", "MADE"], ["BY", "DECIDED"]):
            return "HUMAN"
        case "RUN" if term.text == "run" and _is_verb(terms, term):
            return "STARTED"
        case "DONE" if terms.follows(term, "person|SOFTWARE"):
            return "STARTED" if terms.has("RUN") else "DECIDED"
        case "AVERAGE" if term.text == "mean" and terms.follows(term, "value"):
            return "MAPPED"
    return term.tag


def _asks_for_the_first(terms: Terms, term: Term) -> bool:
    """Of one value or column, "originally" does. Of many, it would take the first of each."""
    if term.text != "originally" or terms.has("RETRACTED|REVISED|REUSED|PRECEDENT|EARLIEST"):
        return False
    if not terms.has("value|column"):
        raise Unread
    return True


def _give_deeds_their_doers(terms: Terms) -> None:
    """Whoever makes or owns a retraction did the retracting, and not the deciding."""
    for deed, noun in list(terms.find("RETRACTED|REVISED DECISION")):
        if deed.text == noun.text:
            owning = [term for term in terms.before(deed)[:1] + terms.after(noun)[1:2] if term.tag == "OWN"]
            terms.remove(
                *terms.left("MADE"), *(term for term in owning if not terms.precedes(term, "DECISION|MAPPING"))
            )


def _is_verb(terms: Terms, run: Term) -> bool:
    return (terms.follows(run, "person|software") and run.joined) or any(t.tag == "RUN" for t in terms.before(run))


def _fold_negations(terms: Terms) -> None:
    """A state is meant by "not mapped", while "not mapped by bob" only denies bob."""
    for negation, verb in list(terms.find("NOT MAPPED|APPROVED")):
        continued = terms.precedes(verb, "BY|TO|FROM|OR|HUMAN|SOFTWARE|CONFLICTING|time|BEFORE|AFTER|SINCE")
        if not continued and not terms.follows(negation, "person|WHO|PERSON|PEOPLE|DATASET|RUN"):
            terms.remove(negation)
            verb.tag = "UNMAPPED" if verb.tag == "MAPPED" else "UNREVIEWED"
            verb.text = negation.text
