"""The catalogue: each query of queries.toml, for each of its subjects in subjects.toml."""

import re
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from harmolog.server.ask.catalogue.terms import Sense, terms_of
from harmolog.server.ask.catalogue.words import data_of

SMALL_WORDS = frozenset({"which", "by", "to", "from", "own", "per", "each"})
"""They matter inside a slot, and are needed nowhere else."""


@dataclass(frozen=True)
class Subject:
    """See subjects.toml."""

    says: str = ""
    source: str = ""
    where: str = ""
    columns: str = ""
    time: str = ""
    denial: str = "({}) IS NOT TRUE"
    nouns: list[str] = field(default_factory=list)
    wordings: list[str] = field(default_factory=list)
    words: str = ""
    shown: str = ""
    fields: dict[str, list[str]] = field(default_factory=dict)
    numbers: dict[str, str] = field(default_factory=dict)
    slots: dict[str, list[str]] = field(default_factory=dict)

    @cached_property
    def slot_terms(self) -> list[list[str]]:
        return [slot.split() for slot in self.slots]


@dataclass(frozen=True)
class Entry:
    """See queries.toml."""

    name: str
    subject: Subject
    says: str
    wordings: list[str]
    sql: str
    where: str = ""
    words: str = ""
    opens: str = ""

    @property
    def example(self) -> str:
        wording = re.sub(r"\{(?:field|measure|age)\} (?=\{(?:group|counted)\})", "", self.wordings[0])
        return re.sub(r"\{(\w+)\}", lambda slot: slot[1].upper(), wording)

    @property
    def description(self) -> str:
        return re.sub(r"\{(\w+)\}", lambda slot: slot[1].upper(), self.says.replace("{limit}", "one"))

    @cached_property
    def needs(self) -> list[frozenset[str]]:
        """The terms of each wording."""
        return [_kinds_in(wording) for wording in self.wordings]

    @cached_property
    def idle(self) -> frozenset[str]:
        """The terms that a question may have besides."""
        subject, columns = self.subject, self.subject.columns.split(", ")
        shown = [*subject.shown.split(), *(kind for kind, (sql, *_) in subject.fields.items() if sql in columns)]
        return SMALL_WORDS.union(
            self.words.split(), subject.words.split(), shown if "{columns}" in self.sql else ["total"]
        )


@cache
def _kinds_in(wording: str) -> frozenset[str]:
    terms = terms_of(wording, {slot: [Sense(slot)] for slot in re.findall(r"\{\w+\}", wording)})
    return frozenset(term.senses[0].kind if term.senses else term.text for term in terms) - SMALL_WORDS


@cache
def catalogue() -> dict[str, Entry]:
    subjects = _subjects()
    entries = [
        _entry(f"{subject}.{name}", subjects[subject], query)
        for name, query in data_of("queries.toml").items()
        for subject in query.pop("subjects").split()
    ]
    return {entry.name: entry for entry in entries}


def _entry(name: str, subject: Subject, query: dict[str, Any]) -> Entry:
    wordings = [wording.replace("{things}", noun) for wording in query["wordings"] for noun in subject.nouns or [""]]
    own = subject.wordings if query["wordings"] == ["{things}"] else []
    filled = {
        "says": query["says"].replace("{things}", subject.says),
        "wordings": list(dict.fromkeys(filter(None, own + wordings))),
    }
    return Entry(name, subject, **_on_one_line(query) | filled)


def _on_one_line(table: dict[str, Any]) -> dict[str, Any]:
    return {key: " ".join(value.split()) if isinstance(value, str) else value for key, value in table.items()}


def _subjects() -> dict[str, Subject]:
    subjects: dict[str, Subject] = {}
    for name, own in data_of("subjects.toml").items():
        like = subjects.get(own.pop("like", ""), Subject())
        own |= {key: f"{getattr(like, key)} {own.get(key, '')}" for key in ("words", "shown")}
        own |= {key: getattr(like, key) | own.get(key, {}) for key in ("fields", "numbers", "slots")}
        subjects[name] = Subject(**_on_one_line(own))
    return subjects
