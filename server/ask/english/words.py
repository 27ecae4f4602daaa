"""Cutting a text into words, and the words' meanings."""

import itertools
import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

Phrase = tuple[str, ...]
_WORD = re.compile(
    r"""
    \d{4}-\d\d-\d\d(?:[T\ ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)? | \d{4}-\d\d(?![\d-])
    | (?<![\w.])-?(?:\d{1,3}(?:,\d{3})+|\d+|(?=\.\d))(?:\.\d+)?(?![^\W_])
    | [^\W_]+?(?=n't\b) | n't\b | (?<=\w)'[sd]\b | [^\W_]+ | -> | [<>=!]= | (?<=\w)-(?!\w)
    | [^\w\s,.?!;:()/'"`-]
    """,
    re.VERBOSE,
)
_QUOTED = re.compile(r"""(?<!\w)(["'`])(.+?)\1(?!\w)""")
_QUOTES = str.maketrans("‘’“”", "''\"\"")


@dataclass(frozen=True)
class Word:
    text: str
    quote: str | None = None
    """The whole quotation that it stands in."""

    @property
    def key(self) -> str:
        return self.text.casefold()


def words_of(question: str) -> list[Word]:
    question = _plain(question)
    quotes = list(_QUOTED.finditer(question))
    return [
        Word(found.group(), next((q[2] for q in quotes if q.start() < found.start() < q.end()), None))
        for found in _WORD.finditer(question)
    ]


def phrase_of(text: str) -> Phrase:
    """The same for any letter case and punctuation, though `<5` is not `>5`, nor `ER+` `ER-`."""
    return tuple(word.casefold() for word in _WORD.findall(_plain(text)))


def mentions(question: str, name: str) -> bool:
    return f" {' '.join(phrase_of(name))} " in f" {' '.join(phrase_of(question))} "


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).translate(_QUOTES)


@dataclass(frozen=True)
class Vocabulary:
    tags: dict[Phrase, tuple[str, ...]]
    """A filler has none."""
    aliases: dict[str, list[Phrase]]
    orders: frozenset[str]
    compounds: frozenset[str]
    courtesies: frozenset[str]
    no_slips: frozenset[str]
    sites: frozenset[str]
    choosers: frozenset[str]


@cache
def vocabulary() -> Vocabulary:
    written = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text())
    lists = ("orders", "compounds", "courtesies", "no_slips", "sites", "choosers")
    meanings = {"": written["filler"], **written["tags"]}
    return Vocabulary(
        tags={phrase: tuple(tags.split()) for tags, listed in meanings.items() for phrase in _phrases(listed)},
        aliases={name: _phrases(listed) for name, listed in written["aliases"].items()},
        **{name: frozenset(re.findall(r"\w+", written[name])) for name in lists},
    )


def _phrases(listed: str) -> list[Phrase]:
    choices = ([part.split("|") for part in re.split(r"[()]", phrase)] for phrase in listed.split(","))
    return [tuple("".join(chosen).split()) for parts in choices for chosen in itertools.product(*parts)]


@cache
def slips() -> dict[str, str]:
    """Mistyped words, each with the one word that it can stand for.

    None stands for a filler: "dose" would become "does", and drop out of the question.
    """
    tags, meant = vocabulary().tags, defaultdict(set)
    known = {word for phrase in tags for word in phrase if word.isalpha()}
    for word in known:
        for slip in _slips_of(word):
            meant[slip].add(word)
    sure = {slip: words.pop() for slip, words in meant.items() if len(words) == 1 and slip not in known}
    return {slip: word for slip, word in sure.items() if tags.get((word,)) != () and slip not in vocabulary().no_slips}


def _slips_of(word: str) -> Iterator[str]:
    """An inner letter swapped, doubled or lost. A wrong letter, or a lost one in a short word, often makes a word."""
    for at in range(1, len(word) - 1) if len(word) > 3 else ():
        yield word[:at] + word[at + 1] + word[at] + word[at + 2 :]
        yield word[:at] + word[at] + word[at:]
        if len(word) > 5:
            yield word[:at] + word[at + 1 :]


def respelled(words: Phrase, place: int) -> str:
    """What the word at that place stands for, if it is no name."""
    word, known = words[place], vocabulary()
    if place and words[place - 1] in known.choosers and word.removesuffix("s") in known.sites:
        return "datasets" if word.endswith("s") else "dataset"
    return slips().get(word, word)


def tags_in(question: str) -> set[str]:
    """What its words, and its pairs of words, can mean."""
    typed, tags = phrase_of(question), vocabulary().tags
    words = tuple(respelled(typed, place) for place in range(len(typed)))
    return {tag for at in range(len(words)) for length in (1, 2) for tag in tags.get(words[at : at + length], ())}
