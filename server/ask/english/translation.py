"""From a question to the one query that it can mean."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import filterfalse, groupby

from harmolog.server.ask.english.answers import answer
from harmolog.server.ask.english.assumptions import Assumptions, Rival, notes
from harmolog.server.ask.english.hedges import drop_hedges
from harmolog.server.ask.english.lexicon import Lexicon
from harmolog.server.ask.english.output import read_output
from harmolog.server.ask.english.output_names import OutputNames
from harmolog.server.ask.english.reach import asks_twice, tests_a_superlative
from harmolog.server.ask.english.record import Reading
from harmolog.server.ask.english.select import Select, one_of
from harmolog.server.ask.english.standalone import is_order, refers_back
from harmolog.server.ask.english.subjects import Subject, all_subjects
from harmolog.server.ask.english.terms import Name, Terms, Unread
from harmolog.server.ask.english.tidying import Setting, tidy
from harmolog.server.ask.english.words import Word, respelled, vocabulary, words_of

_TAGS = {"attribute": "column", "target": "value"}
_LONGEST_QUESTION = 60


class Translator:
    def __init__(self, names: Iterable[Name], setting: Setting, output: OutputNames | None = None) -> None:
        self._record = Lexicon()
        for name in names:
            self._record.add(_TAGS.get(name.kind, name.kind), name)
        self._readers: list[tuple[Lexicon, Callable[[Terms], Select]]] = [
            (self._record, partial(_read_record, setting))
        ]
        if output:
            self._readers.insert(0, (output.lexicon(), partial(read_output, names=output)))

    def sql(self, question: str) -> str | None:
        """None where no reading accounts for every word, or where two that are as likely differ."""
        return self._sql(question, Assumptions())

    def rivals(self, question: str) -> list[Rival]:
        """The queries that it would be, with each of the reading's assumptions overturned in turn."""
        taken = self._sql(question, assumptions := Assumptions())
        others = {name: self._sql(question, Assumptions(overturned=name)) for name in sorted(assumptions.made)}
        changes = [
            Rival(None, f'"{typed.text}" was read as "{read.text}".')
            for typed, read in zip(words_of(question), self._words(question), strict=True)
            if typed != read
        ]
        return changes + [Rival(sql, notes()[name]) for name, sql in others.items() if sql and sql != taken]

    def _sql(self, question: str, assumptions: Assumptions) -> str | None:
        words = self._words(question)
        if not 0 < len(words) <= _LONGEST_QUESTION or is_order(words):
            return None
        for lexicon, read in self._readers:
            if queries := _likeliest(lexicon, read, words, assumptions):
                return queries.pop() if len(queries) == 1 else None
        return None

    def _words(self, question: str) -> list[Word]:
        """With slips of the finger put right. A word that could be a name stays as it is."""
        words = words_of(question)
        keys = tuple(word.key for word in words)
        for place, word in enumerate(words):
            is_plain = not word.quote and (word.text.islower() or place == 0)
            if is_plain and (meant := respelled(keys, place)) != word.key and not self._is_named(word.key):
                words[place] = Word(meant)
        return words

    def _is_named(self, word: str) -> bool:
        """No value is meant by "per site", though a standard has many with that word in them."""
        is_site = (singular := word.removesuffix("s")) in vocabulary().sites
        forms = (word, singular) if is_site else (word,)
        tags = {tag for lexicon, _ in self._readers for form in forms for tag in lexicon.tags_of(form)}
        return bool(tags & {"field", "column"} if is_site else tags)

    def unknown_word(self, question: str) -> str | None:
        words = self._words(question)[:_LONGEST_QUESTION]
        place = max(lexicon.first_unknown(words) for lexicon, _ in self._readers)
        return words[place].quote or words[place].text if place < len(words) else None


def _likeliest(
    lexicon: Lexicon, read: Callable[[Terms], Select], words: list[Word], assumptions: Assumptions
) -> set[str]:
    queries = set()
    for _, taggings in groupby(lexicon.taggings(words), lambda tagging: tagging.cost):
        for tagging in filterfalse(refers_back, taggings):
            with suppress(Unread):
                drop_hedges(terms := Terms(tagging.terms, assumptions))
                if not asks_twice(terms):
                    queries.add(str(read(terms)))
        if queries:
            break
    return queries


def _read_record(setting: Setting, terms: Terms) -> Select:
    tags = {term.tag for term in terms.all}
    tidy(terms, setting)
    # A bare name asks nothing.
    if all(term.tag.islower() for term in terms.all) or [term.tag for term in terms.all] == ["WHO", "person"]:
        raise Unread
    if tests_a_superlative(terms):
        raise Unread

    for subject in all_subjects():
        if subject.cues & (tags | {term.tag for term in terms.all}):
            with suppress(Unread):
                return _read_as(subject, Terms(terms.all, terms.assumptions), setting)
    raise Unread


def _read_as(subject: Subject, terms: Terms, setting: Setting) -> Select:
    reading = Reading(terms, subject)
    # With a run at hand, a question that names no other place is about that run.
    if setting.run and "RUN" in subject.fields and not terms.has("run|RUN|decision"):
        reading.implied.append(one_of("run_id", [setting.run]))
    select = answer(reading)
    # "By" is idle before a doer, and before a column it asks for groups that were not made.
    if any(terms.precedes(term, "column|value") for term in terms.left("BY")):
        raise Unread
    terms.require_spent("WHAT|AND|OWN|EVER|BY|TO|FROM|ORIGIN|SOURCE")
    return select
