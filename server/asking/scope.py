"""What one asker's query may read, and where it is recorded."""

import os
from contextlib import closing
from functools import cached_property

import pyarrow as pa

from harmolog.lineage.graph.projects import get_project
from harmolog.lineage.queries.datasets import list_datasets
from harmolog.lineage.queries.runs import Run, latest_output, list_runs
from harmolog.lineage.sql.guard import Limits, Rows
from harmolog.lineage.sql.query import run_statement
from harmolog.lineage.sql.reader import connect_reader
from harmolog.lineage.sql.statement import parse_statement
from harmolog.lineage.sql.tables import Table
from harmolog.lineage.sql.views import driver_of, views_of
from harmolog.primitives.errors import InputError
from harmolog.server.asking.english.words import mentions
from harmolog.server.asking.output import OUTPUT, output_cells, output_table
from harmolog.server.door.access import LATEST, enter_project, enter_run, visible_projects
from harmolog.server.door.work import Work
from harmolog.server.runs.stored import StoredOutput

LIMITS = Limits()


class Scope:
    """The asker's projects; or the one that is named, or that holds the run whose output is read.

    Work on one project is recorded there. Work on several goes to the system project, since a query can quote any.
    """

    def __init__(self, work: Work, project: str | None, run: str | None, question: str = "") -> None:
        self.work, self._question = work, question
        self.projects = visible_projects(work, project)
        self.run: Run | None = None
        self.read_output: StoredOutput | None = None
        work.project = work.run_id = None
        if run:
            self.enter(self._own_latest() if run == LATEST else run)
        elif len(self.projects) == 1:
            enter_project(work, self.projects[0].name)
        # Nobody can tell which dataset a query's text quotes, so erasing any that it could read erases the text.
        self._datasets = [found for project in self.projects for found in list_datasets(work.connection, project.id)]
        work.about = {dataset.id for dataset in self._datasets if not dataset.erased}

    def enter(self, run: str) -> None:
        self.run = enter_run(self.work, run)
        project = get_project(self.work.connection, self.run.project_id)
        if project.id not in {visible.id for visible in self.projects}:
            raise InputError(f"Run {self.run.id} is in project {project.name}. Name that project, or none.")
        self.projects = [project]

    @property
    def project_names(self) -> list[str]:
        return [project.name for project in self.projects]

    @property
    def dataset_names(self) -> set[str]:
        ids = {project.id for project in self.projects}
        read = {id for run in self.runs if run.project_id in ids for id in run.dataset_ids}
        return {dataset.name for dataset in self._datasets if dataset.id in read and not dataset.erased}

    @cached_property
    def runs(self) -> list[Run]:
        """Newest first."""
        return list_runs(self.work.connection, [project.id for project in self.projects])

    def _own_latest(self) -> str:
        return next((run.id for run in self.runs if run.author == self.work.caller.actor.name), LATEST)

    @cached_property
    def output(self) -> StoredOutput | None:
        """That of the run that was named; or else the newest that fits the question, the asker's own first."""
        asker, connection = self.work.caller.actor.name, self.work.connection
        named = {dataset.id for dataset in self._datasets if mentions(self._question, dataset.name)}
        best_first = sorted(
            self.runs,
            key=lambda run: (
                run.id not in self._question,
                -len(named.intersection(run.dataset_ids)),
                run.author != asker,
            ),
        )
        for run in [self.run] if self.run else best_first:
            if node := latest_output(connection, run.id):
                return StoredOutput(connection, run, node)
        return None

    @cached_property
    def cells(self) -> pa.Table:
        return output_cells(self._required_output())

    def _required_output(self) -> StoredOutput:
        if self.output is None:
            whose = f"Run {self.run.id} has no output yet" if self.run else "No run has an output yet"
            raise InputError(f"{whose}, so there is no table `output`. `harmolog run` and `harmolog resume` write one.")
        return self.output

    def output_table(self) -> Table:
        return output_table(self._required_output(), self.cells)

    def views(self) -> list[Table]:
        return views_of(self.work.connection, self.project_names)

    def rows(self, query: str) -> Rows:
        statement, tables = parse_statement(query), []
        if OUTPUT in statement.tables and (self.output or OUTPUT not in statement.aliases):
            self.read_output = self._required_output()
            self.enter(self.read_output.run.id)
            tables.append(self.output_table())
        owner = driver_of(self.work.connection)
        with closing(connect_reader(owner, os.environ.get("HARMOLOG_READER_URL"))) as reader:
            return run_statement(reader, statement, [*tables, *self.views()], LIMITS)
