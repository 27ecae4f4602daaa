"""Putting copies of decisions in a library."""

from collections.abc import Callable, Sequence

from sqlalchemy import Connection, select
from sqlmodel import col

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.lookup import STANDS
from harmolog.lineage.decisions.records import add_decision
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.errors import Conflict
from harmolog.lineage.graph.batch import Agent, new_id
from harmolog.lineage.graph.chain import Edge
from harmolog.lineage.graph.projects import SYSTEM, ensure_project
from harmolog.lineage.graph.reading import among
from harmolog.lineage.graph.tables import Payload
from harmolog.lineage.memory.libraries import Library, copy_of, libraries_by_name
from harmolog.lineage.memory.precedents import require_standing
from harmolog.lineage.memory.shelves import library_shelf, on_shelves
from harmolog.primitives.errors import InputError
from harmolog.primitives.matching.language.meanings import depends_on_column
from harmolog.server.door.work import Work


def own_library(work: Work, name: str) -> Library:
    """The library of that name, started for the operation's project if there is none."""
    library = libraries_by_name(work.connection).get(name)
    if library and library.publisher != work.project_id:
        raise InputError(f"Library {name!r} belongs to another project. Choose another name.")
    if library:
        return library
    library = Library(new_id("library"), name, work.project_id)
    work.batch.add(_system(work), "library", {"name": name, "publisher": library.publisher}, id=library.id)
    work.batch.checks.append(lambda connection: _require_new(connection, name))
    return library


def _system(work: Work) -> str:
    return ensure_project(work.connection, work.batch, SYSTEM).id


def _require_new(connection: Connection, name: str) -> None:
    if name in libraries_by_name(connection):
        raise Conflict(f"Library {name!r} was started meanwhile.")


def add_copies(
    work: Work, library: Library, decisions: Sequence[Decision], reason: Callable[[Decision], str]
) -> list[Decision]:
    """Copies those that the library lacks. A copy is erased together with the dataset that its original came from."""
    system, held = _system(work), _originals(work.connection, library)
    originals = [decision for decision in decisions if decision.id not in held]
    ids = [decision.id for decision in originals]
    rows = work.connection.execute(select(col(Payload.node_id), col(Payload.about)).where(among(Payload.node_id, ids)))
    about = {row.node_id: row.about for row in rows}
    answers: dict[object, int] = {}
    copies = []
    for old in originals:
        position = answers.setdefault((old.run, old.dataset, old.context.position, old.time), len(answers))
        with_header = old.kind == "column" or depends_on_column(old.value or "")
        copies.append(copy_of(old, library, with_header=with_header, position=position, reason=reason(old)))
        record = add_decision(work.batch, system, copies[-1], about.get(old.id, ()))
        record.link("wasAttributedTo", work.batch.agent(system, Agent("person", old.author or "")))
        record.links.append(Edge(library.id, "hadMember", record.id))
    work.batch.checks.append(lambda connection: require_standing(connection, ids))
    work.batch.checks.append(lambda connection: _require_holding(connection, library, held))
    return copies


def _originals(connection: Connection, library: Library) -> set[str | None]:
    copies = select(col(DecisionRow.reused)).where(on_shelves([library_shelf(library.name)]), STANDS)
    return set(connection.scalars(copies))


def _require_holding(connection: Connection, library: Library, originals: set[str | None]) -> None:
    if _originals(connection, library) != originals:
        raise Conflict(f"Library {library.name!r} changed meanwhile.")
