"""The steps that led to some decisions, in plain words."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict
from sqlalchemy import Connection
from sqlmodel import col

from harmolog.lineage.database.sql_files import load_query
from harmolog.lineage.decisions.decision import Candidate, Decision
from harmolog.lineage.decisions.lookup import get_decisions
from harmolog.lineage.graph.reading import StoredNode, among, attach_links, find_nodes
from harmolog.lineage.graph.tables import Link, Node
from harmolog.lineage.memory.identity import SAME
from harmolog.lineage.queries.history import put_back
from harmolog.lineage.queries.links import get_nodes, links_from
from harmolog.lineage.queries.wording import describe_call, describe_node, offers_in
from harmolog.server.runs.kinds.registry import typed
from harmolog.server.runs.sentences import describe_decision, subject_of

_ANCESTRY = load_query(__package__, "ancestry.sql")
_TOLD_PAYLOADS = load_query(__package__, "told_payloads.sql")


class Step(BaseModel):
    """One node of a story."""

    model_config = ConfigDict(frozen=True)

    id: str
    type: str
    agent: str
    time: datetime
    summary: str
    run: str | None = None
    causes: tuple[str, ...] = ()
    """The other steps of the story that it came from."""
    candidates: tuple[Candidate, ...] = ()
    """For a call, those that it offered itself, before memory lifted any."""
    parameters: dict[str, Any] | None = None
    version: str | None = None
    """For a call, the version of what was called."""
    decision: Decision | None = None


def story(connection: Connection, ids: Iterable[str], applied: Mapping[str, Sequence[str]] | None = None) -> list[Step]:
    """Some nodes with all that they came from, and any retraction or erasure of those; oldest first, each once.

    `applied` adds outputs, each with the decisions of its own that the story is about.
    """
    applied = applied or {}
    seeds = [*ids, *applied, *(id for decisions in applied.values() for id in decisions)]
    return with_endings(connection, connection.scalars(_ANCESTRY, {"ids": seeds}).all(), applied)


def with_endings(
    connection: Connection, ids: Sequence[str], causes: Mapping[str, Sequence[str]] | None = None
) -> list[Step]:
    """Some nodes as steps, with the retractions and erasures that ended them."""
    ended = defaultdict(list)
    for id, ending in links_from(connection, ids, "wasInvalidatedBy"):
        ended[ending].append(id)
    return steps_of(connection, [*ids, *ended], {**(causes or {}), **ended})


def steps_of(
    connection: Connection, ids: Sequence[str], causes: Mapping[str, Sequence[str]] | None = None
) -> list[Step]:
    """Some nodes as steps, oldest first. `causes` stands in for the links of the nodes that it names."""
    decisions = {decision.id: decision for decision in get_decisions(connection, ids)}
    sources = [typed(decision).source for decision in decisions.values()]
    nodes = {node.id: node for node in _nodes_to_tell(connection, list(ids), sources)}
    makers = [made for node in nodes.values() if node.type == "result" for made in _maker(node)]
    nodes |= {node.id: node for node in get_nodes(connection, makers, links=True)}
    undone = put_back(connection, among(Link.subject, decisions))
    return told(nodes, decisions, _models(connection, nodes.values()), undone, causes or {})


def _nodes_to_tell(connection: Connection, ids: list[str], sources: list[str]) -> list[StoredNode]:
    """With only the links and the parts of payloads that a step tells of. The rest grows with the run."""
    nodes = find_nodes(connection, among(Node.id, ids))
    attach_links(connection, nodes, col(Link.relation) != "hadMember")
    payloads = {row.node_id: row.told for row in connection.execute(_TOLD_PAYLOADS, {"ids": ids, "sources": sources})}
    return [replace(node, payload=payloads.get(node.id)) for node in nodes]


def told(
    nodes: Mapping[str, StoredNode],
    decisions: Mapping[str, Decision],
    models: Mapping[str, str],
    undone: Collection[str],
    causes: Mapping[str, Sequence[str]],
) -> list[Step]:
    """A result and the call that made it are one step to a reader, so `nodes` must hold both."""
    results = {made: node for node in nodes.values() if node.type == "result" for made in _maker(node)}
    shown_as = {id: id for id in nodes} | {result.id: call for call, result in results.items()}
    subjects = _subjects(nodes, decisions)
    steps = []
    for node in sorted(nodes.values(), key=lambda node: (node.time, node.seq)):
        if shown_as[node.id] != node.id:
            continue
        result = results.get(node.id)
        if node.id in decisions:
            details = _decision_details(node, decisions[node.id], by_undo=node.id in undone)
        elif node.type == "call":
            details = _call_details(node, result, subjects[result.id] if result else [], models.get(node.id))
        else:
            details = {"agent": node.author, "summary": describe_node(node)}
        sources = causes.get(node.id, [*_sources(node), *(_sources(result) if result else ())])
        own = tuple(dict.fromkeys(shown_as[id] for id in sources if id in shown_as))
        steps.append(Step(id=node.id, type=node.type, time=node.time, run=node.run_id, causes=own, **details))
    return steps


def _maker(result: StoredNode) -> list[str]:
    return result.objects("wasGeneratedBy")[:1]


def _sources(node: StoredNode) -> list[str]:
    return [*node.objects("wasDerivedFrom"), *node.objects("wasRevisionOf"), *node.objects("used")]


def _subjects(nodes: Mapping[str, StoredNode], decisions: Mapping[str, Decision]) -> dict[str, list[str]]:
    """By the id of a result, the columns or values that it was evidence on."""
    subjects = defaultdict(list)
    for decision in decisions.values():
        for source in _sources(nodes[decision.id]):
            subjects[source].append(typed(decision).source)
    return subjects


def _models(connection: Connection, nodes: Iterable[StoredNode]) -> dict[str, str]:
    """By the id of a call, the model that answered it."""
    calls = (node for node in nodes if node.type == "call")
    asked = {call.id: id for call in calls for id in call.objects("wasAssociatedWith") if id.startswith("model-")}
    names = {model.id: model.attributes["name"] for model in get_nodes(connection, set(asked.values()))}
    return {call: names[model] for call, model in asked.items()}


def _decision_details(node: StoredNode, decision: Decision, *, by_undo: bool) -> dict[str, Any]:
    agent, summary = node.actor, describe_decision(decision)
    if by_undo and decision.status == "open":
        summary = f"{agent} undid an answer, so {subject_of(decision)} is open again."
    elif by_undo:
        summary = f"{agent} undid an answer, which put this back: {summary}"
    elif node.objects("wasDerivedFrom", SAME):
        summary = f"{agent} changed the column's attributes, and kept this: {summary}"
    else:
        agent = decision.author or agent
    return {"agent": agent, "summary": summary, "candidates": decision.candidates, "decision": decision}


def _call_details(
    call: StoredNode, result: StoredNode | None, subjects: Sequence[str], model: str | None
) -> dict[str, Any]:
    offers = offers_in(result.payload, subjects) if result and result.payload else {}
    return {
        "agent": model or call.attributes.get("name", call.actor),
        "summary": describe_call(call, model, offers, erased=result is not None and result.payload is None),
        "candidates": next(iter(offers.values()), ()),
        "parameters": call.attributes.get("parameters"),
        "version": call.attributes.get("version"),
    }
