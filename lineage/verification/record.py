"""Every check that needs nothing but the database."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection, text

from harmolog.lineage.erasure.scope import erased_ids
from harmolog.lineage.graph.projects import ProjectHead
from harmolog.lineage.verification.chain import Chain, check_chain
from harmolog.lineage.verification.constraints import check_constraints, check_strays
from harmolog.lineage.verification.contents import check_contents, check_pieces
from harmolog.lineage.verification.faults import Faults
from harmolog.lineage.verification.lookup import check_lookup

_GUARDS = {
    *((table, "only_grows") for table in ("project", "node", "link", "payload", "block", "block_piece", "piece")),
    *((table, "only_erased") for table in ("payload", "block", "block_piece")),
}
_TRIGGERS = text(
    "SELECT relname, tgname FROM pg_trigger JOIN pg_class ON pg_class.oid = tgrelid "
    "WHERE tgenabled IN ('O', 'A') AND pg_table_is_visible(tgrelid)"
)


def check_record(
    faults: Faults, projects: Sequence[ProjectHead], heads: Collection[str], *, whole: bool
) -> list[Chain]:
    """`heads` are hashes from earlier times. With `whole`, rows that belong to no project are faults too."""
    ids = [project.id for project in projects]
    erased: set[str] = set()
    with faults.guard("The erasures cannot be read"):
        erased = erased_ids(faults.connection, ids)
    chains = [check_chain(faults, project, erased, heads) for project in projects]
    if whole:
        check_strays(faults)
        check_pieces(faults)
    for head in heads:
        if not any(head in chain.places for chain in chains):
            faults.add(f"No record has the hash {head}: that history was rewritten or shortened, or is not this one.")
    check_constraints(faults, ids)
    check_contents(faults, ids, erased)
    check_lookup(faults, ids)
    return chains


def unguarded_tables(connection: Connection) -> list[str]:
    """The tables on which Postgres no longer refuses changes."""
    return sorted({table for table, _ in _GUARDS - {tuple(row) for row in connection.execute(_TRIGGERS)}})
