"""Starting a run as an update of each dataset's last one, and summing up what that carried over."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from harmolog.lineage.decisions.decision import Candidate
from harmolog.lineage.queries.runs import runs_on
from harmolog.primitives.matching.assumptions import identifier_column
from harmolog.primitives.matching.changes import Changes, Shift, compare, share_patients
from harmolog.primitives.wording import counted, quoted
from harmolog.server.runs.assumptions import key_of, meanings_of
from harmolog.server.runs.decision import RunDecision
from harmolog.server.runs.delivery import (
    CARRIED,
    LastDelivery,
    comparison_basis,
    first_version,
    identity,
    is_unsettled,
    last_delivery,
)
from harmolog.server.runs.draft import RULE_PLANNER, Draft
from harmolog.server.runs.kinds.dataset import ask_whether_same, carry_over
from harmolog.server.runs.kinds.lost import lost_mappings
from harmolog.server.runs.kinds.value import ValueDecision
from harmolog.server.runs.state import RunState

_SHOWN = 5


def start_update(draft: Draft, *, fresh: bool) -> None:
    for dataset in draft.state.datasets:
        last = _last_run(draft.state, dataset)
        if last and not fresh:
            _compare(draft, dataset, last)
        elif last and (steps := _steps(last, dataset)):
            draft.notes.append(f"The last run on {dataset} had {counted(steps, 'step')}, and none was carried over.")
    carry_over(draft, list(draft.state.datasets))


def _steps(run: RunState, dataset: str) -> int:
    return sum(d.is_step and d.status != "unmatched" for d in run.find(RunDecision, dataset=dataset))


def _last_run(state: RunState, dataset: str) -> RunState | None:
    """Two sites may take turns under one name, so the newest with these patients goes before the very newest."""
    newest = None
    for run in runs_on(state.connection, state.run.project_id, state.datasets[dataset], state.target.name):
        theirs = state.other(run.id)
        newest = newest or theirs
        if theirs.datasets[dataset].erased or not _other_patients(state, dataset, theirs):
            return theirs
    return newest


def _keys(state: RunState, dataset: str, theirs: RunState) -> tuple[str, str] | None:
    """The columns of identifiers, then and now."""
    then = key_of(theirs, dataset)
    now = then if then in state.datasets[dataset].columns else identifier_column(state.table(dataset).cells)
    return (then, now) if then and now else None


def _other_patients(state: RunState, dataset: str, theirs: RunState) -> str:
    """Both tables are at hand, so they are counted. What their sketches say would depend on the salt."""

    if not (keys := _keys(state, dataset, theirs)):
        return ""
    then, now = (run.table(dataset).cells.select([key]) for run, key in zip((theirs, state), keys, strict=True))
    shared = state.once((theirs.run.id, dataset), lambda: share_patients(then, now))
    return "" if shared else "The table has none, or hardly any, of the earlier table's identifiers."


def _compare(draft: Draft, dataset: str, last: RunState) -> None:
    state, earlier = draft.state, last_delivery(last, dataset)
    in_doubt = any(map(is_unsettled, last.find(RunDecision, dataset=dataset)))
    runs = [last, *earlier.runs] if earlier and in_doubt else [last]
    base, erased = runs[-1], any(run.datasets[dataset].erased for run in runs)
    used = [run.datasets[dataset].id for run in (state, base) if not run.datasets[dataset].erased]
    with draft.work.call("compare_deliveries", {"dataset": dataset}, used=used, about=used) as call:
        call.facts = {"runs": [run.run.id for run in runs], "first_version": first_version(runs[-1], dataset)}
        if not erased:
            keys, meanings = _keys(state, dataset, base), meanings_of(base, dataset)
            changes, shifts = compare(base.table(dataset).cells, state.table(dataset).cells, keys, meanings)
            call.facts["changes"] = changes.model_dump()
            call.result = state.results[call.result_id] = {"shifts": [shift.model_dump() for shift in shifts]}
        draft.done(call, comparison_basis(dataset))
    before = f"version {base.datasets[dataset].version} of {dataset}"
    if erased and any(_steps(run, dataset) for run in runs):
        ask_whether_same(
            draft, dataset, f"The steps of {before} were erased with it. Give again those that still hold."
        )
    elif not erased and _rests_on_it(LastDelivery(state, dataset)):
        confirmed = len(runs) > 1 and identity(last, dataset)
        doubt = _other_patients(state, dataset, last if confirmed else base) or _unlike(base, dataset, changes, shifts)
        if doubt:
            ask_whether_same(
                draft, dataset, f"{doubt} Until it is known to follow {before}, codes, units and steps wait."
            )


def _rests_on_it(last: LastDelivery) -> bool:
    """Whether it matters that the dataset is the same."""
    said = (d for d in last.every_decision() if d.by in ("user", "precedent") or d.is_step)
    return any(d.needs_same_dataset for d in said) or bool(lost_mappings(last))


def _unlike(base: RunState, dataset: str, changes: Changes, shifts: list[Shift]) -> str:
    """Identifiers such as 1, 2, 3 are shared by any two sites, and some tables have none."""
    columns = len(base.datasets[dataset].columns)
    if len(changes.columns_gone) - len(changes.renamed) > columns / 2:
        return "The table lacks most of the earlier table's columns."
    if len({shift.column for shift in shifts}) > max(columns / 2, 1):
        return "In most columns, the known identifiers have other values than before."
    return ""


def question_repeated_answers(draft: Draft) -> None:
    """An answers file that came with the last delivery too was written before anyone saw what changed."""
    for now in draft.state.find(RunDecision, by="user"):
        last = last_delivery(draft.state, now.dataset)
        why, before = last.doubt(now) if last and identity(draft.state, now.dataset) else ("", [])
        if why and any((d.target, d.step) == (now.target, now.step) for d in before):
            reason = f"{why} The answer that came with the file only repeats the last one."
            again = [Candidate(target=now.confirmation, score=0.5, reason="As before.")] if now.target else []
            question = now.reopened(reason, candidates=now.candidates or again).with_context(changed=True)
            draft.put(question, RULE_PLANNER, replaces=[now])


class Update(Changes):
    """What a dataset's last delivery gave to this run, and how the two differ."""

    dataset: str
    last_run: str
    last_version: int
    carried: dict[str, int]
    """How many decisions, by kind."""
    steps: list[str]
    new_values: dict[str, list[str]]
    """By mapped column."""

    def lines(self) -> Iterator[str]:
        rows = f"{counted(self.rows_added, 'row')} added, {self.rows_gone:,} gone, {self.rows_altered:,} altered"
        yield f"{self.dataset} since version {self.last_version}: {rows}."
        said = {
            "Columns gone": quoted(name for name in self.columns_gone if name not in self.renamed),
            "New columns": quoted(name for name in self.columns_new if name not in self.renamed.values()),
            "Probably renamed": ", ".join(f"{old!r} to {new!r}" for old, new in self.renamed.items()),
            "New values": "; ".join(f"{quoted(texts, _SHOWN)} in {name}" for name, texts in self.new_values.items()),
            f"Carried over from {self.last_run}": ", ".join(
                counted(n, f"{k} decision") for k, n in self.carried.items()
            ),
        }
        yield from (f"{heading}: {text}." for heading, text in said.items() if text)
        yield from (f"Carried over: {step}" for step in self.steps)


def updates(state: RunState) -> Iterator[Update]:
    for dataset in state.datasets:
        if not (last := last_delivery(state, dataset)) or not last.changes:
            continue
        carried = [d for d in state.find(RunDecision, dataset=dataset, by="precedent") if d.context.source == CARRIED]
        new_values = defaultdict(list)
        for d in state.find(ValueDecision, dataset=dataset) if last.decisions else ():
            if d.attribute and not last.before(d) and d.column not in last.changes.columns_new:
                new_values[d.column].append(d.source)
        yield Update(
            **dict(last.changes),
            dataset=dataset,
            last_run=last.runs[0].run.id,
            last_version=last.runs[-1].datasets[dataset].version,
            carried=Counter(d.kind for d in carried),
            steps=[step.sentence() for d in carried if (step := d.table_step())],
            new_values=new_values,
        )
