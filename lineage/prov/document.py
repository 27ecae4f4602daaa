"""An excerpt as a document of the `prov` library."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from prov.constants import PROV
from prov.model import ProvDocument

from harmolog.lineage.graph.chain import Edge
from harmolog.lineage.graph.reading import StoredNode
from harmolog.lineage.graph.vocabulary import KINDS
from harmolog.lineage.prov.excerpt import Excerpt
from harmolog.lineage.prov.terms import (
    ID,
    NAMESPACES,
    PAYLOAD,
    RECORD,
    TERM,
    Attribute,
    attributes_of,
    is_plain,
    types_of,
)

_RECORD_FIELDS = ("project_id", "run_id", "seq", "time", "actor", "actor_known", "hash", "payload_digest")


def document_of(excerpt: Excerpt) -> ProvDocument:
    document = ProvDocument(namespaces=NAMESPACES)
    for node in excerpt.nodes:
        more = [*attributes_of(PAYLOAD, node.payload or {}), *_record_attributes(node)]
        more += [(RECORD["redacted"], True)] if node.id in excerpt.redacted else []
        _declare(document, node.id, node.type, node.kind, node.attributes, more)
    for node in excerpt.withheld:
        _declare(document, node.id, node.type, node.kind, {}, [(RECORD["withheld"], True)])
    for implied in excerpt.implied:
        more = [*attributes_of(PAYLOAD, implied.payload), (RECORD["implied"], True)]
        _declare(document, implied.id, implied.type, KINDS.get(implied.type, "entity"), implied.attributes, more)
    edges = excerpt.edges()
    specs = {node.id for node in excerpt.nodes if node.type == "spec"}
    plans = {edge.subject: edge.object for edge in edges if edge.relation == "used" and edge.object in specs}
    for edge in edges:
        _relate(document, edge, plans)
    return document


def _record_attributes(node: StoredNode) -> list[Attribute]:
    fields = {name: getattr(node, name) for name in _RECORD_FIELDS} | {"actor": node.author}
    if node.payload_digest and node.payload is None:
        fields["erased"] = True
    return [(RECORD["time"], fields.pop("time")), *attributes_of(RECORD, fields)]


def _declare(
    document: ProvDocument, id: str, type: str, kind: str, fields: Mapping[str, Any], more: list[Attribute]
) -> None:
    name = fields.get("name")
    label = name if isinstance(name, str) and is_plain(name) else type
    attributes = [*types_of(type, kind), (PROV["label"], label), *attributes_of(TERM, fields), *more]
    if kind == "activity":
        document.activity(ID[id], *_span(fields), attributes)
    else:
        (document.agent if kind == "agent" else document.entity)(ID[id], attributes)


def _span(fields: Mapping[str, Any]) -> tuple[datetime | None, datetime | None]:
    if "started" not in fields:
        return None, None
    started = datetime.fromisoformat(fields["started"])
    return started, started + timedelta(seconds=fields["seconds"]) if "seconds" in fields else None


def _relate(document: ProvDocument, edge: Edge, plans: Mapping[str, str]) -> None:
    subject, object = ID[edge.subject], ID[edge.object]
    # A link's role is left out. The type of its object says as much, and with it PROV-O would lose the plain triple.
    if edge.relation == "wasAssociatedWith" and edge.subject in plans:
        document.wasAssociatedWith(subject, object, ID[plans[edge.subject]])
    else:
        getattr(document, edge.relation)(subject, object)
