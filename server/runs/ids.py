"""Keeping the numbers of a submission's rows from one delivery to the next, even where their hashes meet."""

from collections.abc import Mapping
from dataclasses import replace

from harmolog.lineage.queries.runs import latest_output
from harmolog.primitives.deliver.tables import MadeTable
from harmolog.server.runs.delivery import last_delivery
from harmolog.server.runs.spec import Plan
from harmolog.server.runs.state import RunState
from harmolog.server.runs.stored import StoredOutput


def with_lasting_ids(state: RunState, plan: Plan, tables: Mapping[str, MadeTable]) -> Plan:
    """Call before the tables' cells are made."""
    numbered = [made for made in tables.values() if made.table.ids == "number"]
    earlier = _last_output(state) if numbered else None
    for made in numbered:
        made.keep_numbers(None)
        before = (
            next((table for table in earlier.spec.tables if table.name == made.table.name), None) if earlier else None
        )
        # Where no hashes meet, or ever did, the earlier output need not be read.
        if earlier and before and before.ids == "number" and (before.displaced or made.table.displaced):
            made.keep_numbers(earlier.made[before.name])
    return replace(plan, spec=plan.spec.model_copy(update={"tables": tuple(made.table for made in tables.values())}))


def _last_output(state: RunState) -> StoredOutput | None:
    deliveries = filter(None, (last_delivery(state, dataset) for dataset in state.datasets))
    for run in (earlier.run for last in deliveries for earlier in last.runs):
        node = latest_output(state.connection, run.id)
        if node and not (stored := StoredOutput(state.connection, run, node)).erased:
            return stored
    return None
