"""Libraries: copies of a project's decisions, kept in the system project for others to subscribe to."""

from dataclasses import dataclass

from sqlalchemy import Connection
from sqlmodel import col

from harmolog.lineage.decisions.decision import ANY_COLUMN, Context, Decision
from harmolog.lineage.graph.batch import new_id
from harmolog.lineage.graph.projects import SYSTEM, find_project
from harmolog.lineage.graph.reading import find_nodes
from harmolog.lineage.graph.tables import Node
from harmolog.lineage.memory.sameness import is_bare_code
from harmolog.lineage.memory.shelves import library_shelf
from harmolog.lineage.queries.links import get_nodes, subjects_of


@dataclass(frozen=True)
class Library:
    id: str
    name: str
    publisher: str
    """The id of the one project that may publish in it."""


def libraries_by_name(connection: Connection) -> dict[str, Library]:
    system = find_project(connection, SYSTEM)
    nodes = find_nodes(connection, col(Node.project_id) == system.id, col(Node.type) == "library") if system else []
    return {node.attributes["name"]: Library(node.id, **node.attributes) for node in nodes}


def publisher_of(connection: Connection, id: str) -> str | None:
    """The id of the project that published a decision, if it is a library's copy."""
    libraries = get_nodes(connection, subjects_of(connection, [id], "hadMember", "library"))
    return libraries[0].attributes["publisher"] if libraries else None


def obstacle(decision: Decision) -> str:
    """Why a decision would not hold in another project. Empty if it would. The server tests it for patients' text."""
    if decision.by != "user":
        return "only a person's own decisions are published"
    if decision.standing not in ("current", "aside") or decision.erased:
        return "it was corrected, retracted or erased"
    if decision.kind not in ("column", "value") or decision.column == ANY_COLUMN:
        return "it holds for its own dataset only"
    if decision.kind == "column":
        return "a helper column decides nothing" if decision.context.computed and not decision.target else ""
    if decision.context.changed:
        return "it answers for a change in its own dataset"
    if not decision.attribute:
        return "it names no attribute"
    if decision.context.column_kind in ("date", "number"):
        return "a mended number or date says nothing of another"
    if is_bare_code(decision.value or ""):
        return "a bare code means nothing outside its dataset"
    return ""


def copy_of(decision: Decision, library: Library, *, with_header: bool, position: int, reason: str) -> Decision:
    """Built from the parts that may be shared, so that a field added later stays private."""
    shared = decision.context.model_dump(include={"standard", "standard_version", "unit", "rejection"})
    # Organs are words of our own list. The other assumptions are made from patients' cells.
    shared["assumptions"] = [{"organs": a["organs"]} for a in decision.context.assumptions or () if "organs" in a]
    return Decision(
        id=new_id("decision"),
        column=decision.column if with_header else None,
        reused=decision.id,
        reason=reason,
        context=Context(source=library_shelf(library.name), position=position, **shared),
        **decision.model_dump(include={"kind", "value", "attribute", "target", "status", "by", "author"}),
    )
