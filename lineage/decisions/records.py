"""A decision as a record of the graph, and back."""

from collections.abc import Iterable

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.graph.batch import Batch, Record
from harmolog.lineage.graph.reading import StoredNode

_ATTRIBUTES = {"kind", "dataset", "column", "attribute", "status", "by", "rows", "author", "unreviewed", "reused"}
# These may quote cells: a target can be a corrected number, and a filter can name a patient.
_PAYLOAD = {"value", "target", "candidates", "reason", "step"}
_PAYLOAD_OF_CONTEXT = ("rule_target", "assumptions")


def add_decision(batch: Batch, project_id: str, decision: Decision, about: Iterable[str] = ()) -> Record:
    """Adds the node and the link to the decision that it reuses. The caller links its author and evidence."""
    attributes = decision.model_dump(mode="json", include=_ATTRIBUTES | {"context"}, exclude_defaults=True)
    payload = decision.model_dump(mode="json", include=_PAYLOAD, exclude_defaults=True)
    context = attributes.get("context", {})
    payload |= {name: context.pop(name) for name in _PAYLOAD_OF_CONTEXT if name in context}
    record = batch.add(
        project_id,
        "question" if decision.status == "open" else "decision",
        attributes,
        id=decision.id,
        run_id=decision.run,
        payload=payload,
        about=about,
    )
    return record.link("wasDerivedFrom", decision.reused, role="precedent") if decision.reused else record


def decision_of(node: StoredNode) -> Decision:
    """The decision as it was made, from a node read with its payload."""
    fields = {**node.attributes, **(node.payload or {})}
    fields["context"] = fields.get("context", {}) | {name: fields.pop(name, None) for name in _PAYLOAD_OF_CONTEXT}
    # An imported mapping may be older than its node.
    time = fields.pop("decided", node.time)
    return Decision(id=node.id, run=node.run_id, time=time, erased=node.payload is None, **fields)
