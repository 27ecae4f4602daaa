"""Taking back a person's last answer. Nothing is removed: what stood before is put again, as a revision."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection
from sqlmodel import col

from harmolog.lineage.decisions.decision import ANY_COLUMN, Decision
from harmolog.lineage.decisions.lookup import STANDS, count_decisions, get_decisions
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.graph.reading import find_nodes
from harmolog.lineage.graph.tables import Node
from harmolog.lineage.memory.identity import SAME
from harmolog.lineage.queries.history import UNDOING
from harmolog.lineage.queries.links import get_nodes, subjects_of
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.edit import Edit
from harmolog.server.runs.kinds.registry import typed

_ANSWERING, _RETRACTING = ("record_answers", "record_step"), "retract"
_DEPTH = 200
_REASON = "An answer was undone."


@dataclass(frozen=True)
class LastAnswer:
    operation: str
    person: str
    standing: dict[str, RunDecision]
    """By the id of each decision or question that the operation made, it or the copy that an undo put back."""

    @property
    def answers(self) -> list[RunDecision]:
        """The person's own come first. The others are what the request kept of a column's attributes."""
        return sorted((d for d in self.standing.values() if d.by == "user"), key=lambda d: d.author != self.person)


def last_answer(connection: Connection, run_id: str, person: str) -> LastAnswer | None:
    """The person's newest request of which an answer still stands.

    None if they have retracted something since, or their answer was retracted: the one before is not what they mean.
    """
    name = col(Node.attributes)["name"].astext
    own = (col(Node.actor) == person) & name.in_((*_ANSWERING, _RETRACTING))
    done = col(Node.run_id) == run_id, col(Node.type) == "operation", col(Node.attributes)["status"].astext == "done"
    copies: dict[str, str] = {}
    undone = set()
    for node in find_nodes(connection, *done, own | (name == UNDOING), newest_first=True, limit=_DEPTH):
        if "undone" in node.attributes:
            undone.add(node.attributes["undone"])
            copies |= {old: copies.get(new, new) for old, new in node.attributes["restored"].items()}
        elif node.id not in undone:
            made = _made_by(connection, node.id, copies)
            retracted = any(d.standing == "retracted" and d.by == "user" and not d.reused for d in made.values())
            if retracted or node.attributes["name"] == _RETRACTING:
                return None
            standing = {id: typed(d) for id, d in made.items() if d.run == run_id and d.standing == "current"}
            if (found := LastAnswer(node.id, person, standing)).answers:
                return found
    return None


def _made_by(connection: Connection, operation: str, copies: Mapping[str, str]) -> dict[str, Decision]:
    types = ("decision", "question")
    made = {copies.get(id, id): id for t in types for id in subjects_of(connection, [operation], "wasGeneratedBy", t)}
    return {made[decision.id]: decision for decision in get_decisions(connection, made)}


def take_back(edit: Edit, draft: Draft, last: LastAnswer) -> None:
    connection = draft.work.connection
    restored: dict[str, str] = {}
    # A column that was given two attributes is two decisions in the place of the same one.
    in_place_of: dict[tuple[str, ...], list[RunDecision]] = defaultdict(list)
    for node in get_nodes(connection, last.standing, links=True):
        before = (*node.objects("wasRevisionOf"), *node.objects("wasDerivedFrom", "question"))
        in_place_of[tuple(sorted(before))].append(decision := last.standing[node.id])
        if before and decision.by == "user" and not node.objects("wasDerivedFrom", SAME):
            draft.corrected.append(decision)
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
    person = draft.work.caller.person
    returning = [old for old in olds if _may_return(draft.work.connection, old)]
    if not returning:
        draft.put(olds[0].reopened(_REASON), person, replaces=newer)
        return {}
    asked, decided = ([old for old in returning if (old.status == "open") is wanted] for wanted in (True, False))
    questions = [question.restated() for question in asked]
    made = draft.put_all(questions, person, grounds=[old.id for old in asked], replaces=newer, again=decided)
    return {old.id: copy.id for old, copy in zip([*asked, *decided], made, strict=True)}


def _may_return(connection: Connection, old: Decision) -> bool:
    if old.standing == "retracted":
        return False
    return not old.reused or bool(count_decisions(connection, col(DecisionRow.id) == old.reused, STANDS))


def _withdraw(edit: Edit, draft: Draft, decision: RunDecision) -> None:
    """For an answer that nothing stood before."""
    if (decision.shapes or decision.is_step) and decision.status == "accepted":
        removed = decision.settled(None, step=None, by="user", reason=_REASON)
        draft.put(removed, draft.work.caller.person, replaces=[decision])
    elif decision.column == ANY_COLUMN:
        edit.withdraw([decision], _REASON, with_roots=True, cause="undo")
    elif decision.id in draft.state.decisions:
        draft.corrected.append(decision)
        draft.put(decision.reopened(_REASON), draft.work.caller.person, replaces=[decision])
