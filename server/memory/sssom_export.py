"""Decisions as an SSSOM mapping set."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import Any
from urllib.parse import quote

from sqlalchemy import Connection

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.lookup import get_decisions
from harmolog.lineage.graph.reading import among, find_nodes
from harmolog.lineage.graph.tables import Node
from harmolog.server.memory import sssom_terms as terms
from harmolog.server.memory.sssom_file import BUILT_IN_PREFIXES, Row, write_sssom

# As sssom-py names a set that has no address of its own. It would take a URN for a CURIE.
_SETS = "https://w3id.org/sssom/mappings/"
_NO_LICENCE = "https://w3id.org/sssom/license/unspecified"
_MAPPING = ("subject_", "predicate_", "object_")
_JUSTIFICATIONS = {"user": terms.MANUAL, "rule": terms.COMPOSITE, "llm": terms.UNSPECIFIED}


def mapping_set(
    connection: Connection, id: str, decisions: Sequence[Decision], reason: Callable[[Decision], str]
) -> bytes:
    """`id` is the run or project that the set is of."""
    precedents = {d.id: d for d in get_decisions(connection, {d.reused for d in decisions if d.reused})}
    imported = find_nodes(connection, among(Node.id, (d.id for d in decisions if not d.run)), payloads=True)
    originals = {node.id: node.payload or {} for node in imported}
    prefixes, rows = dict(terms.PREFIXES), []
    for decision in decisions:
        first = precedents.get(decision.reused or "", decision)
        row = _row(decision, first) | {"comment": reason(first)}
        slots = _as_imported(originals.get(decision.id, {}), prefixes)
        # Of an imported row that was retracted here, only what it was about still holds.
        row |= {s: c for s, c in slots.items() if decision.standing != "retracted" or s.startswith(_MAPPING)}
        if row["subject_label"] in terms.READ_AS_MISSING:
            row["subject_type"] = ""
        rows.append({slot: cell for slot, cell in row.items() if cell})
    about = {"mapping_set_id": _SETS + id, "license": _NO_LICENCE}
    return write_sssom(about, prefixes, rows)


def _row(decision: Decision, first: Decision) -> Row:
    """`first` is the person's decision that it repeats, or else itself."""
    context, of_column = decision.context, decision.kind == "column"
    target = _curie("target", context.standard, decision.attribute, None if of_column else decision.target)
    other = {"unit": context.unit, "description": context.description}
    return {
        "subject_id": _curie("source", decision.dataset, decision.column, decision.value),
        "subject_label": (decision.column if of_column else decision.value) or "",
        "subject_category": "" if of_column else decision.column or "",
        "subject_type": terms.LITERAL if decision.run else "",
        "predicate_id": terms.EXACT_MATCH,
        "predicate_modifier": "Not" if context.rejection else "",
        "object_id": target if decision.target else terms.NO_TERM,
        "object_label": decision.target or "",
        "object_category": "" if of_column else decision.attribute or "",
        "object_type": terms.PROPERTY if of_column else "",
        "object_source": _curie("standard", context.standard) if decision.attribute or of_column else "",
        "object_source_version": (context.standard_version or "") if decision.attribute or of_column else "",
        "mapping_justification": _JUSTIFICATIONS.get(first.by or "", terms.UNSPECIFIED),
        "author_label" if first.by == "user" or not first.run else "mapping_tool": first.author or "",
        "mapping_date": f"{first.time:%Y-%m-%d}" if first.time else "",
        "other": "|".join(f"{name}={quote(text, safe=' ')}" for name, text in other.items() if text),
    }


def _curie(prefix: str, *parts: str | None) -> str:
    return f"{prefix}:" + "/".join(quote(part, safe="") for part in parts if part)


def _as_imported(payload: Mapping[str, Any], prefixes: dict[str, str]) -> Row:
    """An imported row's own slots, without the identifiers whose prefixes its file did not declare."""
    slots: Row = dict(payload.get("sssom", {}))
    names = {name: name for name in BUILT_IN_PREFIXES}
    names |= {name: _declare(name, iri, prefixes) for name, iri in payload.get("prefixes", {}).items()}
    for slot in slots.keys() & terms.REFERENCES:
        curies = [curie.strip().partition(":") for curie in slots.pop(slot).split("|")]
        if all(prefix in names for prefix, _, _ in curies):
            slots[slot] = "|".join(f"{names[prefix]}:{local}" for prefix, _, local in curies)
        elif slot == "predicate_id":
            slots[slot] = "skos:mappingRelation"
    return slots


def _declare(name: str, iri: str, prefixes: dict[str, str]) -> str:
    """Two files may use one prefix for different IRIs. The later one then gets a number."""
    free = next(n for number in count(1) if prefixes.get(n := name if number == 1 else f"{name}{number}", iri) == iri)
    prefixes[free] = iri
    return free
