"""Loading tables, choosing their columns, and saving the output."""

from collections.abc import Sequence
from pathlib import PurePath
from urllib.parse import urlencode

from harmolog.lineage.queries.datasets import Dataset
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.tables.write import format_of
from harmolog.primitives.wording import counted
from harmolog.server.audit.exports.format import ExportRequest
from harmolog.server.operations.chat.answers import answer
from harmolog.server.operations.chat.commands import names_in, unquoted
from harmolog.server.operations.chat.messages import Focus, Link
from harmolog.server.operations.chat.turn import Turn
from harmolog.server.operations.exports import export
from harmolog.server.operations.runs import ResumeRequest, resume
from harmolog.server.operations.sources import AddDatasetRequest, add_dataset
from harmolog.server.sources.spelling import meant


def load(turn: Turn, names: str) -> None:
    datasets = [_dataset(turn, name) for name in names_in(names)]
    turn.focus_on(Focus(datasets=tuple(dataset.id for dataset in datasets)))
    for dataset in datasets:
        shape = f"{dataset.rows:,} rows, {len(dataset.columns):,} columns"
        turn.say(f"Loaded dataset {dataset.name}, version {dataset.version}: {shape}.", public=True)


def _dataset(turn: Turn, name: str) -> Dataset:
    if file := turn.files and turn.files.find(name):
        added = turn.work.perform(add_dataset, AddDatasetRequest(file=file, project=turn.project))
        turn.work.about.add(added.dataset.id)
        turn.tell(added.notes)
        return added.dataset
    stored = turn.stored()
    if named := [d for d in stored if name in (d.id, d.name, d.file, f"{d.name}@{d.version}")]:
        if turn.files:
            turn.say(f"There is no file {name} here, so I took the stored dataset.")
        return named[0]
    what, advice = ("file or stored dataset", "") if turn.files else ("stored dataset", " Upload the file first.")
    raise InputError(f"{UnknownName(what, name, {d.file for d in stored}, place=f'project {turn.project}')}{advice}")


def keep(turn: Turn, names: str = "", but: str = "", anew: str = "") -> None:
    if turn.focus.run and not anew:
        raise InputError('In a run, say "leave out X" or "keep X as it is". "keep only X and Y" starts another run.')
    _choose(turn, names_in(names), names_in(but))


def _choose(turn: Turn, names: Sequence[str], but: Sequence[str]) -> None:
    known = list(dict.fromkeys(column for dataset in turn.datasets() for column in dataset.columns))
    if not known:
        raise InputError('No table is loaded yet. Say, for example, "load cohort.csv".')
    for name in (*names, *but):
        if not meant(name, known):
            raise UnknownName("column", name, known, place="the table")
    wanted, unwanted = ([c for name in listed for c in meant(name, known)] for listed in (names, but))
    columns = [column for column in dict.fromkeys(wanted or known) if column not in unwanted]
    if not columns:
        raise InputError("That would keep no column at all.")
    again = " The next match starts a new run." if turn.focus.run else ""
    turn.focus_on(Focus(datasets=turn.focus.datasets, columns=tuple(columns)))
    turn.say(f"Keeping {counted(len(columns), 'column')}: {', '.join(columns[:60])}.{again}", public=True)


def drop(turn: Turn, names: str) -> None:
    """Before a run it narrows the choice of columns, and in one it is an answer."""
    if turn.focus.run:
        for name in names_in(names):
            answer(turn, name, "")
    else:
        _choose(turn, turn.focus.columns, names_in(names))


def save(turn: Turn, name: str) -> None:
    state, name = turn.state(), unquoted(name)
    if turn.waiting:
        raise InputError('Nothing was saved, since answers of yours wait. Say "yes" or "no" to them first.')
    format = "spec" if name.lower().endswith(".json") else format_of(name)
    if turn.files:
        turn.files.check(name, list(state.datasets.values()))
    view = turn.work.perform(resume, ResumeRequest(run=state.run.id))
    if turn.files:
        turn.files.save(name, turn.work.perform(export, ExportRequest(run=view.run, format=format)))
    else:
        url = f"/v1/runs/{view.run}/export?{urlencode({'format': format})}"
        turn.downloads.append(Link(name=PurePath(name).name, url=url))
    shape = f": {view.output.rows:,} rows, {len(view.output.columns)} columns" if view.output else ""
    turn.say(
        f"Saved {name}{shape}." if turn.files else f"{PurePath(name).name} is ready to download{shape}.", public=True
    )
    if view.questions:
        draft = f"It is a draft: what the open questions ({view.questions:,}) are about is missing from it."
        turn.say(f'{draft} Say "questions" to see them.', public=True)
