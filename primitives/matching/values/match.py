"""Matching the values of one column to its attribute."""

from collections.abc import Mapping, Sequence

from harmolog.primitives.matching.embedding import LEXICAL_NOTE, load_embedder
from harmolog.primitives.matching.language.meanings import is_missing_word
from harmolog.primitives.matching.language.words import header_words
from harmolog.primitives.matching.methods import Method, resolve_method
from harmolog.primitives.matching.numbers.odd_values import odd_values
from harmolog.primitives.matching.results import Candidate, Hint, Matches
from harmolog.primitives.matching.values import score
from harmolog.primitives.matching.values.accept import Judge
from harmolog.primitives.matching.values.lexicon import lexicon_of
from harmolog.primitives.matching.values.retrieve import LIKELY, RULE_EVIDENCE
from harmolog.primitives.matching.values.score import Hints, Ranker, rank_by_method, word_index
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile

VERSION = "1"
EVIDENCE = RULE_EVIDENCE | score.EVIDENCE
MAX_EMBEDDED = 500
"""Only the commonest open values are ranked by meaning, which costs a hundred times what spelling does."""


def match_column_values(
    column: ColumnProfile,
    counts: Mapping[str, int],
    attribute: Attribute,
    *,
    unit: str | None = None,
    method: str | Method = "mix",
    hints: Sequence[Hint] = (),
) -> Matches:
    """A match for each value of a category, and for each odd number or date. Text and identifiers have none.

    `unit` is the column's unit, or the order of its dates. Without it, numbers are taken to be in the attribute's unit.
    """
    chosen = None if method in ("mix", "lexical") else resolve_method(method)
    if attribute.identifier or attribute.type == "text":
        return Matches(matches=(), method="rules", version=VERSION)
    if attribute.type != "category":
        return Matches(matches=odd_values(column.name, counts, attribute, unit), method="rules", version=VERSION)
    if chosen:
        return _by_method(Judge(column, attribute, counts, frozenset({"form"})), chosen, hints)
    return by_evidence(column, counts, attribute, EVIDENCE if method == "mix" else EVIDENCE - {"embedding"}, hints)


def by_evidence(
    column: ColumnProfile,
    counts: Mapping[str, int],
    attribute: Attribute,
    evidence: frozenset[str],
    hints: Sequence[Hint] = (),
) -> Matches:
    """The values of a category, matched with the named kinds of evidence alone."""
    judge, lexicon = Judge(column, attribute, counts, evidence), lexicon_of(attribute)
    asked = sorted((text for text in counts if judge.verdicts[text].doubt and lexicon.values), key=lambda t: -counts[t])
    unclear = [text for text in asked if _needs_meaning(judge, text)][:MAX_EMBEDDED] if "embedding" in evidence else []
    embedder = load_embedder() if unclear else None
    ranked: dict[str, list[Candidate]] = {}
    if asked:
        context = _context(judge, asked) if "context" in evidence else frozenset()
        rest = sorted(set(asked) - set(unclear))
        ranked.update(zip(unclear, Ranker(lexicon, context, embedder, evidence).rank(unclear), strict=True))
        ranked.update(zip(rest, Ranker(lexicon, context, None, evidence).rank(rest), strict=True))
    lifts, degraded = Hints(hints, lexicon), bool(unclear) and not embedder
    return Matches(
        matches=tuple(judge.match(t, [*ranked[t], *lifts.candidates(t)] if t in ranked else ()) for t in counts),
        method="mix" if "embedding" in evidence and not degraded else "lexical",
        version=f"{VERSION}+{embedder.name}" if embedder else VERSION,
        notes=(LEXICAL_NOTE,) if degraded else (),
    )


def _needs_meaning(judge: Judge, text: str) -> bool:
    found = judge.verdicts[text].candidates
    suggested = bool(found) and found[0].score >= LIKELY
    return not suggested and not is_missing_word(text) and any(map(str.isalpha, text))


def _context(judge: Judge, asked: Sequence[str]) -> frozenset[str]:
    """Words that the column implies: those of its header, and those that would complete most of its values."""
    own = frozenset(header_words(judge.column.name)) - set(judge.lexicon.header)
    return own | word_index(judge.lexicon).context(asked)


def _by_method(judge: Judge, method: Method, hints: Sequence[Hint]) -> Matches:
    """Another method's scores are not calibrated, so only exact forms are accepted."""
    asked = [text for text, verdict in judge.verdicts.items() if verdict.doubt]
    ranked = dict(zip(asked, rank_by_method(method, asked, judge.lexicon), strict=True))
    lifts = Hints(hints, judge.lexicon)
    matches = (judge.match(t, [*ranked[t], *lifts.candidates(t)] if t in ranked else ()) for t in judge.counts)
    return Matches(matches=tuple(matches), method=method.name, version=method.version)
