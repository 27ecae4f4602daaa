"""Matching the values of one column to its attribute: retrieve by rules, score by likeness, accept or ask."""

from collections.abc import Mapping, Sequence

from harmolog.primitives.matching.context import NO_CONTEXT, TableContext
from harmolog.primitives.matching.embedding import LEXICAL_NOTE, load_embedder
from harmolog.primitives.matching.language.meanings import is_missing_word
from harmolog.primitives.matching.methods import Method, resolve_method
from harmolog.primitives.matching.numbers.odd_values import odd_values, refused_texts
from harmolog.primitives.matching.results import Candidate, Hint, Matches
from harmolog.primitives.matching.values.accept import Judge
from harmolog.primitives.matching.values.retrieve import LIKELY
from harmolog.primitives.matching.values.score import Ranker, rank_by_hints, rank_by_method
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile

VERSION = "2"
MAX_EMBEDDED = 500
"""Only the commonest open values are ranked by meaning, which costs a hundred times what spelling does."""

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
) -> Matches:
    """A match for each value of a category, for each odd number or date, and for text that its attribute refuses.

    `unit` is the column's unit, or the order of its dates. Without it, numbers are taken to be in the attribute's unit.
    """
    plain = None if method in ("mix", "lexical") else resolve_method(method)
    if attribute.identifier or attribute.type == "text":
        return Matches(matches=refused_texts(counts, attribute), method="rules", version=VERSION)
    if attribute.type != "category":
        return Matches(matches=odd_values(column.name, counts, attribute, unit), method="rules", version=VERSION)
    # A plain method stands in for the rules too, so under it only the same text is accepted.
    judge = Judge(column, attribute, counts, context, form_only=plain is not None)
    asked = sorted((text for text in counts if judge.verdicts[text].objection), key=lambda text: -counts[text])
    if plain:
        ranked = dict(zip(asked, rank_by_method(plain, asked, judge.lexicon), strict=True))
        ran = Matches(matches=(), method=plain.name, version=plain.version)
    else:
        ranked, ran = _by_likeness(judge, asked if judge.lexicon.values else [], by_meaning=method == "mix")
    hinted = rank_by_hints(hints, asked, judge.lexicon)
    matches = (judge.match(text, [*ranked.get(text, ()), *hinted.get(text, ())]) for text in counts)
    return ran.model_copy(update={"matches": tuple(matches)})


def _by_likeness(judge: Judge, asked: Sequence[str], *, by_meaning: bool) -> tuple[_Ranked, Matches]:
    """The candidates of each text, and the method that really ran."""
    unclear = [text for text in asked if by_meaning and _needs_meaning(judge, text)][:MAX_EMBEDDED]
    embedder = load_embedder() if unclear else None
    ranked: _Ranked = {}
    if asked:
        ranker = Ranker(judge.lexicon, judge.column.name, asked)
        ranked = ranker.rank(unclear, embedder) | ranker.rank(sorted(set(asked) - set(unclear)))
    degraded = bool(unclear) and not embedder
    return ranked, Matches(
        matches=(),
        method="mix" if by_meaning and not degraded else "lexical",
        version=f"{VERSION}+{embedder.name}" if embedder else VERSION,
        notes=(LEXICAL_NOTE,) if degraded else (),
    )


def _needs_meaning(judge: Judge, text: str) -> bool:
    suggested = any(found.score >= LIKELY for found in judge.verdicts[text].candidates)
    return not suggested and not is_missing_word(text) and any(map(str.isalpha, text))
