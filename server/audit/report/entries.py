"""A run's decisions as a report lists them."""

from collections.abc import Iterator
from datetime import datetime
from typing import Self

from harmolog.lineage.decisions.decision import Candidate, Decision
from harmolog.lineage.decisions.lookup import find_decisions, get_decisions, of_run
from harmolog.lineage.graph.reading import StoredNode
from harmolog.lineage.queries.history import retractions, successors
from harmolog.lineage.queries.links import get_nodes
from harmolog.primitives.engine.conversion import convert
from harmolog.primitives.engine.steps.check import Check
from harmolog.primitives.standards.standard import Attribute, Standard
from harmolog.primitives.units.numbers import parse_number
from harmolog.server.audit.report.content import Change, Entry, Precedent
from harmolog.server.privacy.disclosure import WITHHELD
from harmolog.server.privacy.discretion import Discretion
from harmolog.server.runs.assumptions import assumptions_of
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.kinds.categorical import CategoricalDecision
from harmolog.server.runs.kinds.categorical import discretion as discretion_of
from harmolog.server.runs.kinds.filter import FilterDecision
from harmolog.server.runs.kinds.registry import in_column_order, typed
from harmolog.server.runs.kinds.require import RequireDecision
from harmolog.server.runs.kinds.value import ValueDecision
from harmolog.server.runs.loading import load_run
from harmolog.server.runs.stored import StoredOutput

ERASED = "[erased]"
_CAPPED = "the standard reports a value beyond its limit at the limit"
_AS_THEY_ARE = {
    *("id", "kind", "dataset", "column", "attribute"),
    *("by", "author", "time", "rows", "unreviewed", "standing"),
}


class Entries:
    def __init__(self, stored: StoredOutput, standard: Standard, discretion: Discretion) -> None:
        self.stored, self.standard, self.discretion, connection = stored, standard, discretion, stored.connection
        self.ever = list(map(typed, find_decisions(connection, of_run(stored.run.id))))
        self._known = {node.id: node.actor_known for node in get_nodes(connection, (d.id for d in self.ever))}
        self._precedents = {d.id: d for d in get_decisions(connection, {d.reused for d in self.ever if d.reused})}

    @classmethod
    def of(cls, stored: StoredOutput) -> Self:
        state = load_run(stored.connection, stored.run)
        return cls(stored, state.standard, discretion_of(state))

    def applied(self) -> list[Entry]:
        """The steps that shape the tables, and then column by column, in the order of the sources."""
        columns = ((name, column) for name, dataset in self.stored.datasets.items() for column in dataset.columns)
        return [self.entry(decision) for decision in in_column_order(self.stored.decisions, columns)]

    def since(self, time: datetime) -> list[Entry]:
        """Oldest first, without the questions that have been answered."""
        later = (d for d in self.ever if d.time and d.time > time)
        return [self.entry(d) for d in later if d.status != "open" or d.standing == "current"]

    def changes(self) -> list[Change]:
        """Oldest first. An answer to a question is no change, nor is a person's confirmation of what stood."""
        ended = [d for d in self.ever if d.status != "open" and d.standing in ("revised", "retracted")]
        ids = [decision.id for decision in ended]
        later, withdrawn = successors(self.stored.connection, ids), retractions(self.stored.connection, ids)
        found = [c for old in ended for c in self._changes(old, later.get(old.id, []), withdrawn.get(old.id))]
        return sorted(found, key=lambda change: change.time or self.stored.node.time)

    def _changes(self, old: RunDecision, new: list[Decision], retraction: StoredNode | None) -> Iterator[Change]:
        before, after = self.entry(old), [self.entry(typed(decision)) for decision in new]
        reopened = retraction and all(decision.time == retraction.time for decision in new)
        if not reopened and any((d.status, d.target, d.value) != (old.status, old.target, old.value) for d in new):
            first = after[0]
            yield Change(
                kind="correction", time=first.time, author=first.author, reason=first.reason, before=before, after=after
            )
        if retraction:
            why = self._reason(old, retraction.payload["why"], by_person=True) if retraction.payload else ERASED
            yield Change(
                kind="retraction", time=retraction.time, author=retraction.actor, reason=why, before=before, after=[]
            )

    def entry(self, decision: RunDecision) -> Entry:
        attribute = self.standard.by_name.get(decision.attribute or "")
        capped = attribute is not None and _is_capped(decision, attribute)
        ruled, past = decision.context.rule_target, self._precedents.get(decision.reused or "")
        automatic = decision.by in (None, "rule") and not decision.unreviewed
        return Entry(
            **decision.model_dump(include=_AS_THEY_ARE),
            status=decision.effect,
            value=self._value(decision),
            target=decision.target if capped else self._target(decision),
            author_known=self._known[decision.id],
            reason=_CAPPED if capped and automatic else self._reason(decision, decision.reason),
            rejected=self._rejected(decision),
            overruled=ruled if decision.by and ruled != decision.target and self._allows(decision, ruled) else None,
            precedent=Precedent.model_validate(past, from_attributes=True) if past else None,
            assumptions=[clause for each in assumptions_of(decision) for clause in each.clauses(quoting=False)],
            cells=self.stored.node.attributes["cells"].get(decision.id, 0),
            capped=capped,
        )

    def _allows(self, decision: RunDecision, target: str | None) -> bool:
        return not isinstance(decision, ValueDecision) or self.discretion.allows_target(decision, target)

    def _target(self, decision: RunDecision) -> str | None:
        if decision.erased and decision.status == "accepted":
            return decision.attribute if decision.maps else ERASED
        if decision.about_rows and decision.target:
            return self.discretion.of_a_person(decision.target, short_numbers=False)
        return decision.target if self._allows(decision, decision.target) else WITHHELD

    def _value(self, decision: RunDecision) -> str | None:
        if decision.erased:
            return ERASED if decision.quotes_cells or decision.shapes or decision.about_rows else None
        if decision.value is None or not (decision.quotes_cells or decision.about_rows):
            return decision.value
        if isinstance(decision, ValueDecision | CategoricalDecision):
            column = self.discretion.column(decision.dataset, decision.column)
            return WITHHELD if column.objection(decision.value) else decision.value
        step = decision.table_step()
        reads = [(name.dataset, name.column) for name in step.reads()] if step else []
        if isinstance(decision, RequireDecision):
            tested = Check.model_validate(decision.step).tested
            reads = [(d.dataset, d.column) for d in self.ever if d.maps and d.attribute in tested]
        if isinstance(decision, FilterDecision | RequireDecision):
            return self.discretion.condition(decision.value, reads)
        return self.discretion.expression(decision.value, reads)

    def _reason(self, decision: RunDecision, reason: str, *, by_person: bool = False) -> str:
        if decision.erased:
            return ERASED
        if decision.about_rows and decision.by != "user" and not by_person:
            return ""  # It may quote a filter. The list of checks says the rest.
        if decision.shapes and decision.by != "user" and not by_person and self._value(decision) != decision.value:
            return WITHHELD
        return self.discretion.reason(decision, reason, by_person=by_person)

    def _rejected(self, decision: RunDecision) -> list[Candidate]:
        """Their reasons can quote other datasets, and stay in the record."""
        others = (c for c in decision.candidates if c.target != decision.target and self._allows(decision, c.target))
        return [Candidate(target=candidate.target, score=round(candidate.score, 4)) for candidate in others]


def _is_capped(decision: RunDecision, attribute: Attribute) -> bool:
    """The value became a bound of its attribute, which is not what it says itself."""
    number = parse_number(decision.target or "") if isinstance(decision, ValueDecision) else None
    if number is None or float(number) not in (attribute.minimum, attribute.maximum):
        return False
    fault = convert(decision.value or "", attribute, decision.context.unit).fault
    beyond = "above" if float(number) == attribute.maximum else "below"
    return fault == beyond or (fault is not None and attribute.capped and number != 0)
