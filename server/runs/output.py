"""Making and storing a run's output."""

import hashlib
import io
from collections.abc import Mapping
from typing import Any, BinaryIO, cast

import pyarrow as pa

from harmolog.lineage.graph.batch import Record
from harmolog.lineage.queries.runs import TableFile, latest_output
from harmolog.primitives.deliver.faults import gaps, table_faults, unplaced
from harmolog.primitives.deliver.folder import written
from harmolog.primitives.deliver.tables import MadeTable, make_tables
from harmolog.primitives.engine.local.output import Output, materialize
from harmolog.primitives.engine.spec import dump_spec
from harmolog.primitives.tables.write import write_stream
from harmolog.server.runs.checking import adopt_requirements, ask_about, findings_of
from harmolog.server.runs.distributions import record_distributions
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.ids import with_lasting_ids
from harmolog.server.runs.kinds.age_limit import decide_age_limit
from harmolog.server.runs.kinds.default import ask_for_defaults, unfilled
from harmolog.server.runs.kinds.merge import ask_about_merges
from harmolog.server.runs.kinds.proposing import propose_steps
from harmolog.server.runs.kinds.value import ValueDecision
from harmolog.server.runs.spec import Plan, plan_of
from harmolog.server.runs.state import RunState
from harmolog.server.runs.tables import store_tables
from harmolog.server.sources.datasets import store_cells


def output_basis(state: RunState) -> str:
    return state.basis("output", state.revision, sorted(state.decisions))


def make_output(draft: Draft) -> None:
    """An output is stored only with the decisions that it was made of. Where its checks add any, call this again."""
    work, state = draft.work, draft.state
    if propose_steps(draft) or adopt_requirements(draft) or decide_age_limit(draft):
        return
    work.caller.progress("Writing the output")
    plan = plan_of(state)
    with work.call("run_checks", {"checks": len(plan.spec.checks)}, used=state.run.dataset_ids) as checking:
        output = materialize(plan.spec, {name: state.table(name).cells for name in state.datasets})
        tables = make_tables(plan.spec, output.coded, output.waiting)
        plan, findings = with_lasting_ids(state, plan, tables), findings_of(state, output)
        if all(finding.status != "open" for finding in findings) and not output.open_cells:
            findings += table_faults(tables)
        lacking = gaps(tables, output.waiting)
        checks = [finding.model_dump(mode="json") for finding in [*findings, *(gap.finding for gap in lacking)]]
        checking.result = {"checks": checks}
    before = set(state.decisions)
    absent = {} if tables else unfilled(state, findings, plan.spec.filled())
    asked = {*absent, *ask_about_merges(draft, plan.spec, output, checking.result_id)}
    ask_about(draft, [finding for finding in findings if finding.name not in asked], plan.spec, checking.result_id)
    ask_for_defaults(draft, [*lacking, *absent.values()], checking.result_id)
    if set(state.decisions) != before:
        return
    spec = _add_spec(draft, plan)
    with work.call("materialize_mapping", {}, used=[spec.id, *state.run.dataset_ids]) as call:
        sha256 = csv_sha256(output.coded)
        draft.done(call, output_basis(state))
    attributes = {
        "spec": spec.id,
        "sha256": sha256,
        "rows": output.origins.num_rows,
        "columns": output.coded.column_names,
        "open_cells": output.open_cells,
        "revision": state.revision,
        "cells": dict.fromkeys(state.decisions, 0) | _cells_by_decision(plan, output, tables),
        **(
            {"tables": [file.model_dump() for file in table_files(tables)], "waiting": output.waiting} if tables else {}
        ),
    }
    notes = [*output.notes, *unplaced(tables)]
    reports = [report.model_dump(mode="json") for report in output.reports]
    record = work.add("output", attributes, payload={"notes": notes, "reports": reports, "checks": checks})
    record.link("wasGeneratedBy", call.id).link("wasDerivedFrom", spec.id, *state.run.dataset_ids)
    if previous := latest_output(work.connection, state.run.id):
        record.link("wasRevisionOf", previous.id)
    store_cells(work, record.id, "cells", output.coded)
    store_cells(work, record.id, "origins", output.origins)
    store_tables(work, record.id, tables)
    record_distributions(draft, record.id, output.coded)


def _add_spec(draft: Draft, plan: Plan) -> Record:
    # A value's decision is found by its text among the members, so a step lists only its others.
    steps = [[decision.id for decision in makers if not isinstance(decision, ValueDecision)] for makers in plan.makers]
    record = draft.work.add("spec", {"steps": steps}, payload={"text": dump_spec(plan.spec)})
    record.link("wasGeneratedBy", draft.work.activity.id).link("wasDerivedFrom", draft.state.target.id)
    return record.link("hadMember", *draft.state.decisions)


def _cells_by_decision(plan: Plan, output: Output, tables: Mapping[str, MadeTable]) -> dict[str, int]:
    usage = dict(output.usage)
    for index, step in plan.spec.defaults.items() if tables else ():
        usage[index] = {"": sum(made.defaulted(step.attribute) for made in tables.values())}
    return {
        d.id: d.cells_governed(output.governed[index], usage.get(index, {}))
        for index, makers in enumerate(plan.makers)
        for d in makers
    }


def table_files(tables: Mapping[str, MadeTable]) -> tuple[TableFile, ...]:
    return tuple(
        TableFile(
            name=made.table.name,
            file=made.table.file,
            sha256=csv_sha256(made.cells, made.table.format),
            rows=made.rows,
            columns=tuple(made.cells.column_names),
        )
        for made in written(tables)
    )


class _Hashing(io.RawIOBase):
    def __init__(self) -> None:
        self.digest = hashlib.sha256()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.digest.update(data)
        return len(data)


def csv_sha256(cells: pa.Table, format: str = "csv") -> str:
    with _Hashing() as sink:
        write_stream(cells, cast(BinaryIO, sink), format)
        return sink.digest.hexdigest()
