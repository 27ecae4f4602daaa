"""What speaks against a column being an attribute, however high its score."""

from collections.abc import Iterator

from harmolog.primitives.matching.columns.names import Pair, first_sentence, quoted
from harmolog.primitives.matching.language.headers import vocabulary, wording
from harmolog.primitives.matching.language.meanings import is_missing_word
from harmolog.primitives.matching.numbers.spread import other_scale

_ENOUGH_FIT = 0.5
_ROWS_TO_TELL_A_FLAG = 10
_HOLDS = {"identifier": "identifiers", "number": "numbers", "date": "dates", "category": "words", "text": "text"}
_TAKES = {"category": "listed values", "integer": "whole numbers", "number": "numbers", "date": "dates", "text": "text"}


def faults(pair: Pair) -> Iterator[str]:
    """What speaks against the pair, and so belongs in the candidate's reason."""
    if pair.attribute.deprecated:
        yield "the attribute is deprecated"
    if pair.attribute.system:
        yield "the standard's own system fills this attribute"
    if reversing := vocabulary().reversing & (set(pair.header.words) ^ set(pair.own_name.words)):
        yield f"{quoted(reversing)} may reverse the meaning of the values"
    if opposed := contrast(pair):
        yield opposed
    if pair.evidence["clash"]:
        takes = "identifiers" if pair.attribute.identifier else _TAKES[pair.attribute.type]
        yield f"the column holds {_HOLDS[pair.column.kind]}, and the attribute takes {takes}"
    if pair.evidence["range"]:
        yield f"its typical value, {pair.column.median:g}, is out of range"


def objections(pair: Pair) -> Iterator[str]:
    """The faults, and all else in the cells or the description that does not bear the name out."""
    yield from faults(pair)
    if pair.attribute.type == "category" and pair.evidence["values"] and not _enough_fit(pair):
        yield "too few of its values are permissible as they stand"
    if pair.attribute.identifier and pair.column.kind != "identifier" and not pair.evidence["identical"]:
        yield "its values do not look like identifiers"
    if pair.attribute.node and pair.attribute.type != "category" and _is_vague(pair):
        yield f"the name is vague, and this attribute belongs to {pair.attribute.node!r}"
    if pair.attribute.type in ("integer", "number"):
        yield from _numeric_objections(pair)
    if shifts := _described_shifts(pair):
        yield f"the column's description says {quoted(shifts)}, and the attribute does not"


def difference(pair: Pair) -> str | None:
    """How the header says more or less than the attribute's name."""
    if pair.same_name:
        return None
    if pair.said_name:
        # Beside a name of one word, such as `grade`, another word says too much of what is meant.
        explained = len(pair.said_name.wording.gist) > 1 and _values_explain(pair)
        return None if explained else f"the header also says {quoted(pair.extra_words)}"
    names = [name.wording.gist for name in pair.names if name.exact]
    nearest = max(names, key=lambda gist: (len(gist & pair.header.gist), -len(gist)))
    if not nearest & pair.header.gist:
        return "the header does not name it"
    if missing := nearest.difference(pair.header.words):
        return f"the header does not say {quoted(missing)}"
    return "the header has its words in another order"


def _values_explain(pair: Pair) -> bool:
    """Whether each value repeats the header's other words, and is surely permissible with them."""
    values = [value for value in pair.column.counts if not is_missing_word(value)]
    repeated = all(pair.extra_words.issubset(wording(value).words) for value in values)
    return repeated and 1 < pair.evidence["values_sure"] == pair.evidence["values"]


def _enough_fit(pair: Pair) -> bool:
    """Under the attribute's very name, two sure values bear it out, however many rare wordings stand beside them."""
    borne_out = pair.evidence["identical"] and pair.evidence["values_sure"] > 1
    return pair.evidence["fit"] >= (_ENOUGH_FIT / 2 if borne_out else _ENOUGH_FIT)


def _is_vague(pair: Pair) -> bool:
    return len(pair.header.words) == 1 and pair.header.gist <= vocabulary().vague


def contrast(pair: Pair) -> str | None:
    """Where the header and the attribute have words that exclude one another."""
    if pair.same_name or pair.loose_name:
        return None
    for group in vocabulary().contrasts:
        ours, theirs = group.intersection(pair.header.words), group.intersection(pair.own_name.words)
        if ours and theirs and ours.isdisjoint(theirs):
            return f"the header says {quoted(ours)} where the attribute says {quoted(theirs)}"
    return None


def _numeric_objections(pair: Pair) -> Iterator[str]:
    if pair.attribute.unit is None and pair.header.units - pair.own_name.units:
        yield f"the header's unit is {quoted(pair.header.units)}, and the attribute's may be another"
    if scale := other_scale(pair.column, pair.attribute):
        yield scale
    if coded := vocabulary().coding.intersection(pair.header.words).difference(pair.own_name.words):
        yield f"{quoted(coded)} suggests codes, and the attribute takes a quantity"
    values = {value.strip().removesuffix(".0") for value in pair.column.counts}
    many = sum(pair.column.counts.values()) >= _ROWS_TO_TELL_A_FLAG
    if values == {"0", "1"} and many and not pair.evidence["identical"]:
        yield "it holds only 0 and 1, which may stand for no and yes"


def _described_shifts(pair: Pair) -> frozenset[str]:
    """Words of the description that turn a plain header into something else, as `Sex` of the donor."""
    known = vocabulary()
    theirs = {word for name in pair.names if name.exact for word in name.wording.words}
    theirs.update(wording(pair.attribute.description).words)
    said = set(first_sentence(pair.column.description).words) - theirs - set(pair.header.words)
    opposed = {word for group in known.contrasts if group & theirs for word in group} - known.time_units
    return (known.reversing | known.shifting | opposed).intersection(said)
