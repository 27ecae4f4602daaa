"""Reading a question about the record: which rows it means, and what it wants to know of them."""

from harmolog.server.ask.english.conditions import Conditions, required
from harmolog.server.ask.english.implications import PEOPLE, implied_by
from harmolog.server.ask.english.reach import is_misread
from harmolog.server.ask.english.subjects import KINDS, Predicate, Subject
from harmolog.server.ask.english.terms import Term, Terms, Unread

_PERIODS = {"DAY": "date({})", "MONTH": "to_char({}, 'YYYY-MM')"}


class Reading:
    """Takes from the terms all that chooses rows. What is then left says how to present them: see `answers`."""

    def __init__(self, terms: Terms, subject: Subject) -> None:
        self.terms, self.subject = terms, subject
        self.conditions = Conditions(terms, subject)
        self.groups = self._take_groups()
        self.kind: str | None = None
        self.focus = self._take_nouns()
        """The tag of what is listed or counted, where the question has a noun for it."""
        self.absent = self._take_negations()
        """Whether it asks for the datasets, runs or people that have no such row."""
        self.conditions.require_consistent()
        if is_misread(self):
            raise Unread
        self.implied = list(implied_by(self))

    @property
    def says_ever(self) -> bool:
        return self.terms.has("EVER") or any(term.text == "never" for term in self.terms.all)

    @property
    def where(self) -> list[str]:
        return [*map(str, self.conditions.found), *self.implied]

    @property
    def is_dimension(self) -> bool:
        """Whether the focus is something that rows have, such as a dataset, and not the rows themselves."""
        if self.focus in KINDS:
            return KINDS[self.focus] != self.kind or (self.focus in ("ATTRIBUTE", "TARGET") and self.counts)
        return self.focus is not None and (self.focus not in self.subject.nouns or self.focus == "PRECEDENT")

    @property
    def counts(self) -> bool:
        return self.terms.has("COUNT|SPREAD|MOST|FEWEST|SHARE")

    def column_of(self, noun: str) -> str:
        if noun in PEOPLE:
            return required(self.deed_asked(noun).who)
        if noun in _PERIODS:
            return _PERIODS[noun].format(required(self.deed_asked(noun).when))
        if noun in ("DATASET", "RUN") and self._asks_for_origin():
            return required(self.subject.fields["ORIGIN"] if noun == "DATASET" else None)
        return required(self.subject.fields.get(noun))

    def _asks_for_origin(self) -> bool:
        """As in "from which datasets", and "which datasets did it borrow from"."""
        loose = [term for term in self.terms.left("FROM|ORIGIN") if not self.terms.precedes(term, "PRECEDENT")]
        return "ORIGIN" in self.subject.fields and bool(loose)

    def deed_asked(self, tag: str) -> Predicate:
        """The deed whose doer, time or reason is asked for."""
        asking = next((term for term in self.terms.all if term.tag == tag), self.terms.all[0])
        deeds = self.conditions.deeds(self.terms.after(asking) + self.terms.before(asking))
        free = [verb for verb in deeds if verb not in self.conditions.attributed] or deeds
        if self.terms.precedes(asking, "OWN") or (asking.text.startswith("author") and tag == "WHO"):
            return self.subject.own_deed
        follows_at_once = free and self.terms.after(asking)[:1] == free[:1] and tag in PEOPLE
        if len({self.conditions.deed(verb).when for verb in free}) > 1 and not follows_at_once:
            raise Unread
        return self.conditions.deed(next(iter(free), None))

    def _take_groups(self) -> list[str]:
        nouns = "|".join([*self.subject.fields, "PERSON", *_PERIODS])
        groups = ["METHOD"] if self.conditions.about("method") and self.terms.has("VERSUS") else []
        for found in self.terms.take_all(f"BY? EACH|BY {nouns} AND? {nouns}?"):
            named = [term for term in found if term.tag not in ("EACH", "BY", "AND")]
            # Without "and", a second noun starts the question proper: "for each dataset, the columns ...".
            if len(named) == 2 and found[-2].tag != "AND":
                named.pop().taken = False
            groups += [term.tag for term in named]
        return groups

    def _take_nouns(self) -> str | None:
        subject, terms = self.subject, self.terms
        known = {
            *subject.nouns,
            *(subject.fields.keys() - {"ORIGIN"}),
            *PEOPLE,
            *_PERIODS,
            *(KINDS if subject.has_kinds else ()),
        }
        asks_who = terms.has("MOST|FEWEST|NOT|ABOVE|AT_LEAST") and terms.all[0].tag == "WHO"
        spared = {"HOW", *(() if asks_who else ["WHO"]), *(() if self.counts else subject.properties)}
        nouns = [term for term in terms.all if term.tag in known - spared and self._is_free(term)]
        # In "matched from memory", the precedent is not what the question is about.
        modifiers = [t for t in nouns if self._modifies(t) or (t.tag == "PRECEDENT" and terms.follows(t, "FROM|BY"))]
        heads = [term for term in nouns if term not in modifiers]
        self.kind = self._kind(heads, modifiers) if subject.has_kinds else None
        for noun in (noun for noun in heads[1:] if not {heads[0].tag, noun.tag} <= {"WHO", "PERSON"}):
            if noun.tag not in subject.nouns and KINDS.get(noun.tag, "") != self.kind and not self._is_idle(noun):
                raise Unread
        terms.mark(*nouns)
        return heads[0].tag if heads else None

    def _is_free(self, term: Term) -> bool:
        """A call's "model" is a condition, and still the focus of "which models were called"."""
        if not term.taken or term not in self.conditions.verbs:
            return not term.taken
        singled_out = self.terms.follows(term, "WHAT") or self.terms.has("MOST|FEWEST")
        return not term.text.endswith("s") if self.terms.has("CALL") else term.text.endswith("s") or singled_out

    def _is_idle(self, noun: Term) -> bool:
        """The "datasets" of "across datasets" or "in any dataset" rules nothing out."""
        return (
            noun.tag in ("DATASET", "RUN", "PROJECT") and not noun.joined and not self.terms.has("MOST|FEWEST|number")
        )

    def _modifies(self, term: Term) -> bool:
        """The first word of "value mappings" and "dataset versions"."""
        head = next(iter(self.terms.after(term)), None)
        fits = term.tag in KINDS or term.tag == "DATASET" or term in self.conditions.verbs
        return fits and head is not None and head.joined and head.tag in self.subject.nouns and term.text[-1] != "s"

    def _kind(self, heads: list[Term], modifiers: list[Term]) -> str | None:
        tags = [term.tag for term in modifiers + heads if term in heads or term.tag != "PRECEDENT"]
        if "UNIT" in tags:
            return "unit"
        if "VALUE" in tags or "TARGET" in tags or self.conditions.about("VALUE", "TARGET"):
            return "value"
        if any(term.tag in KINDS for term in modifiers):
            return "column"
        if self.subject.nouns.intersection(tags[1:]) or self.subject.name == "questions":
            return None
        return "column" if {"COLUMN", "ATTRIBUTE"}.intersection(tags) or self._asks_of_a_column(tags) else None

    def _asks_of_a_column(self, tags: list[str]) -> bool:
        """The column is meant in "who mapped Race", and its values too in "how was Race mapped"."""
        named = self.conditions.about("COLUMN", "ATTRIBUTE")
        return (
            bool(named) and self.terms.has("MAPPED|ORIGIN") and not self.terms.has("HOW|ROWS") and "MAPPING" not in tags
        )

    def _take_negations(self) -> bool:
        negations, absent = self.terms.left("NOT|EXCEPT"), False
        for negation in negations:
            after_rows = any(t.tag in self.subject.nouns or t.tag in KINDS for t in self.terms.before(negation))
            of_rows = (after_rows and self.focus not in KINDS) or self._denies_a_version()
            if negation.tag == "NOT" and self.is_dimension and not of_rows:
                if len(negations) > 1:
                    raise Unread
                absent = negation.taken = True
            else:
                self.conditions.deny(negation)
        return absent

    def _denies_a_version(self) -> bool:
        """A dataset that alice and then bob added is one that was "not added by alice", though not "never"."""
        of_versions = self.subject.name == "datasets" and self.focus == "DATASET" and self.conditions.about("added_by")
        return bool(of_versions) and not self.says_ever and self.terms.assumes("any_version")
