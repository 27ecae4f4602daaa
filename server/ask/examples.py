"""Pairs of a question and its SQL: the built-in ones, and those that people have confirmed."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.resources import files

from sqlalchemy import Connection
from sqlmodel import col

from harmolog.lineage.graph.reading import among, find_nodes
from harmolog.lineage.graph.tables import Node
from harmolog.server.ask.catalogue.terms import Names, terms_of
from harmolog.server.ask.catalogue.words import phrase_of, vocabulary
from harmolog.server.ask.quoting import literal

_LITERAL = re.compile(r"'((?:[^']|'')*)'")


@dataclass(frozen=True)
class Example:
    question: str
    sql: str
    id: str | None = None
    """The record of its confirmation."""

    @property
    def literals(self) -> list[str]:
        return list(dict.fromkeys(text.replace("''", "'") for text in _LITERAL.findall(self.sql)))

    def sql_with(self, replacements: dict[str, str]) -> str:
        def replaced(found: re.Match[str]) -> str:
            text = found[1].replace("''", "'")
            return literal(replacements[text]) if text in replacements else found[0]

        return _LITERAL.sub(replaced, self.sql)


def parse_examples(text: str) -> list[Example]:
    lines = [line for line in text.splitlines() if line and not line.startswith("#")]
    return [Example(question, sql) for question, sql in zip(lines[::2], lines[1::2], strict=True)]


def built_in_examples() -> list[Example]:
    return parse_examples(files(__package__).joinpath("examples.txt").read_text())


def confirmed_examples(connection: Connection, project_ids: Iterable[str]) -> list[Example]:
    """The last word on each question. One confirmed with no SQL was withdrawn."""
    confirmed = col(Node.attributes)["confirmed"].astext == "true"
    conditions = col(Node.type) == "query", among(Node.project_id, project_ids), confirmed
    nodes = sorted(find_nodes(connection, *conditions, payloads=True), key=lambda node: node.time)
    pairs = [Example(node.payload["question"], node.payload["sql"], node.id) for node in nodes if node.payload]
    return [pair for pair in {phrase_of(pair.question): pair for pair in pairs}.values() if pair.sql]


def most_similar(question: str, examples: Sequence[Example], count: int) -> list[Example]:
    """By the cosine of TF-IDF over words and what they mean, so that "withdrew" finds "retracted"."""
    features = [_features(example.question) for example in examples]
    seen, asked = Counter(feature for found in features for feature in found), _features(question)
    weights = {feature: math.log(1 + len(examples) / times) ** 2 for feature, times in seen.items()}
    scores = [
        sum(weights[feature] for feature in sorted(found & asked))
        / math.sqrt(sum(map(weights.__getitem__, sorted(found))) or 1)
        for found in features
    ]
    return [examples[place] for place in sorted(range(len(examples)), key=lambda place: -scores[place])[:count]]


def _features(question: str) -> set[str]:
    words = [word for word in phrase_of(question).split() if vocabulary().terms.get(word) != ""]
    phrases = {" ".join(words[start : start + length]) for start in range(len(words)) for length in (1, 2)}
    return phrases | {f"<{sense.kind}>" for term in terms_of(question, {}) for sense in term.senses}


def filled(question: str, examples: Iterable[Example], names: Names) -> Example | None:
    """The example that has the question's very words, but for names of the same kinds, with those names put in."""
    examples, words = list(examples), phrase_of(question)
    if same := [example for example in examples if phrase_of(example.question) == words]:
        return same[0]
    found = {sql: example.id for example in examples if (sql := _fill(example, words, names))}
    return Example(question, *found.popitem()) if len(found) == 1 else None


def _fill(example: Example, said: str, known: Names) -> str | None:
    pattern, slots = re.escape(f" {phrase_of(example.question)} "), {}
    for place, text in enumerate(sorted(example.literals, key=len, reverse=True)):
        spelled = re.escape(f" {phrase_of(text)} ")
        if phrase_of(text) in known and pattern.count(spelled) == 1:
            pattern, slots[text] = pattern.replace(spelled, rf"\ (?P<slot{place}>.+)\ "), f"slot{place}"
    if not (found := re.fullmatch(pattern, f" {said} ")):
        return None
    fillings = {old: _of_same_kinds(old, found[slot], known) for old, slot in slots.items()}
    if any(len(texts) != 1 for texts in fillings.values()):
        return None
    return example.sql_with({old: texts.pop() for old, texts in fillings.items()})


def _of_same_kinds(old: str, new: str, known: Names) -> set[str]:
    """A name that is also of another kind could mean that one."""
    kinds, names = {name.kind for name in known[phrase_of(old)]}, known.get(new, ())
    return {name.said for name in names} if kinds == {name.kind for name in names} else set()
