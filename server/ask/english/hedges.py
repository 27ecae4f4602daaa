"""Words that add nothing to one question, and that another hangs on."""

from harmolog.server.ask.english.terms import Term, Terms, Unread

_SEQUELS = "RETRACTED|REVISED|ERASED|ANSWERED|REUSED"
_LASTING = (
    "OPEN|CURRENT|UNMAPPED|UNREVIEWED|STALE|DRAFT|UNFINISHED|GAPPED|CONFLICTING|LEFT_OUT|MAPPED|MISSING|NOT|LACK|cell"
)
_HEDGES = "LATER|STILL|JUST|ALSO|EXACTLY|ENTIRE|EVERYTHING|RECEIVED|ALONGSIDE"


def drop_hedges(terms: Terms) -> None:
    """Each becomes a filler where it is idle. No reading takes one, so anywhere else it ends the reading."""
    for hedge in terms.left(_HEDGES):
        if not _is_idle(terms, hedge):
            raise Unread
        for following in terms.after(hedge)[:1]:
            following.fillers, following.joined = (*hedge.fillers, *hedge.text.split(), *following.fillers), False
        terms.remove(hedge)
    if any(map(_is_loose, terms.all)) or any(_is_of_the_past(terms, term) for term in terms.all):
        raise Unread


def _is_idle(terms: Terms, hedge: Term) -> bool:
    opens = not terms.before(hedge)
    match hedge.tag:
        # Whatever was retracted was retracted later. "Made later" and "retracted, then reused" set an order.
        case "LATER":
            beside = terms.precedes(hedge, _SEQUELS) or terms.follows(hedge, _SEQUELS)
            return (opens and hedge.text == "then") or (beside and len(terms.left(_SEQUELS)) == 1)
        case "STILL":
            return terms.has(_LASTING) and not terms.has("RETRACTED|REVISED")
        # Further on, it means "only" or "a moment ago".
        case "JUST":
            return opens and not terms.precedes(hedge, "ADDED|STARTED|DONE|MADE|WRITTEN|ANSWERED|MAPPED")
        case "ALSO":
            return opens or terms.follows(hedge, "AND")
        case "EXACTLY":
            return not terms.follows(hedge, "MAPPED|MAPPING") and not terms.precedes(hedge, "MAPPED|MAPPING")
        case "ENTIRE":
            return bool(terms.after(hedge))
        case "EVERYTHING":
            return not any(
                t.tag.islower() or t.tag in ("WHO", "ME", "NOT", "DATASET", "RUN") for t in terms.before(hedge)
            )
        # The record does not say who saw or holds a thing.
        case "RECEIVED":
            return not terms.follows(hedge, "WHO|PEOPLE|PERSON|person|ME|MODEL") or terms.has("WHY|cell|field")
        case _:
            return not any(term.tag.islower() for term in terms.after(hedge)[:1])


def _is_loose(term: Term) -> bool:
    """A preposition that makes "about 30" other than 30, and "about bob" other than by him."""
    loosening = {"number": ("about", "within"), "person": ("about", "regarding", "concerning", "with")}
    return bool(term.fillers) and term.fillers[-1] in loosening.get(term.tag, ())


def _is_of_the_past(terms: Terms, term: Term) -> bool:
    """The views have the state that a thing is in, and not those that it was in."""
    if term.text == "no longer":
        return not terms.precedes(term, "CURRENT|OPEN")
    if term.text == "previously":
        return not terms.has(_SEQUELS)
    if term.text in ("ever", "never"):
        return terms.precedes(term, "OPEN|STALE|DRAFT|UNFINISHED|CURRENT|UNREVIEWED")
    return False
