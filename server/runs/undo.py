"""Taking back a person's last answer. Nothing is removed: what stood before is put again, as a revision."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection
from sqlmodel import col

from harmolog.lineage.decisions.decision import ANY_COLUMN, Decision
from harmolog.lineage.decisions.lookup import IS_CURRENT, STANDS, count_decisions, find_decisions, get_decisions, of_run
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.graph.batch import Agent
from harmolog.lineage.graph.reading import among, find_nodes
from harmolog.lineage.graph.tables import Node
from harmolog.lineage.queries.links import get_nodes, subjects_of
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import RULE_PLANNER, Draft
from harmolog.server.runs.edit import Edit
from harmolog.server.runs.kinds.registry import typed

_ANSWERING, _UNDOING = "record_answers", "record_undo"
_DEPTH = 200
_REASON = "An answer was undone."


@dataclass(frozen=True)
class LastAnswer:
    operation: str
    standing: dict[str, RunDecision]
    """By the id of each decision or question that the operation made, it or the copy that an undo put back."""

    @property
    def answers(self) -> list[RunDecision]:
        return [decision for decision in self.standing.values() if decision.by == "user"]


def last_answer(connection: Connection, run_id: str, person: str) -> LastAnswer | None:
    """The person's newest request of which an answer still stands."""
    named = col(Node.attributes)["name"].astext.in_((_ANSWERING, _UNDOING))
    own = col(Node.run_id) == run_id, col(Node.type) == "operation", col(Node.actor) == person, named
    copies: dict[str, str] = {}
    undone = set()
    for node in find_nodes(connection, *own, newest_first=True, limit=_DEPTH):
        if "undone" in node.attributes:
            undone.add(node.attributes["undone"])
            copies |= {old: copies.get(new, new) for old, new in node.attributes["restored"].items()}
        elif node.id not in undone and (found := _what_stands(connection, run_id, node.id, copies)).answers:
            return found
    return None


def _what_stands(connection: Connection, run_id: str, operation: str, copies: Mapping[str, str]) -> LastAnswer:
    types = ("decision", "question")
    made = {copies.get(id, id): id for t in types for id in subjects_of(connection, [operation], "wasGeneratedBy", t)}
    current = find_decisions(connection, of_run(run_id), IS_CURRENT, among(DecisionRow.id, made))
    return LastAnswer(operation, {made[decision.id]: typed(decision) for decision in current})


def take_back(edit: Edit, draft: Draft, last: LastAnswer) -> None:
    connection = draft.work.connection
    restored: dict[str, str] = {}
    # A column that was given two attributes is two decisions in the place of the same one.
    in_place_of: dict[tuple[str, ...], list[RunDecision]] = defaultdict(list)
    for node in get_nodes(connection, last.standing, links=True):
        before = (*node.objects("wasRevisionOf"), *node.objects("wasDerivedFrom", "question"))
        in_place_of[tuple(sorted(before))].append(last.standing[node.id])
    unasked = [decision for decision in in_place_of.pop((), []) if decision.by == "user"]
    for ids, newer in in_place_of.items():
        restored |= _restore(draft, list(map(typed, get_decisions(connection, ids))), newer)
    for decision in unasked:
        _withdraw(edit, draft, decision)
    draft.work.outcome |= {"undone": last.operation, "restored": restored}
    # Steps that no longer fit together must fail the undo, and not the next answer.
    if any(decision.shapes for decision in last.answers):
        draft.state.prepared()


def _restore(draft: Draft, olds: Sequence[RunDecision], newer: Sequence[Decision]) -> dict[str, str]:
    """Returns the id of each copy by that of its original."""
    draft.corrected += [decision for decision in newer if decision.by == "user"]
    if not all(_may_return(draft.work.connection, old) for old in olds):
        draft.put(olds[0].reopened(_REASON), RULE_PLANNER, replaces=newer)
        return {}
    copies = [old.restated(by=old.by, reused=old.reused, unreviewed=old.unreviewed) for old in olds]
    ids = [old.id for old in olds]
    made = draft.put_all(copies, _author(draft, olds[0]), grounds=ids, replaces=newer)
    return dict(zip(ids, (copy.id for copy in made), strict=True))


def _may_return(connection: Connection, old: Decision) -> bool:
    if old.standing == "retracted":
        return False
    return not old.reused or bool(count_decisions(connection, col(DecisionRow.id) == old.reused, STANDS))


def _author(draft: Draft, old: Decision) -> Agent:
    """Whoever puts a person's answer back answers for it."""
    if old.by == "user":
        return draft.work.caller.person
    return Agent("model", old.author or "") if old.by == "llm" else RULE_PLANNER


def _withdraw(edit: Edit, draft: Draft, decision: RunDecision) -> None:
    """For an answer that nothing stood before."""
    if decision.shapes and decision.status == "accepted":
        removed = decision.settled(None, step=None, by="user", reason=_REASON)
        draft.put(removed, draft.work.caller.person, replaces=[decision])
    elif decision.column == ANY_COLUMN:
        edit.withdraw([decision], _REASON, with_roots=True)
    elif decision.id in draft.state.decisions:
        draft.corrected.append(decision)
        draft.reopen(decision, _REASON)
