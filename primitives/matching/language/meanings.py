"""What a whole value means: its synonyms, the country that it names, or that it is missing."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

import pycountry

from harmolog.primitives.matching.data import data_file, preferred, word_set
from harmolog.primitives.matching.language.words import Words, fold, joined, terms, tokens, words
from harmolog.primitives.tables.column_words import missing_words

Closeness = Literal["same", "short", "near"]
_CLOSENESS: tuple[Closeness, ...] = ("same", "short", "near")
OPPOSITE = {"yes": "no", "no": "yes", "positive": "negative", "negative": "positive"}
_LONGEST_ABBREVIATION = 4
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DAMAGE = re.compile(
    rf"\d\d?(?:[-/ ]|\. ?){_MONTH}(?:[-/ ]\d{{2,4}})?|{_MONTH}[-/ ]\d\d?|\d{{4}}-\d\d-\d\d(?:[ T]00:00:00)?"
    r"|#(?:value!|ref!|div/0!|name\?|num!|null!|#+)|\d\.\d+e\+\d+",
    re.I,
)
_LEADING_CODE = re.compile(r"[(\[]?(?:-?\d+(?:\.0+)?\s*[-:=.,;|)\]_ ]*|[a-z]\s*(?:[:=.)\]]|- |\())\s*(?=\(?[^\W\d])")
_EXPLANATION = re.compile(r"[:=,;(\[|]|\s[-/]|-\s|[-_ ]\d+$")


@dataclass(frozen=True, eq=False)
class Meaning:
    """One entry of meanings.toml or missing_words.toml, which explain the fields."""

    name: str
    same: Sequence[str]
    short: Sequence[str] = ()
    near: Sequence[str] = ()
    beside: str | None = None
    missing: bool = False
    answer: bool = False


class Sense(NamedTuple):
    meaning: Meaning
    closeness: Closeness


def senses(text: str) -> Sequence[Sense]:
    """What the whole text may mean."""
    return _senses().get(_key(text), ())


def means(text: str, meaning: str) -> bool:
    return any(sense.meaning.name == meaning for sense in senses(text))


def is_missing_word(text: str) -> bool:
    """Whether the text says that there is no value, as `NA`, `[Not Available]` and `UNK` do. `None` does not."""
    return any(sense.meaning.missing for sense in senses(text))


def mentions_missing(text: str) -> bool:
    """Whether the text holds a phrase for a missing value, as `Smoking history not available` does."""
    spaced = f" {' '.join(words(text))} "
    return any(phrase in spaced for phrase in _missing_phrases())


def paraphrase(text: str) -> Words:
    """The terms in order, with close words read as one, and likewise the ways to say that something is not recorded."""
    said = f" {' '.join(words(text))} "
    for phrase in data_file("words")["unrecorded"]:
        said = said.replace(f" {phrase} ", " unknown ")
    related = preferred("words", "related")
    return tuple(related.get(word, word) for word in terms(said) if word != "for")


def is_damaged(text: str) -> bool:
    """Whether a spreadsheet has turned the value into a date, an error or a rounded number."""
    return _DAMAGE.fullmatch(text.strip()) is not None


def answer_of(text: str) -> str | None:
    """`yes`, `no`, `positive` or `negative`, where the text only answers what its header asks."""
    return next((sense.meaning.name for sense in senses(text) if sense.meaning.answer), None)


def depends_on_column(text: str) -> bool:
    """Whether the text takes its meaning from its header, as yes, absent, positive, other and a single letter do."""
    parts = tokens(text)
    if len(parts) == 1 and len(parts[0]) == 1:
        return True
    return any(
        answer_of(core) is not None or tokens(core)[0] in {"other", "others", "yes"} or _key(core) in _relative()
        for core in _cores(text)
    )


def is_ambiguous(text: str) -> bool:
    """Whether the text means other things in other diseases, as `ACC`, `I` and `Cervical` do."""
    bare = text.strip().replace(".", "")
    short = bare.isalpha() and (len(bare) == 1 or (bare.isupper() and len(bare) <= _LONGEST_ABBREVIATION))
    return (short and not is_missing_word(text)) or fold(text) in word_set("ambiguous")


def yes_or_no(text: str) -> str | None:
    """The answer that the text gives, whatever code or explanation comes with it."""
    answers = (answer_of(core) for core in _cores(text) if not is_missing_word(core))
    found = next(filter(None, answers), None) if not is_missing_word(text) else None
    return {"positive": "yes", "negative": "no"}.get(found or "", found)


def _cores(text: str) -> list[str]:
    """The text, then without a code before it and a remark after it: `1 - Yes (confirmed)` comes down to `yes`."""
    plain = fold(text)
    coded = _LEADING_CODE.match(plain)
    rest = plain[coded.end() :].lstrip("(") if coded else plain
    head = _EXPLANATION.split(rest, maxsplit=1)[0].strip()
    both = [part.strip() for part in head.split("/")]
    translated = both[:1] if len(both) == 2 and answer_of(both[0]) == answer_of(both[1]) else []
    cores = [core for core in (rest, head, *translated) if any(map(str.isalpha, core))]
    lettered = [plain[0]] if coded and plain[0] in "yn" else []
    return [text, *cores, *lettered]


def _key(text: str) -> str:
    return joined(terms(text))


@cache
def _relative() -> frozenset[str]:
    return frozenset(map(_key, data_file("words")["relative"]))


@cache
def _meanings() -> list[Meaning]:
    missing = (
        Meaning(name, kind["same"], near=kind.get("near", ()), missing=True) for name, kind in missing_words().items()
    )
    return [*(Meaning(name, **entry) for name, entry in data_file("meanings").items()), *missing]


@cache
def _senses() -> dict[str, list[Sense]]:
    found = defaultdict(list)
    for meaning in _meanings():
        for closeness in _CLOSENESS:
            for key in dict.fromkeys(map(_key, getattr(meaning, closeness))):
                found[key].append(Sense(meaning, closeness))
    return dict(found)


@cache
def _missing_phrases() -> list[str]:
    texts = (text for meaning in _meanings() if meaning.missing for text in (*meaning.same, *meaning.near))
    return [f" {' '.join(words(text))} " for text in texts if len(text) > 5]


def country_named(text: str) -> str | None:
    """The three-letter code of the country that has this name."""
    return _country_names().get(terms(text))


def country_coded(text: str) -> str | None:
    """The three-letter code of the country that has this code of two or three letters."""
    country = pycountry.countries.get(alpha_2=text.strip()) or pycountry.countries.get(alpha_3=text.strip())
    return country.alpha_3 if country else None


@cache
def regions() -> dict[str, set[str | None]]:
    """For the folded name of each state or province, the three-letter codes of the countries that have one."""
    found = defaultdict(set)
    for region in pycountry.subdivisions:
        found[fold(region.name)].add(country_coded(region.country_code))
    return dict(found)


@cache
def _country_names() -> dict[tuple[str, ...], str]:
    fields = ("name", "official_name", "common_name")
    listed = {getattr(c, field, c.name): c.alpha_3 for c in pycountry.countries for field in fields}
    common = {name: code for code, names in data_file("countries").items() for name in names}
    return {terms(name): code for name, code in (listed | common).items()}
