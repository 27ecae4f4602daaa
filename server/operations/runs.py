"""Starting a run, answering its questions, and going on with it."""

from collections.abc import Sequence

from pydantic import Field, PrivateAttr

from harmolog.lineage.graph.batch import new_id
from harmolog.lineage.queries.datasets import Dataset
from harmolog.lineage.queries.runs import Run
from harmolog.primitives.deliver.choice import require_tables
from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.matching.methods import METHOD_NAMES
from harmolog.primitives.tables.table import Reading, Table
from harmolog.server.agent.actions import Changes, changes
from harmolog.server.agent.loop import Planner, advance
from harmolog.server.agent.planner import Retry, planner_for
from harmolog.server.agent.rules import RulePlanner
from harmolog.server.door.access import DEFAULT_PROJECT, enter_project
from harmolog.server.door.files import File
from harmolog.server.door.operation import Effect, Request, Role, operation
from harmolog.server.door.requests import Name, RunRequest
from harmolog.server.door.work import Work
from harmolog.server.runs.answering import apply_answers
from harmolog.server.runs.answers import Answer
from harmolog.server.runs.answers_file import read_answers
from harmolog.server.runs.draft import Draft
from harmolog.server.runs.edit import Edit, edit_run
from harmolog.server.runs.loading import load_run
from harmolog.server.runs.preparing import keeping_prepared
from harmolog.server.runs.state import RunState
from harmolog.server.runs.updating import question_repeated_answers, start_update
from harmolog.server.runs.view import RunView, view_of
from harmolog.server.sources.datasets import add_dataset, default_name, find_dataset
from harmolog.server.sources.reading import reading_of, with_readings
from harmolog.server.sources.spelling import meant
from harmolog.server.sources.standards import BUILT_IN, find_standard, read_standard, store_standard


class Goal(Request):
    accept_suggestions: bool = False
    """Take the best candidate of each question instead of asking, recorded as unreviewed."""
    write_output: bool = True
    """Turn off to answer quickly. The run is then stale until it is resumed."""

    def planner(self, retry: Retry = "never") -> Planner:
        return planner_for(RulePlanner(self.accept_suggestions, self.write_output), retry)


class Answers(Request):
    answers: list[Answer] = []
    answers_file: File | None = None
    """A table of kind,column,value,target, with optional dataset, attribute and reason."""


class StartRequest(Answers, Goal):
    files: list[File] = []
    """Each becomes a version of a dataset, but for a REDCap dictionary of the others."""
    names: list[Name] = []
    """The datasets' names, in the order of the files. By default, the files' stems."""
    reading: Reading | None = None
    """How to read the files, where that is not to be detected."""
    dictionary: File | None = None
    """The REDCap dictionary that the files' codes belong to."""
    datasets: list[str] = []
    """Stored datasets to use, before any files: ids, names, or NAME@VERSION."""
    target: str = BUILT_IN
    """A standard's name, or NAME@VERSION."""
    target_file: File | None = None
    """A dictionary, schema or table to use as the standard instead."""
    project: Name = DEFAULT_PROJECT
    columns: list[str] = []
    """Limits the run to these source columns."""
    method: str = Field(default="mix", examples=list(METHOD_NAMES))
    reuse: bool = True
    """Whether people's past decisions may answer questions."""
    fresh: bool = False
    """Carry nothing over from the datasets' last runs. Precedents still answer."""
    submission: bool = False
    """Make the standard's own tables, linked, and ask for what they require. A standard may always need that."""
    _id: str | None = PrivateAttr(default=None)
    """The run's, where a job has promised it."""


class AnswerRequest(RunRequest, Answers, Goal):
    pass


class ResumeRequest(RunRequest, Goal):
    pass


@operation(Effect.LEADS, "POST /runs", role=Role.CURATOR)
@keeping_prepared()
def run(work: Work, request: StartRequest) -> RunView:
    """Harmonize tables to a standard: decide what is sure, ask about the rest, and write the output."""
    planner = request.planner()
    started = work.perform(start_run, request)
    return go_on(work, started.run, planner, started.notes)


@operation(Effect.LEADS, "POST /runs/{run}/answers", role=Role.CURATOR)
@keeping_prepared()
def answer(work: Work, request: AnswerRequest) -> RunView:
    """Answer questions or correct decisions, then go on with the run. One wrong answer refuses them all."""
    planner = request.planner()
    recorded = work.perform(record_answers, request)
    return go_on(work, recorded.run, planner, recorded.notes)


@operation(Effect.LEADS, "POST /runs/{run}/resume", role=Role.CURATOR)
def resume(work: Work, request: ResumeRequest) -> RunView:
    """Go on with a run that was interrupted or is stale."""
    return go_on(work, request.run, request.planner("unless useless"))


@keeping_prepared()
def go_on(work: Work, run_id: str, planner: Planner, notes: Sequence[str] = ()) -> RunView:
    return view_of(advance(work, run_id, planner), notes)


@operation(Effect.WRITES, role=Role.CURATOR)
def record_answers(work: Work, request: AnswerRequest) -> Changes:
    """Record a person's answers as decisions."""
    with edit_run(work, request.run) as draft:
        if not request.answers and not request.answers_file:
            raise InputError("No answers were given. To go on with a run as it is, resume it.")
        _apply(draft, request)
    return changes(draft)


def _apply(draft: Draft, request: Answers) -> None:
    answers = list(request.answers)
    if request.answers_file:
        from_file, notes = read_answers(request.answers_file)
        answers += from_file
        draft.notes += notes
        draft.work.details["answers"] = [answer.model_dump(exclude_defaults=True) for answer in from_file]
    if answers:
        apply_answers(draft, answers)


@operation(Effect.WRITES, role=Role.CURATOR)
def start_run(work: Work, request: StartRequest) -> Changes:
    """Store the files, start a run on them, and record the answers that came with it."""
    enter_project(work, request.project, create=True)
    if request.method not in METHOD_NAMES:
        raise UnknownName("method", request.method, METHOD_NAMES)
    standard = read_standard(work, request.target_file) if request.target_file else find_standard(work, request.target)
    if request.submission:
        require_tables(standard)
    target = store_standard(work, standard, shared=False)
    datasets, tables = _datasets(work, request)
    run = Run(
        id=request._id or new_id("run"),
        project_id=work.project_id,
        standard_id=target.stored.id,
        dataset_ids=tuple(dataset.id for dataset in datasets.values()),
        columns=_columns(request.columns, list(datasets.values())),
        method=request.method,
        reuse=request.reuse,
        submission=request.submission or standard.only_tables,
        author=work.caller.actor.name,
    )
    work.run_id = run.id
    work.about.update(run.dataset_ids)
    record = work.add("run", run.model_dump(mode="json", exclude={"id", "project_id", "author", "time"}), id=run.id)
    work.associate(record.link("used", *run.dataset_ids, run.standard_id), work.caller.software)
    with Edit(work) as edit:
        draft = edit.start(RunState(work.connection, run, datasets, target.stored, load_run, tables=tables))
        # Like the tables, it may be in this very batch, and so cannot be read back yet.
        draft.state.standard = target.standard
        start_update(draft, fresh=request.fresh or not request.reuse)
        _apply(draft, request)
        question_repeated_answers(draft)
    return changes(draft)


def _datasets(work: Work, request: StartRequest) -> tuple[dict[str, Dataset], dict[str, Table]]:
    if not request.files and not request.datasets:
        raise InputError("A run needs at least one file or stored dataset.")
    stored = [find_dataset(work, name) for name in request.datasets]
    with with_readings(request.files, reading_of(request.reading, request.dictionary)) as files:
        given = request.names or [default_name(file) for file in request.files]
        names = [given[at] for at in files] if len(given) == len(request.files) else given
        if len(names) != len(files):
            raise InputError(f"Got {len(names)} dataset names for {len(files)} files. Give one for each.")
        every_name = [*(dataset.name for dataset in stored), *names]
        if repeated := [name for name in every_name if every_name.count(name) > 1]:
            raise InputError(f"Two tables of the run would be dataset {repeated[0]!r}. Give each a name (--dataset).")
        added = [add_dataset(work, file, name, how) for (file, how), name in zip(files.values(), names, strict=True)]
    datasets = {dataset.name: dataset for dataset in [*stored, *(dataset for dataset, _ in added)]}
    return datasets, {dataset.name: table for dataset, table in added}


def _columns(asked: Sequence[str], datasets: Sequence[Dataset]) -> tuple[str, ...]:
    columns = []
    for name in asked:
        found = [column for dataset in datasets for column in meant(name, dataset.columns)]
        if not found:
            known = [column for dataset in datasets for column in dataset.columns]
            raise UnknownName("column", name, known, place=" or ".join(dataset.file for dataset in datasets))
        columns += found
    return tuple(dict.fromkeys(columns))
