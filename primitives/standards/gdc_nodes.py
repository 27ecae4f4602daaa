"""The official GDC dictionary: its nodes as attributes."""

import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.documents import Schema, as_list, as_mapping, as_text
from harmolog.primitives.standards.properties import property_attribute
from harmolog.primitives.standards.references import Located, References
from harmolog.primitives.standards.standard import Attribute

CREDIT = "GDC data dictionary, Genomic Data Commons, US National Cancer Institute"


@cache
def _facts() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("gdc_facts.toml").read_text(encoding="utf-8"))


def is_node(document: object) -> bool:
    if not isinstance(document, dict):
        return False
    return "properties" in document and all(isinstance(document.get(key), str) for key in ("id", "category"))


def node_attributes(nodes: Mapping[str, Schema], references: References) -> list[Attribute]:
    """Every property of every node under its bare name, the patient's nodes first. `nodes` is keyed by document."""
    attributes: list[Attribute] = []
    for document, node in sorted(nodes.items(), key=lambda item: _rank(item[1])):
        try:
            attributes += _attributes(node, document, references)
        except InputError as error:
            raise InputError(f"Node {document}: {error}") from None
    return attributes


def dictionary_attributes(nodes: Mapping[str, Schema], references: References) -> list[Attribute]:
    """The properties that the GDC does not fill in itself.

    A name that several nodes use is `node.name`, unless just one of them takes it from submitters today.
    """
    attributes = [attribute for attribute in node_attributes(nodes, references) if _is_target(attribute)]
    closed = {node["id"] for node in nodes.values() if node.get("submittable") is False}
    current = {(a.node, a.name) for a in attributes if not a.deprecated and a.node not in closed}
    uses = Counter(attribute.name for attribute in attributes)
    current_uses = Counter(name for _, name in current)

    def keeps_bare_name(attribute: Attribute) -> bool:
        name = attribute.name
        alone = uses[name] == 1 or (current_uses[name] == 1 and (attribute.node, name) in current)
        return alone or (attribute.identifier and attribute.node == _facts()["patient_nodes"][0])

    return [a if keeps_bare_name(a) else a.model_copy(update={"name": f"{a.node}.{a.name}"}) for a in attributes]


def with_facts(attribute: Attribute) -> Attribute:
    """Adds what the dictionary says only in prose: the unit, the cap, and whether it identifies."""
    facts = _facts()
    numeric = attribute.type in ("integer", "number")
    return attribute.model_copy(
        update={
            "unit": _unit(attribute) if numeric else None,
            "capped": attribute.name in facts["capped"],
            "identifier": attribute.name in facts["identifiers"],
        }
    )


def _unit(attribute: Attribute) -> str | None:
    for name in (f"{attribute.node}.{attribute.name}", attribute.name):
        for unit, patterns in _facts()["units"].items():
            if any(fnmatchcase(name, pattern) for pattern in patterns if ("." in pattern) == ("." in name)):
                return str(unit)
    return None


def _is_target(attribute: Attribute) -> bool:
    if attribute.system or attribute.node in _facts()["superseded_nodes"]:
        return False
    return not attribute.identifier or attribute.node in _facts()["identified_nodes"]


def _rank(node: Schema) -> tuple[int, bool, str]:
    order = _facts()["patient_nodes"]
    position = order.index(node["id"]) if node["id"] in order else len(order)
    return position, node["category"] not in ("clinical", "biospecimen"), str(node["id"])


def _attributes(node: Schema, document: str, references: References) -> Iterator[Attribute]:
    deprecated = _names(node, "deprecated")
    system = _names(node, "systemProperties") | set(_links(node.get("links"))) | set(_facts()["system"])
    for name, piece in references.keywords(Located(node["properties"], document)).items():
        attribute = property_attribute(name, piece, references)
        update = {
            "node": as_text(node["id"], "'id'"),
            "description": attribute.description or _term_description(piece, references),
            "deprecated": attribute.deprecated or name in deprecated or node["id"] in _facts()["superseded_nodes"],
            "system": name in system,
        }
        yield with_facts(attribute.model_copy(update=update))


def _names(node: Schema, key: str) -> set[str]:
    return {as_text(name, repr(key)) for name in as_list(node.get(key), repr(key))}


def _links(links: object) -> Iterator[str]:
    pending = list(as_list(links, "'links'"))
    while pending:
        link = as_mapping(pending.pop(), "A link")
        pending += as_list(link.get("subgroup"), "'subgroup'")
        yield as_text(link.get("name"), "A link's name")


def _term_description(piece: Located, references: References) -> str:
    """Older releases, and the API's JSON, keep the description one level down."""
    keywords = references.keywords(piece)
    for term in (keywords[key] for key in ("common", "term") if key in keywords):
        if isinstance(term.schema, dict) and (description := references.keywords(term).get("description")):
            return " ".join(as_text(description.schema, "'description'").split())
    return ""
