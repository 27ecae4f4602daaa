"""A run, for people."""

from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter
from pathlib import Path

from harmolog.lineage.decisions.decision import Decision
from harmolog.primitives.wording import counted
from harmolog.server.fronts.cli.terminal import print_notes, print_table, say, when
from harmolog.server.runs.kinds.column import ColumnDecision
from harmolog.server.runs.kinds.unit import UnitDecision
from harmolog.server.runs.kinds.value import ValueDecision
from harmolog.server.runs.view import RunSummary, RunView, correction_of

_QUESTIONS_SHOWN = 15
_LEFT_OUT_SHOWN = 12


def print_run(view: RunView, out: Path | None = None) -> None:
    datasets = ", ".join(f"{d.name} v{d.version} ({counted(d.rows, 'row')})" for d in view.datasets)
    say(f"{view.run}: {datasets} to {view.standard.name} {view.standard.version}, in project {view.project}", "bold")
    for update in view.updates:
        say()
        for line in update.lines():
            say(line)
    _print_mappings(view)
    _print_model_decisions(view)
    _print_suggestions(view)
    left_out = [d.column for d in view.decisions if isinstance(d, ColumnDecision) and d.status == "unmatched"]
    if left_out:
        more = f" and {len(left_out) - _LEFT_OUT_SHOWN} more" if len(left_out) > _LEFT_OUT_SHOWN else ""
        say(f"\nLeft out: {', '.join(left_out[:_LEFT_OUT_SHOWN])}{more}")
    questions = [decision for decision in view.decisions if decision.status == "open"]
    if questions:
        say(f"\n{counted(len(questions), 'question')}", "bold")
        print_questions(questions[:_QUESTIONS_SHOWN], with_dataset=len(view.datasets) > 1)
    if len(questions) > _QUESTIONS_SHOWN:
        say(f"For the rest: harmolog questions {view.run}")
    say()
    print_notes(view.notes)
    _print_outcome(view, out)


def _print_mappings(view: RunView) -> None:
    under = defaultdict(list)
    for decision in view.decisions:
        under[decision.dataset, decision.column, decision.attribute].append(decision)
    mappings = [d for d in view.decisions if isinstance(d, ColumnDecision) and d.status == "accepted"]
    several = len(view.datasets) > 1
    rows = [
        (_column(m, several), m.attribute, _by(m), _values(under[m.dataset, m.column, m.attribute])) for m in mappings
    ]
    if rows:
        say()
        print_table(("Column", "Attribute", "By", "Values"), rows)


def _print_model_decisions(view: RunView) -> None:
    several = len(view.datasets) > 1
    rows = [
        (_column(d, several), d.value, d.target, correction_of(d), d.reason) for d in view.decisions if d.by == "llm"
    ]
    if rows:
        say("\nDecided by a model", "bold")
        print_table(("Column", "Value", "Target", "Corrected?", "Reason"), rows)


def _print_suggestions(view: RunView) -> None:
    taken = [(c.score, d) for d in view.decisions if d.unreviewed for c in d.candidates if c.target == d.target]
    taken, several = sorted(taken, key=itemgetter(0)), len(view.datasets) > 1
    rows = [(_column(d, several), d.value, d.target, f"{score:.2f}", f"{d.rows:,}") for score, d in taken]
    if rows:
        say(f"\n{counted(len(rows), 'suggestion')} taken without review, weakest first", "bold")
        print_table(("Column", "Value", "Target", "Score", "Rows"), rows[:_QUESTIONS_SHOWN])
    if len(rows) > _QUESTIONS_SHOWN:
        say(f"For the rest: harmolog show {view.run} --decisions")


def _column(decision: Decision, with_dataset: bool) -> str:
    return f"{decision.dataset}: {decision.column}" if with_dataset else decision.column or ""


def _by(decision: Decision) -> str:
    return "unreviewed" if decision.unreviewed else decision.by or ""


def _values(decisions: Sequence[Decision]) -> str:
    words = {"accepted": "mapped", "unmatched": "left out", "open": "open"}
    statuses = [decision.effect for decision in decisions if isinstance(decision, ValueDecision)]
    parts = [f"from {d.target}" if d.target else "unit open" for d in decisions if isinstance(d, UnitDecision)]
    parts += [f"{statuses.count(status)} {word}" for status, word in words.items() if status in statuses]
    return ", ".join(parts) or "copied"


def print_questions(questions: Sequence[Decision], *, with_dataset: bool) -> None:
    print_table(
        ("Kind", "Column", "Value", "Rows", "Best candidates"),
        ((q.kind, _column(q, with_dataset), q.value, f"{q.rows:,}", _best(q)) for q in questions),
    )


def _best(question: Decision) -> str:
    return " | ".join(f"{candidate.target} ({candidate.score:.2f})" for candidate in question.candidates[:2])


def print_decisions(decisions: Sequence[Decision], *, with_dataset: bool) -> None:
    headers = ("Id", "Kind", "Column", "Value", "Target", "By", "Rows", "Corrected?")
    shown = len(headers) if any(decision.by == "llm" for decision in decisions) else -1
    rows = (
        (
            *(d.id, d.kind, _column(d, with_dataset), d.value, d.target or f"({d.status})"),
            *(_by(d), f"{d.rows:,}", correction_of(d)),
        )
        for d in decisions
    )
    print_table(headers[:shown], (row[:shown] for row in rows))


def _print_outcome(view: RunView, out: Path | None) -> None:
    if view.saved_by_memory:
        say(f"Memory saved {counted(view.saved_by_memory, 'question')}.")
    if view.output:
        shape = f"{counted(view.output.rows, 'row')}, {counted(len(view.output.columns), 'column')}"
        if view.submission:
            shape = ", ".join(f"{table.file} ({counted(table.rows, 'row')})" for table in view.output.tables)
        empty = f"; {counted(view.output.open_cells, 'cell')} empty until answered" if view.output.open_cells else ""
        name = "a draft" if view.questions else "the output"
        say(f"Wrote {name} to {out}: {shape}{empty}." if out else f"Made {name}: {shape}{empty}.")
    if view.status in ("stale", "unfinished"):
        say(f"The run is {view.status}. Go on with: harmolog resume {view.run}")
    elif view.questions:
        say(f"Answer with: harmolog answer {view.run}")


def print_runs(runs: Sequence[RunSummary]) -> None:
    rows = [
        (
            *(run.run, run.project, ", ".join(f"{dataset.name} v{dataset.version}" for dataset in run.datasets)),
            *(f"{run.standard.name} {run.standard.version}", run.status, run.questions, run.author, when(run.time)),
        )
        for run in runs
    ]
    if rows:
        print_table(("Run", "Project", "Datasets", "Standard", "Status", "Questions", "By", "Started"), rows)
