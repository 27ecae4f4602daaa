"""Matching the values of one column to its attribute: read by rules, accept or ask, and rank what is asked."""

from collections.abc import Mapping, Sequence

from harmolog.primitives.matching.context import NO_CONTEXT, TableContext
from harmolog.primitives.matching.embedding import LEXICAL_NOTE, Embedder, load_embedder
from harmolog.primitives.matching.language.meanings import depends_on_column
from harmolog.primitives.matching.language.words import header_words
from harmolog.primitives.matching.methods import Method, resolve_method
from harmolog.primitives.matching.numbers.odd_values import odd_values, refused_texts
from harmolog.primitives.matching.results import Candidate, Hint, Matches
from harmolog.primitives.matching.values.accept import Judge
from harmolog.primitives.matching.values.completion import implied_words
from harmolog.primitives.matching.values.glossary import Term
from harmolog.primitives.matching.values.score import rank_by_method, ranked
from harmolog.primitives.matching.values.shortlist import Column, Shortlist, hinted, unworded
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile

VERSION = "3"

_ENOUGH_TO_SHOW_A_STYLE = 100
"""Earlier answers teach how a terminology words things. Fewer of them, or on a shorter list, only mislead."""
_Ranked = dict[str, list[Candidate]]


def match_column_values(
    column: ColumnProfile,
    counts: Mapping[str, int],
    attribute: Attribute,
    *,
    unit: str | None = None,
    method: str | Method = "mix",
    hints: Sequence[Hint] = (),
    context: TableContext = NO_CONTEXT,
    terms: Sequence[Term] = (),
) -> Matches:
    """A match for each value of a category, for each odd number or date, and for text that its attribute refuses.

    `unit` is the column's unit, or the order of its dates. Without it, numbers are taken to be in the attribute's unit.
    `terms` are what vocabularies know of the permissible values, and of the column's codes.
    """
    plain = None if method in ("mix", "lexical") else resolve_method(method)
    if attribute.identifier or attribute.type == "text":
        return Matches(matches=refused_texts(counts, attribute), method="rules", version=VERSION)
    if attribute.type != "category":
        return Matches(matches=odd_values(column.name, counts, attribute, unit), method="rules", version=VERSION)
    # A plain method stands in for the rules too, so under it only the same text is accepted.
    judge = Judge(column, attribute, counts, context, tuple(terms), form_only=plain is not None)
    ranks, ran = _by_method(judge, plain) if plain else _by_evidence(judge, hints, by_meaning=method == "mix")
    return ran.model_copy(update={"matches": tuple(judge.match(text, ranks.get(text, ())) for text in counts)})


def _by_method(judge: Judge, method: Method) -> tuple[_Ranked, Matches]:
    ranks = {doubt.text: list(doubt.ruled) for doubt in judge.doubts}
    worded = [doubt.text for doubt in judge.doubts if doubt.wording]
    for text, found in zip(worded, rank_by_method(method, worded, judge.lexicon), strict=True):
        ranks[text] += found
    return ranks, Matches(matches=(), method=method.name, version=method.version)


def _by_evidence(judge: Judge, hints: Sequence[Hint], *, by_meaning: bool) -> tuple[_Ranked, Matches]:
    """The candidates of each open value, and the method that really ran."""
    needs_model = by_meaning and any(doubt.wording for doubt in judge.doubts)
    embedder = load_embedder() if needs_model else None
    degraded = needs_model and not embedder
    return {each.doubt.text: ranked(each) for each in shortlists(judge, hints, embedder)}, Matches(
        matches=(),
        method="mix" if by_meaning and not degraded else "lexical",
        version=f"{VERSION}+{embedder.name}" if embedder else VERSION,
        notes=(LEXICAL_NOTE,) if degraded else (),
    )


def shortlists(judge: Judge, hints: Sequence[Hint], embedder: Embedder | None) -> list[Shortlist]:
    lexicon = judge.lexicon
    permitted = set(lexicon.values)
    # A yes under another header is no guide.
    hints = [hint for hint in hints if hint.target in permitted and not depends_on_column(hint.source)]
    doubts = hinted(judge.doubts, hints)
    worded = [doubt for doubt in doubts if doubt.wording and permitted]
    lists = [unworded(doubt) for doubt in doubts if not doubt.wording]
    if not worded:
        return lists
    said = frozenset(header_words(judge.column.name)).difference(lexicon.header)
    implied = said | implied_words([doubt.text for doubt in worded], lexicon)
    examples = hints if min(len(hints), len(permitted)) >= _ENOUGH_TO_SHOW_A_STYLE else ()
    return lists + Column(judge.glossary.names, implied, judge.accepted, examples, embedder).shortlists(worded)
