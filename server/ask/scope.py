"""What one asker's query may read, and where it is recorded."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property

import psycopg
import pyarrow as pa

from harmolog.lineage.graph.projects import get_project
from harmolog.lineage.queries.datasets import list_datasets
from harmolog.lineage.queries.runs import Run, latest_output, list_runs
from harmolog.lineage.sql.errors import QueryRefused
from harmolog.lineage.sql.guard import Limits, Rows
from harmolog.lineage.sql.query import run_statement
from harmolog.lineage.sql.reader import connect_reader
from harmolog.lineage.sql.statement import Statement, parse_statement
from harmolog.lineage.sql.tables import Table
from harmolog.lineage.sql.views import driver_of, views_of
from harmolog.primitives.errors import InputError
from harmolog.primitives.standards.standard import Attribute
from harmolog.server.ask.catalogue.words import mentions
from harmolog.server.ask.output import OUTPUT, POOLED, output_table
from harmolog.server.ask.pool import Part, newest_parts, stacked, whole
from harmolog.server.door.access import LATEST, enter_project, enter_run, visible_projects
from harmolog.server.door.work import Work
from harmolog.server.runs.stored import StoredOutput
from harmolog.server.runs.tables import tables_of

LIMITS = Limits()


class Scope:
    """The asker's projects; or the one that is named, or that holds the run whose output is read.

    Work on one project is recorded there. Work on several goes to the system project, since a query can quote any.
    `text` is a question, or a query of the table `pooled`. The harmonized rows then span runs: see `parts`.
    """

    def __init__(self, work: Work, project: str | None, run: str | None, text: str | None = None) -> None:
        self.work, self._text, self._request = work, text or "", (project, run)
        self._is_pooled = text is not None and not run
        self.projects = visible_projects(work, project)
        self.run: Run | None = None
        self.read_parts: list[Part] = []
        work.project = work.run_id = None
        if run == LATEST:
            run = next((own.id for own in self.runs if own.author == work.caller.actor.name), LATEST)
        if run:
            self.enter(run)
        elif len(self.projects) == 1:
            enter_project(work, self.projects[0].name)
        # Nobody can tell which dataset a query's text quotes, so erasing any that it could read erases the text.
        self.datasets = [found for project in self.projects for found in list_datasets(work.connection, project.id)]
        work.about = {dataset.id for dataset in self.datasets if not dataset.erased}

    def for_query(self, query: str) -> "Scope":
        """What a query reads follows from the query alone, so the SQL that `ask` shows gives the same rows in `sql`."""
        self.work.details["sql"] = query
        return Scope(self.work, *self._request, query if POOLED in parse_statement(query).tables else None)

    def enter(self, run: str) -> None:
        self.run = enter_run(self.work, run)
        project = get_project(self.work.connection, self.run.project_id)
        if project.id not in {visible.id for visible in self.projects}:
            raise InputError(f"Run {self.run.id} is in project {project.name}. Name that project, or none.")
        self.projects = [project]

    @property
    def absent_datasets(self) -> list[str]:
        """Those that were run, and have no rows in `output`."""
        project_id = self._required_output().run.project_id
        held = {(project_id, name) for part in self.parts for name in part.datasets}
        names = {dataset.id: dataset.name for dataset in self.datasets if not dataset.erased}
        were_run = {(run.project_id, names[id]) for run in self.runs for id in run.dataset_ids if id in names}
        return sorted({name for _, name in were_run - held})

    @cached_property
    def runs(self) -> list[Run]:
        """Newest first."""
        return list_runs(self.work.connection, [project.id for project in self.projects])

    @cached_property
    def output(self) -> StoredOutput | None:
        """That of the run that was named; or else the newest that fits the text, the asker's own first."""
        asker, named = self.work.caller.actor.name, {d.id for d in self.datasets if mentions(self._text, d.name)}
        best_first = sorted(
            self.runs,
            key=lambda run: (
                run.id not in self._text,
                -len(named.intersection(run.dataset_ids)),
                run.author != asker,
            ),
        )
        outputs = self._outputs_of([self.run] if self.run else best_first)
        first = next(outputs, None)
        if first and first.erased and self._is_pooled and not named:
            return next((stored for stored in outputs if not stored.erased), first)
        return first

    def _outputs_of(self, runs: Iterable[Run]) -> Iterator[StoredOutput]:
        for run in runs:
            if node := latest_output(self.work.connection, run.id):
                yield StoredOutput(self.work.connection, run, node)

    @cached_property
    def parts(self) -> list[Part]:
        """A text that names no run is about every dataset that has the project and standard of `output`."""
        chosen = self._required_output()
        if not self._is_pooled or chosen.erased or chosen.run.id in self._text:
            return [whole(chosen)]
        place = chosen.run.project_id, chosen.run.standard_id
        alike = [run for run in self.runs if (run.project_id, run.standard_id) == place]
        # A trial on a few columns does not replace a run on all of them.
        return newest_parts(self._outputs_of(sorted(alike, key=lambda run: bool(run.columns))))

    @cached_property
    def attributes(self) -> dict[str, Attribute]:
        """Those of the standard that `cells` has."""
        used = (pair for part in self.parts for pair in part.stored.spec.standard.by_name.items())
        return {name: attribute for name, attribute in used if name in self.cells.column_names}

    @cached_property
    def cells(self) -> pa.Table:
        return stacked(self.parts)

    @property
    def has_rows(self) -> bool:
        """Questions on the record are answered also where the rows are erased, or too many to query."""
        try:
            return bool(self.output and not self.output.erased and self.parts)
        except InputError:
            return False

    def _required_output(self) -> StoredOutput:
        if self.output is None:
            whose = f"Run {self.run.id} has no output yet" if self.run else "No run has an output yet"
            raise InputError(f"{whose}, so there is no table `output`. `harmolog run` and `harmolog resume` write one.")
        return self.output

    def output_table(self, name: str = OUTPUT) -> Table:
        cells = self.cells
        if name == POOLED and "run_id" not in cells.column_names:
            runs = [pa.repeat(part.stored.run.id, part.cells.num_rows) for part in self.parts]
            cells = cells.append_column("run_id", pa.chunked_array(runs))
        return replace(output_table(self.attributes, cells), name=name)

    def _submitted(self, names: Collection[str]) -> list[Table]:
        """Those of a submission's tables that are named, plainly or after `output_`."""
        return [
            replace(
                output_table(dict(table.attributes()), table.values()), name=name, comment="A table of the submission."
            )
            for table in (tables_of(self.output) if names and self.output else ())
            for name in names
            if name.removeprefix(f"{OUTPUT}_") == table.file.name.lower()
        ]

    def views(self) -> list[Table]:
        return views_of(self.work.connection, [project.name for project in self.projects])

    def rows(self, query: str) -> Rows:
        with self.reading(query) as prepared:
            return run_statement(*prepared, LIMITS)

    @contextmanager
    def reading(self, query: str) -> Iterator[tuple[psycopg.Connection, Statement, list[Table]]]:
        """The login that runs the query, the query, and the tables that it is offered."""
        statement, tables = parse_statement(query), []
        for name in {OUTPUT, POOLED} & statement.tables:
            if self.output or name not in statement.aliases:
                tables.append(self.output_table(name))
        if len(tables) > 1:
            raise QueryRefused(f"A query may read `{OUTPUT}` or `{POOLED}`, and not both.")
        views = self.views()
        tables += self._submitted(
            statement.tables - {OUTPUT, POOLED, *statement.aliases, *(view.name for view in views)}
        )
        if tables:
            self.read_parts = self.parts
            for part in self.parts:
                self.enter(part.stored.run.id)
            if len(self.parts) > 1:
                self.work.run_id = None
        owner = driver_of(self.work.connection)
        with closing(connect_reader(owner, os.environ.get("HARMOLOG_READER_URL"))) as reader:
            yield reader, statement, [*tables, *views]
