"""What speaks against a column being an attribute, however high its score."""

from collections.abc import Iterator

from harmolog.primitives.matching.columns.pair import Pair, quoted
from harmolog.primitives.matching.context import against_attribute, subject_of
from harmolog.primitives.matching.descriptions import described_otherwise, grouped_otherwise
from harmolog.primitives.matching.language.headers import vocabulary, wording
from harmolog.primitives.matching.language.meanings import is_missing_word
from harmolog.primitives.matching.numbers.spread import other_scale
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.column_kinds import is_free_text
from harmolog.primitives.tables.column_words import names_personal_text
from harmolog.primitives.tables.profile import ColumnProfile

FREE_TEXT = "it holds free text, which can name people and would be copied as it is"
_ENOUGH_FIT = 0.5
_ROWS_TO_TELL_A_FLAG = 10
_HOLDS = {"identifier": "identifiers", "number": "numbers", "date": "dates", "category": "words", "text": "text"}
_TAKES = {"category": "listed values", "integer": "whole numbers", "number": "numbers", "date": "dates", "text": "text"}


def against_in_file(pair: Pair) -> Iterator[str]:
    """What the description, the group header, the table's subject and its disease say against the pair."""
    column, attribute, context = pair.column, pair.attribute, pair.context
    if said := described_otherwise(column, attribute, pair.names):
        yield f"the column's description says {quoted(said)}, and the attribute does not"
    if (group := context.groups.get(column.name)) and grouped_otherwise(group, column, attribute, pair.names):
        yield f"it stands under the group header {group!r}, which the attribute does not speak of"
    about = wording(f"{attribute.node or ''} {attribute.name} {attribute.description}").words
    if (subject := subject_of(column, context)) and not wording(subject).gist.issubset(about):
        yield f"it may be the {subject}'s and not the patient's: {context.subject_evidence}"
    if other_disease := against_attribute(column, attribute, context):
        yield other_disease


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


def copies_free_text(column: ColumnProfile, attribute: Attribute) -> bool:
    return attribute.type == "text" and is_free_text(column.name, column.kind, column.counts)


def objections(pair: Pair) -> Iterator[str]:
    """What the rest of the file says against the pair, its faults, and all else that does not bear the name out."""
    if copies_free_text(pair.column, pair.attribute):
        yield FREE_TEXT
    yield from against_in_file(pair)
    yield from faults(pair)
    if pair.evidence["path"]:
        return
    if pair.attribute.type == "category" and pair.evidence["values"] and not _enough_fit(pair):
        yield "too few of its values are permissible as they stand"
    if pair.attribute.identifier and pair.column.kind != "identifier" and not pair.evidence["identical"]:
        yield "its values do not look like identifiers"
    if pair.attribute.node and pair.attribute.type != "category" and _is_vague(pair):
        yield f"the name is vague, and this attribute belongs to {pair.attribute.node!r}"
    if pair.attribute.type in ("integer", "number"):
        yield from _numeric_objections(pair)


def difference(pair: Pair) -> str | None:
    """How the header says more or less than the attribute's name."""
    if pair.same_name:
        return None
    if pair.said_name:
        # Beside a name of one word, such as `grade`, another word says too much of what is meant.
        explained = len(pair.said_name.wording.gist) > 1 and _values_explain(pair)
        return None if explained or _lists_values(pair) else f"the header also says {quoted(pair.extra_words)}"
    if subject := subject_of(pair.column, pair.context):
        return f"only the table says that it is the {subject}'s: {pair.context.subject_evidence}"
    names = [name.wording.gist for name in pair.names if name.exact]
    nearest = max(names, key=lambda gist: (len(gist & pair.header.gist), -len(gist)))
    if not nearest & pair.header.gist:
        return "the header does not name it"
    if missing := nearest.difference(pair.header.words):
        return f"the header does not say {quoted(missing)}"
    return "the header has its words in another order"


def is_plausible(pair: Pair) -> bool:
    """Whether the pair can be taken unread: its header may say too little, but nothing speaks against it."""
    known, column = vocabulary(), pair.column
    extra = pair.header.gist.difference(*(name.wording.words for name in pair.names))
    if pair.attribute.identifier:
        unfit = names_personal_text(column.name) or known.shifting & extra or column.distinct == 1 < column.rows
        return not unfit and not any(objections(pair))
    if extra - known.harmless - (known.tumors if len(pair.header.gist) > 2 else set()) and not _values_explain(pair):
        return False
    # Under a name of the attribute, values in other words are questions of their own.
    named = pair.attribute.type == "category" and pair.evidence["known"]
    return not any([*against_in_file(pair), *faults(pair)] if named else objections(pair))


def _lists_values(pair: Pair) -> bool:
    """As `Sex (M/F)` does."""
    values = [wording(value).gist for value in pair.column.counts if not is_missing_word(value)]
    return 1 < len(values) == len(pair.extra_words) and pair.extra_words == frozenset().union(*values)


def _values_explain(pair: Pair) -> bool:
    """Whether each value repeats the header's other words, and is surely permissible with them."""
    values = [value for value in pair.column.counts if not is_missing_word(value)]
    repeated = all(pair.extra_words.issubset(wording(value).words) for value in values)
    return repeated and 1 < pair.evidence["values_sure"] == pair.evidence["values"]


def _enough_fit(pair: Pair) -> bool:
    """Under the attribute's very name, two sure values bear it out, however many rare wordings stand beside them."""
    # A long name is not met by chance, so under it values in other words only count if they are another attribute's.
    long_name = pair.evidence["identical"] and len(pair.header.gist) > 1 and pair.column.kind != "number"
    if long_name and pair.evidence["best_fit"] < _ENOUGH_FIT:
        return True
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
