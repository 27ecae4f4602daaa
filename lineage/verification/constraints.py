"""The rules that hold between records."""

from collections.abc import Sequence

from sqlalchemy import text

from harmolog.lineage.database.sql_files import load_query
from harmolog.lineage.graph.vocabulary import RELATIONS
from harmolog.lineage.verification.faults import Faults

_CONSTRAINTS = load_query(__package__, "constraints.sql")
_STRAYS = load_query(__package__, "strays.sql")


def check_constraints(faults: Faults, project_ids: Sequence[str]) -> None:
    parameters = {
        "projects": list(project_ids),
        "relations": list(RELATIONS),
        "subject_kinds": [subject for subject, _ in RELATIONS.values()],
        "object_kinds": [object for _, object in RELATIONS.values()],
    }
    with faults.guard("The links between records cannot be read"):
        # Before a table has statistics, as after a restore, the planner picks loops that take quadratic time here.
        faults.connection.execute(text("SET LOCAL enable_nestloop = off; SET LOCAL jit = off"))
        for row in faults.connection.execute(_CONSTRAINTS, parameters):
            faults.add(f"Record {row.seq} of project {row.project!r}, {row.id}, {row.fault}.", row.id)
        faults.connection.execute(text("SET LOCAL enable_nestloop TO DEFAULT"))


def check_strays(faults: Faults) -> None:
    with faults.guard("The tables beside the graph cannot be read"):
        for id, fault in faults.connection.execute(_STRAYS):
            faults.add(fault, id)
