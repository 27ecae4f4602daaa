"""A run as its callers see it."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection

from harmolog.lineage.decisions.decision import Decision
from harmolog.lineage.decisions.lookup import IS_OPEN, count_decisions, of_run, run_revision
from harmolog.lineage.graph.projects import get_project
from harmolog.lineage.graph.reading import StoredNode, read_payload
from harmolog.lineage.queries.datasets import Dataset, get_datasets
from harmolog.lineage.queries.runs import Output, Run, latest_output, output_of
from harmolog.lineage.queries.standards import StandardVersion, get_standard
from harmolog.server.door.operation import Result
from harmolog.server.runs.kinds.registry import AnyDecision, in_column_order
from harmolog.server.runs.state import RunState
from harmolog.server.runs.updating import Update, updates

RunStatus = Literal["unfinished", "stale", "draft", "done", "erased"]


class RunSummary(Result):
    run: str
    project: str
    status: RunStatus
    """`unfinished` has no output yet. A `stale` run's output is older than its decisions. A `draft` has questions."""
    standard: StandardVersion
    datasets: list[Dataset]
    submission: bool
    questions: int
    output: Output | None
    author: str
    time: datetime | None


class RunView(RunSummary):
    decided_by: dict[str, int]
    saved_by_memory: int
    """The questions that precedents answered."""
    unreviewed: int
    updates: list[Update]
    """For each dataset that follows an earlier delivery, what was carried over and what changed."""
    notes: list[str]
    decisions: list[AnyDecision]
    """The questions, most rows first; then the rest, column by column."""


def correction_of(decision: Decision) -> str:
    """For the column "Corrected?": what a model made of the rules' result."""
    if decision.by != "llm":
        return ""
    if decision.context.rule_asked:
        return "settled a question"
    before = decision.context.rule_target
    return "no" if before == decision.target else f"yes, was {before or 'left out'}"


def is_stale(connection: Connection, output: StoredNode) -> bool:
    return bool(run_revision(connection, output.run_id or "") > output.attributes["revision"])


def summary_of(connection: Connection, run: Run) -> RunSummary:
    datasets, standard = get_datasets(connection, run.dataset_ids), get_standard(connection, run.standard_id)
    return _summary(connection, run, datasets, standard, count_decisions(connection, of_run(run.id), IS_OPEN))


def _summary(
    connection: Connection, run: Run, datasets: list[Dataset], standard: StandardVersion, questions: int
) -> RunSummary:
    output = latest_output(connection, run.id)
    status: RunStatus = "draft" if questions else "done"
    if any(dataset.erased for dataset in datasets):
        status = "erased"
    elif output is None or is_stale(connection, output):
        status = "stale" if output else "unfinished"
    return RunSummary(
        run=run.id,
        project=get_project(connection, run.project_id).name,
        status=status,
        standard=standard,
        datasets=datasets,
        submission=run.submission,
        questions=questions,
        output=output_of(output) if output else None,
        author=run.author,
        time=run.time,
    )


def view_of(state: RunState, notes: Iterable[str] = ()) -> RunView:
    decisions, questions = state.decisions.values(), state.questions()
    summary = _summary(state.connection, state.run, list(state.datasets.values()), state.target, len(questions))
    return RunView(
        **dict(summary),
        decided_by=dict(Counter(decision.by for decision in decisions if decision.by)),
        saved_by_memory=sum(d.by == "precedent" and d.context.rule_asked for d in decisions),
        unreviewed=sum(decision.unreviewed for decision in decisions),
        updates=[] if summary.status == "erased" else list(updates(state)),
        notes=list(dict.fromkeys([*notes, *notes_of(state, summary)])),
        decisions=[*questions, *in_column_order((d for d in decisions if d.status != "open"), state.all_columns())],
    )


def notes_of(state: RunState, summary: RunSummary) -> list[str]:
    notes = [note for call in state.calls.values() for note in call.get("notes", ())]
    # A notice that a model's review stopped holds only until a later review.
    reviews = [call for call in state.calls.values() if "reviewed" in call]
    notes += [review["notice"] for review in reviews[-1:] if "notice" in review]
    if summary.status == "erased":
        return notes
    for dataset in summary.datasets:
        notes += [f"{dataset.file}: {note}" for note in read_payload(state.connection, dataset.id)["notes"]]
    if summary.output:
        made = read_payload(state.connection, summary.output.id)
        notes += [*(report["summary"] for report in made["reports"]), *made["notes"]]
    return notes
