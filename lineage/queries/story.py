"""The steps that led to some decisions, in plain words."""

from collections.abc import Sequence
from datetime import datetime
from importlib.resources import files
from typing import Any

from pydantic import BaseModel, ConfigDict
from sqlalchemy import Connection, text

from harmolog.lineage.decisions.decision import Candidate, Decision
from harmolog.lineage.decisions.lookup import get_decisions
from harmolog.lineage.decisions.sentences import describe_decision
from harmolog.lineage.graph.reading import StoredNode, among, find_nodes
from harmolog.lineage.graph.tables import Node

_ANCESTRY = text(files(__package__).joinpath("ancestry.sql").read_text())


class Step(BaseModel):
    """One node of a story."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    id: str
    type: str
    agent: str
    time: datetime
    summary: str
    run: str | None = None
    causes: tuple[str, ...] = ()
    """The earlier steps that it came from."""
    candidates: tuple[Candidate, ...] = ()
    parameters: dict[str, Any] | None = None
    decision: Decision | None = None


def story(connection: Connection, decision_ids: Sequence[str], output: StoredNode | None = None) -> list[Step]:
    """Everything that the decisions came from, oldest first, and then the output that applied them."""
    ids = connection.scalars(_ANCESTRY, {"ids": list(decision_ids)}).all()
    entities = find_nodes(connection, among(Node.id, ids), links=True)
    decisions = {decision.id: decision for decision in get_decisions(connection, ids)}
    # A result and the call that made it are one step to a reader.
    call_of = {node.id: node.objects("wasGeneratedBy")[0] for node in entities if node.type == "result"}
    calls = {node.id: node for node in find_nodes(connection, among(Node.id, call_of.values()))}
    steps = []
    for node in sorted(entities, key=lambda node: (node.time, node.seq)):
        sources = [*node.objects("wasDerivedFrom"), *node.objects("wasRevisionOf")]
        causes = tuple(call_of.get(id, id) for id in sources if id in ids)
        if node.id in decisions:
            steps.append(_decision_step(node, decisions[node.id], causes))
        elif node.id in call_of:
            informed = [decisions[e.id] for e in entities if node.id in e.objects("wasDerivedFrom", "evidence")]
            steps.append(_call_step(calls[call_of[node.id]], informed, causes))
        else:
            steps.append(_entity_step(node, causes))
    return steps + ([_entity_step(output, tuple(decision_ids))] if output else [])


def _step(node: StoredNode, agent: str, summary: str, causes: tuple[str, ...], **more: Any) -> Step:
    return Step(
        id=node.id, type=node.type, agent=agent, time=node.time, summary=summary, run=node.run_id, causes=causes, **more
    )


def _decision_step(node: StoredNode, decision: Decision, causes: tuple[str, ...]) -> Step:
    agent = decision.author or node.actor
    return _step(node, agent, describe_decision(decision), causes, decision=decision, candidates=decision.candidates)


def _call_step(call: StoredNode, informed: Sequence[Decision], causes: tuple[str, ...]) -> Step:
    name, version, seconds = (call.attributes[key] for key in ("name", "version", "seconds"))
    summary = f"{name} ({version}) ran in {seconds:.2f} s"
    candidates = informed[0].candidates if informed else ()
    if candidates:
        summary += " and offered " + ", ".join(f"{c.target} ({c.score:.2f})" for c in candidates[:3])
    return _step(call, name, summary + ".", causes, candidates=candidates, parameters=call.attributes["parameters"])


def _entity_step(node: StoredNode, causes: tuple[str, ...]) -> Step:
    sentence = {
        "dataset": "{actor} added {file} as dataset {name}, version {version} ({rows} rows).",
        "standard": "Standard {name}, version {version}.",
        "output": "The output was written ({rows} rows, SHA-256 {sha256:.12}…).",
    }.get(node.type, "{actor} recorded this {type}.")
    return _step(
        node, node.actor, sentence.format_map({"actor": node.actor, "type": node.type} | node.attributes), causes
    )
