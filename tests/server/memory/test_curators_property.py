"""Two curators work on one run at random, beside a model of what should stand. A second run follows memory."""

import random
from dataclasses import dataclass, field

import pytest

from harmolog.primitives.errors import InputError
from tests.server.memory.cases import standard
from tests.server.memory.mapping_sets import MANUAL, load

PEOPLE, VALUES, TARGETS = ("ada", "bo"), ("odd", "queer"), ("alpha", "beta", "gamma")
COLUMN, ATTRIBUTES = "Q7", ("left", "right")
TABLE = f"tumour,{COLUMN}\n" + "odd,up\nqueer,down\n" * 2
STANDARD = standard(left=["up", "down"], right=["up", "down"])
STEPS = 30


@dataclass(eq=False)
class Word:
    """What a person said. It stays one object however often it is corrected away and put back."""

    subject: str
    target: str
    author: str
    entered_by: str
    approved: bool = False
    retracted: bool = False

    @property
    def facts(self):
        return self.subject, self.target, self.author


@dataclass
class Request:
    subject: str
    before: list[Word]
    after: list[Word]
    overtaken_by: "Request | None" = None
    overtook: "Request | None" = None


@dataclass
class Model:
    standing: dict[str, list[Word]] = field(default_factory=lambda: {s: [] for s in (*VALUES, COLUMN)})
    requests: dict[str, list[Request]] = field(default_factory=lambda: {name: [] for name in PEOPLE})
    newest: dict[str, Request | None] = field(default_factory=dict)
    imports: dict[str, Word] = field(default_factory=dict)
    rejected: set[tuple[str, str]] = field(default_factory=set)
    """What was retracted, or corrected after it was reused."""

    def remembered(self):
        return [word for words in (*self.standing.values(), self.imports.values()) for word in words]

    def answer(self, person, subject, targets):
        before = self.standing[subject]
        old = {word.target: word for word in before}
        after = [old.get(target) or Word(subject, target, person, person) for target in targets]
        request = Request(subject, before, after, overtook=self.newest.get(subject))
        if request.overtook:
            request.overtook.overtaken_by = request
        self.standing[subject], self.newest[subject] = after, request
        self.requests[person].append(request)

    def undoable(self, person):
        for request in reversed(self.requests[person]):
            if any(word.retracted for word in request.after):
                return None
            if request.overtaken_by is None:
                return request
        return None

    def undo(self, person):
        request = self.undoable(person)
        self.requests[person].remove(request)
        self.standing[request.subject] = [word for word in request.before if not word.retracted]
        self.newest[request.subject] = request.overtook
        if request.overtook:
            request.overtook.overtaken_by = None

    def retract(self, person, word):
        word.retracted = True
        self.rejected.add((word.subject, word.target))
        if word in self.standing[word.subject]:
            self.standing[word.subject] = [other for other in self.standing[word.subject] if other is not word]
            self.requests[person].clear()
        self.imports = {id: other for id, other in self.imports.items() if other is not word}


def facts(decision):
    return decision.value or decision.column, decision.target, decision.author


class Team:
    def __init__(self, curator, seed):
        self.curator, self.dice, self.model, self.files = curator, random.Random(seed), Model(), 0
        given = {"answers": "column,tumour,,tumour\n", "target_file": STANDARD, "write_output": False}
        self.run = curator.named("cy").run({"a": TABLE}, reuse=False, **given)
        self.follower = curator.named("cy").run({"b": TABLE}, **given)
        curator.do("set_policy", project="default", second_review=True)
        self.look()

    def look(self):
        followed = self.curator.do("resume", run=self.follower.run, write_output=False).decisions
        self.reuses = [d for d in followed if d.by == "precedent"]
        entries = self.curator.do("list_memory").entries
        self.precedents = [e.decision for e in entries if e.role == "precedent" and e.decision.author != "cy"]
        self.rejections = {facts(e.decision)[:2] for e in entries if e.role == "rejection"}
        self.used = {facts(e.decision)[:2] for e in entries if e.uses and e.decision.run}

    def pick(self):
        """A word of the model, and its decision."""
        word = self.dice.choice(self.model.remembered())
        return word, next(d.id for d in self.precedents if facts(d) == word.facts)

    def answer(self, person, name):
        """Where an answer stands, this corrects it, or adds to a column's attributes."""
        subject = self.dice.choice([*VALUES, COLUMN])
        if subject == COLUMN:
            targets = self.dice.sample(ATTRIBUTES, self.dice.choice([1, 2]))
            rows = [{"kind": "column", "column": COLUMN, "target": target} for target in targets]
        else:
            targets = [self.dice.choice(TARGETS)]
            rows = [{"kind": "value", "column": "tumour", "value": subject, "target": targets[0]}]
        if {word.target for word in self.model.standing[subject]} == set(targets):
            return
        person.do("answer_in_queue", run=self.run.run, answers=rows)
        self.model.rejected |= {(s, target) for s, target in self.used if s == subject and target not in targets}
        self.model.answer(name, subject, targets)

    def undo(self, person, name):
        if self.model.undoable(name):
            person.do("undo", run=self.run.run)
            self.model.undo(name)
        else:
            with pytest.raises(InputError, match="nothing to undo"):
                person.do("undo", run=self.run.run)

    def retract(self, person, name):
        if self.model.remembered():
            word, id = self.pick()
            person.do("retract", decision=id, why="Wrong.")
            self.model.retract(name, word)

    def approve(self, person, name):
        for word in self.model.remembered():
            id = next(d.id for d in self.precedents if facts(d) == word.facts)
            if word.approved or name == word.entered_by:
                with pytest.raises(InputError, match="does not wait" if word.approved else "your own"):
                    person.do("approve", decisions=[id])
            else:
                person.do("approve", decisions=[id])
                word.approved = True

    def load(self, person, name):
        self.files += 1
        word = Word(self.dice.choice(VALUES), self.dice.choice(TARGETS), f"author {self.files}", name)
        row = f"{word.subject}\tskos:exactMatch\t{word.target}\t{MANUAL}\t{word.author}"
        self.model.imports[load(person, row, target="clinic").id] = word

    def unload(self, person, name):
        if self.model.imports:
            id = self.dice.choice(list(self.model.imports))
            person.do("retract", decision=id, why="The wrong file.")
            del self.model.imports[id]

    def step(self):
        name = self.dice.choice(PEOPLE)
        acts = [self.answer, self.undo, self.approve, self.retract, self.load, self.unload]
        (act,) = self.dice.choices(acts, weights=[8, 6, 4, 1, 1, 1])
        print(name, act.__name__)
        act(self.curator.named(name), name)
        self.look()

    def check(self):
        model, words = self.model, self.model.remembered()
        decisions = self.curator.show(self.run).decisions
        given = [facts(d) for d in decisions if d.by == "user" and d.author != "cy"]
        assert sorted(given) == sorted(word.facts for standing in model.standing.values() for word in standing)
        assert sorted(map(facts, self.precedents)) == sorted(word.facts for word in words)
        waiting = self.curator.do("list_unapproved", project="default").decisions
        assert sorted(map(facts, waiting)) == sorted(word.facts for word in words if not word.approved)
        # A rejection is listed until someone says it again.
        assert model.rejected - {word.facts[:2] for word in words} <= self.rejections <= model.rejected
        approved = {word.facts[:2] for word in words if word.approved}
        reused = {facts(d)[:2] for d in self.reuses}
        assert reused <= approved
        for value in VALUES:
            agreed = {said for said in approved if said[0] == value}
            assert len(agreed) != 1 or agreed <= model.rejected | reused


@pytest.mark.parametrize("seed", range(3))
def test_the_record_agrees_with_a_model_after_each_step(curator, seed):
    team = Team(curator, seed)
    for _ in range(STEPS):
        team.step()
        team.check()
    assert curator.do("verify").faults == []
    remembered = curator.do("list_memory")
    curator.do("rebuild")
    assert curator.do("list_memory") == remembered
