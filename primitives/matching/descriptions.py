"""What a description, a group header or a header says that an attribute does not."""

import re
from collections.abc import Iterator

from harmolog.primitives.matching.context import organs_in
from harmolog.primitives.matching.language.headers import Wording, phrases_of, vocabulary, wording
from harmolog.primitives.matching.language.names import Names, first_sentence, is_path_to, names_of, sentences
from harmolog.primitives.matching.language.two_parts import abbreviates, read_legend
from harmolog.primitives.standards.standard import Attribute
from harmolog.primitives.tables.profile import ColumnProfile
from harmolog.primitives.units.units import listed_unit

_LABEL_WORDS = 4
"""A text of up to so many words is a label, in which each word counts. A longer one is prose."""
_VALUES_READ = 40
_STEM = 4
_OWNER = re.compile(r"\w+['’]s\b|\b(?:of|for|in) (?:the |an? )?\w+", re.IGNORECASE)
_NUMBERED = re.compile(r"\d+$")


def described_otherwise(column: ColumnProfile, attribute: Attribute, names: Names) -> frozenset[str]:
    """Words of the description that make the column something else, as `of the donor` and `of nausea` do.

    No list can hold all that a weight may be of. So a word that bears on the name counts unless it is known to be
    harmless. Further off, it counts only if it is known to change what is spoken of.
    """
    header, known = wording(column.name), vocabulary()
    # A display name that repeats the header often comes before the description proper.
    texts = map(wording, sentences(column.description.replace("=", " ")))
    text = next((each for each in texts if not each.gist <= header.gist), None)
    if text is None or listed_unit(text.text) or text.gist <= wording(attribute.description.replace("=", " ")).gist:
        return frozenset()
    near = _bearing_on_name(text, header, names)
    theirs = {word for name in names if name.exact for word in name.wording.words}
    opposed = {word for group in known.contrasts if group & theirs for word in group} - known.time_units - {"date"}
    shifting = (known.shifting | opposed).intersection(text.words).difference(_value_words(column, attribute))
    reversing = known.reversing & near if "yes" not in text.words else frozenset()
    turning = (shifting | reversing) - theirs - header.gist - set(wording(attribute.description).words)
    # A long name leaves little room for a second meaning, and prose that words it anew is full of other words.
    reworded = len(text.words) > _LABEL_WORDS and not header.gist <= set(text.words)
    if (len(header.gist) > 2 and attribute.type == "category") or (len(header.gist) > 1 and reworded):
        near &= _owners(text)
    return turning | _unexplained(near, text, column, attribute, names)


def _owners(text: Wording) -> set[str]:
    """The words that say whose or what's a thing is."""
    return {word for found in _OWNER.finditer(text.text) for word in wording(found[0]).words}


def _bearing_on_name(text: Wording, header: Wording, names: Names) -> set[str]:
    """All the words of a label. Of prose, the phrases that hold a word of the name, or else the first."""
    known, phrases = vocabulary(), phrases_of(text.text)
    own = header.gist.union(*(name.wording.gist for name in names if name.origin != "description"))
    naming = [phrase for phrase in phrases if (own - known.vague - known.harmless or own).intersection(phrase.words)]
    if not naming and (len(names) == 1 or any(abbreviates(word.upper(), text.text) for word in header.tokens)):
        return set()  # It spells the name out, or we know no other wording of the name to compare it with.
    counted = [text] if len(text.words) <= _LABEL_WORDS else naming or phrases[:1]
    return {word for phrase in counted for word in phrase.words}


def grouped_otherwise(group: str, column: ColumnProfile, attribute: Attribute, names: Names) -> frozenset[str]:
    """Words of a group header that do more than name a part of a form, as `Donor` does and `Demographics` does not."""
    text = wording(group)
    return _unexplained(set(text.words) - vocabulary().sections, text, column, attribute, names)


def asks_the_same(column: ColumnProfile, attribute: Attribute) -> bool:
    """Whether a yes, a no or a bare number means under this header what it means under the attribute's name."""
    (names,), known = names_of([attribute]), vocabulary()
    if is_path_to(column.name, attribute):
        return True
    own, described = names[0].wording, first_sentence(column.description)
    if own.gist <= known.vague | known.weak and "result" in own.words:
        return True  # `test_result` asks nothing of its own.
    # A visit's number, as in `smoker_2`, leaves the question as it is.
    header = wording(column.name if any(map(str.isdigit, own.text)) else _NUMBERED.sub("", column.name))
    same = any(_says_the_same(text, name.wording) for text in (header, described) if text.words for name in names)
    return (same or _ends_name(header, own)) and not described_otherwise(column, attribute, names)


def _says_the_same(text: Wording, name: Wording) -> bool:
    idle = vocabulary().weak | vocabulary().answering
    return text.tokens == name.tokens or set(text.words) - idle == set(name.words) - idle != set()


def _ends_name(text: Wording, name: Wording) -> bool:
    """Whether the name only puts a heading before the text: `obgyn_lactating` does, and `lost_to_followup` does not."""
    known, heading = vocabulary(), name.tokens[: -len(text.tokens)]
    turning = (known.reversing | known.shifting) & wording(" ".join(heading)).gist or known.ignored & set(heading)
    return bool(text.tokens) and name.tokens == heading + text.tokens and not turning


def _unexplained(
    said: set[str], text: Wording, column: ColumnProfile, attribute: Attribute, names: Names
) -> frozenset[str]:
    known, header = vocabulary(), wording(column.name)
    theirs = {word for name in names for word in name.wording.words}
    theirs.update(wording(attribute.description).words, wording(attribute.node or "").words, header.words)
    rest = said - theirs - known.harmless - known.joining - known.weak - known.time_units
    rest -= set(_value_words(column, attribute))
    # The weight of a tumor is another weight, but the grade of a lung tumor is the tumor's grade.
    if ("tumor" in theirs or len(header.gist) > 1) and known.tumors.intersection(text.words):
        rest = {word for word in rest - known.tumors if not organs_in(word)}
    stems = tuple(word for word in header.gist if len(word) >= _STEM)
    return frozenset(
        word for word in rest if len(word) > 1 and not re.search(r"\d", word) and not word.startswith(stems)
    )


def _value_words(column: ColumnProfile, attribute: Attribute) -> Iterator[str]:
    """A description may list the answers."""
    listed = (*attribute.values, *attribute.labels.values()) if len(attribute.values) <= _VALUES_READ else ()
    for text in (*list(column.counts)[:_VALUES_READ], *listed, *read_legend(column.description).values()):
        yield from wording(text).words
