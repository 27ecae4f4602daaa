"""Loading tables, choosing their columns, and saving the output."""

from pathlib import PurePath
from urllib.parse import urlencode

from harmolog.lineage.queries.datasets import Dataset
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.tables.write import format_of
from harmolog.server.audit.exports.format import ExportRequest
from harmolog.server.operations.chat.desk import Desk
from harmolog.server.operations.chat.intents import Keep, Load, Save
from harmolog.server.operations.chat.messages import Focus, Link
from harmolog.server.operations.chat.selection import selected
from harmolog.server.operations.chat.words import has, mentioned
from harmolog.server.operations.exports import export
from harmolog.server.operations.runs import ResumeRequest, resume
from harmolog.server.operations.sources import AddDatasetRequest, add_dataset

_OTHER_FORMATS = {".json": "spec"}


def load(desk: Desk, intent: Load) -> None:
    datasets = [_dataset(desk, name) for name in intent.names]
    desk.turn_to(Focus(datasets=tuple(dataset.id for dataset in datasets)))
    for dataset in datasets:
        shape = f"{dataset.rows:,} rows, {len(dataset.columns):,} columns"
        desk.say(f"Loaded dataset {dataset.name}, version {dataset.version}: {shape}.", public=True)


def _dataset(desk: Desk, name: str) -> Dataset:
    if file := desk.files and desk.files.find(name):
        added = desk.work.perform(add_dataset, AddDatasetRequest(file=file, project=desk.project))
        desk.work.about.add(added.dataset.id)
        for note in added.notes:
            desk.say(note)
        return added.dataset
    stored = desk.stored()
    if named := [d for d in stored if name in (d.id, d.name, d.file, f"{d.name}@{d.version}")]:
        if desk.files:
            desk.say(f"There is no file {name} here, so I took the stored dataset.")
        return named[0]
    what, advice = ("file or stored dataset", "") if desk.files else ("stored dataset", " Upload the file first.")
    raise InputError(f"{UnknownName(what, name, {d.file for d in stored}, place=f'project {desk.project}')}{advice}")


def keep(desk: Desk, intent: Keep) -> None:
    known = list(dict.fromkeys(column for dataset in desk.datasets() for column in dataset.columns))
    if not known:
        raise InputError('No table is loaded yet. Say, for example, "load cohort.csv".')
    if intent.required or mentioned(intent.words, known):
        columns = selected(intent.words, known, desk.focus.columns or known)
        before = desk.focus.columns if has("in_addition", desk.words) and not has("unwanted", desk.words) else ()
        keep_columns(desk, list(dict.fromkeys([*before, *columns])))


def keep_columns(desk: Desk, columns: list[str]) -> None:
    if not columns:
        raise InputError("That would keep no column at all.")
    again = " The next match starts a new run." if desk.focus.run else ""
    desk.turn_to(Focus(datasets=desk.focus.datasets, columns=tuple(columns)))
    desk.say(
        f"Keeping {len(columns):,} column{'s' * (len(columns) != 1)}: {', '.join(columns[:60])}.{again}", public=True
    )


def save(desk: Desk, intent: Save) -> None:
    state = desk.state()
    if desk.files and not intent.name:
        raise InputError('Under which name? Say, for example, "save as harmonized.csv".')
    name = intent.name or "harmonized.csv"
    format = _OTHER_FORMATS.get(PurePath(name).suffix.lower()) or format_of(name)
    if desk.files:
        desk.files.check(name, list(state.datasets.values()))
    view = desk.work.perform(resume, ResumeRequest(run=state.run.id))
    if desk.files:
        desk.files.save(name, desk.work.perform(export, ExportRequest(run=view.run, format=format)))
    else:
        url = f"/v1/runs/{view.run}/export?{urlencode({'format': format})}"
        desk.downloads.append(Link(name=PurePath(name).name, url=url))
    shape = f": {view.output.rows:,} rows, {len(view.output.columns)} columns" if view.output else ""
    desk.say(
        f"Saved {name}{shape}." if desk.files else f"{PurePath(name).name} is ready to download{shape}.", public=True
    )
    if view.questions:
        draft = f"It is a draft: what the open questions ({view.questions:,}) are about is missing from it."
        desk.say(f'{draft} Say "questions" to see them.', public=True)
