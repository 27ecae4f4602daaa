"""Which part of the graph an export holds."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, Connection, select
from sqlmodel import col

from harmolog.lineage.graph.chain import Edge
from harmolog.lineage.graph.projects import SYSTEM, find_project
from harmolog.lineage.graph.reading import StoredNode, among, find_nodes
from harmolog.lineage.graph.tables import Link, Node
from harmolog.lineage.graph.vocabulary import Relation
from harmolog.lineage.queries.links import links_from
from harmolog.lineage.queries.runs import Run

_TO_AGENTS = ("wasAttributedTo", "wasAssociatedWith", "actedOnBehalfOf")


@dataclass(frozen=True)
class Implied:
    """A node that is no record of its own, but follows from records: a cell, or a call in a failed operation."""

    id: str
    type: str
    attributes: dict[str, Any]
    payload: dict[str, Any] = field(default_factory=dict)
    links: list[Edge] = field(default_factory=list)


@dataclass
class Excerpt:
    nodes: list[StoredNode]
    withheld: list[StoredNode]
    """Nodes of other projects, of which nothing but the id and the type may leave."""
    implied: list[Implied]
    redacted: Collection[str] = ()
    """The nodes whose payload is not all here."""

    def edges(self) -> list[Edge]:
        """Each relation once, and only those whose two ends are here."""
        ids = {node.id for node in (*self.nodes, *self.withheld)} | {node.id for node in self.implied}
        edges = [edge for node in self.nodes for edge in node.links]
        edges += [edge for node in self.implied for edge in node.links]
        return [edge for edge in dict.fromkeys(edges) if edge.subject in ids and edge.object in ids]


def project_excerpt(connection: Connection, project_id: str) -> Excerpt:
    return _closed(connection, project_id, _load(connection, col(Node.project_id) == project_id))


def run_excerpt(connection: Connection, run: Run) -> Excerpt:
    nodes = _load(connection, col(Node.run_id) == run.id) + _load(connection, among(Node.id, run.dataset_ids))
    # Files are read before their run exists, so those calls do not carry its id.
    readings = {id for node in nodes if node.type == "dataset" for id in node.objects("wasGeneratedBy")}
    readings |= _subjects(connection, "wasInformedBy", (node.id for node in nodes if node.type == "operation"))
    nodes += _load(connection, among(Node.id, readings), col(Node.run_id).is_(None))
    return _closed(connection, run.project_id, nodes)


def output_excerpt(connection: Connection, run: Run, output: StoredNode) -> Excerpt:
    """What vouches for one output: its run's decisions and sign-offs, and what in that run they came from.

    Of other runs it has only the precedents that were reused, with their authors and any retraction.
    """
    seeds = among(Node.type, ("decision", "question", "signoff")), col(Node.run_id) == run.id
    given = [run.project_id, run.id, run.standard_id, *run.dataset_ids, output.id, output.attributes["spec"]]
    fresh, found = _load(connection, among(Node.id, given)) + _load(connection, *seeds), dict[str, StoredNode]()
    system = find_project(connection, SYSTEM)
    visible = among(Node.project_id, [run.project_id, system.id if system else run.project_id])
    while fresh:
        found |= {node.id: node for node in fresh}
        outside = {id for node in fresh for id in _referred(node, whole=False)}
        endings = links_from(connection, (node.id for node in fresh), "wasInvalidatedBy")
        # Not an erasure, which lists all that another dataset ever led to.
        outside |= {ending for _, ending in endings if ending.startswith("retraction-")}
        # Files are read before their run exists, so those calls do not carry its id.
        outside |= {id for node in fresh if node.type == "dataset" for id in node.objects("wasGeneratedBy")}
        inside = {id for node in fresh if node.run_id == run.id for id in _referred(node, whole=True)}
        own = col(Node.run_id) == run.id, ~among(Node.type, ("output", "spec"))
        fresh = _load(connection, among(Node.id, outside - found.keys()), visible)
        fresh += _load(connection, among(Node.id, inside - outside - found.keys()), *own)
    return Excerpt(sorted(found.values(), key=lambda node: (node.time, node.seq)), [], [])


def steps_excerpt(connection: Connection, project_id: str, ids: Iterable[str]) -> Excerpt:
    """Some nodes, with the results of those that are calls."""
    nodes = _load(connection, among(Node.id, ids))
    results = _subjects(connection, "wasGeneratedBy", (node.id for node in nodes if node.type == "call"))
    return _closed(connection, project_id, nodes + _load(connection, among(Node.id, results)))


def _closed(connection: Connection, project_id: str, core: list[StoredNode]) -> Excerpt:
    """Adds what `core` refers to. Of those nodes it follows only who made them, their precedents and their end."""
    system = find_project(connection, SYSTEM)
    open_to = {project_id, system.id if system else project_id}
    found: dict[str, StoredNode] = {}
    fresh, whole = core, True
    while fresh:
        found |= {node.id: node for node in fresh}
        followed = [node for node in fresh if node.project_id in open_to]
        endings = links_from(connection, (node.id for node in followed if node.kind == "entity"), "wasInvalidatedBy")
        wanted = {id for node in followed for id in _referred(node, whole)} | {ending for _, ending in endings}
        fresh, whole = _load(connection, among(Node.id, wanted - found.keys())), False
    ordered = sorted(found.values(), key=lambda node: (node.time, node.seq))
    nodes = [node for node in ordered if node.project_id in open_to]
    withheld = [node for node in ordered if node.project_id not in open_to]
    return Excerpt(nodes, withheld, [call for node in nodes for call in _calls_of_failure(node)])


def _referred(node: StoredNode, whole: bool) -> Iterator[str]:
    for edge in node.links:
        if whole or edge.relation in _TO_AGENTS or edge.role == "precedent":
            yield from (edge.subject, edge.object)


def _calls_of_failure(node: StoredNode) -> Iterator[Implied]:
    calls = node.payload.get("calls", ()) if node.type == "operation" and node.payload else ()
    for number, attributes in enumerate(calls, 1):
        id = f"call-{node.id.removeprefix('operation-')}-{number}"
        yield Implied(id, "call", attributes | {"result": None}, links=[Edge(id, "wasInformedBy", node.id)])


def _load(connection: Connection, *conditions: ColumnElement[bool]) -> list[StoredNode]:
    return find_nodes(connection, *conditions, payloads=True, links=True)


def _subjects(connection: Connection, relation: Relation, objects: Iterable[str]) -> set[str]:
    query = select(col(Link.subject)).where(among(Link.object, objects), col(Link.relation) == relation)
    return set(connection.scalars(query))
