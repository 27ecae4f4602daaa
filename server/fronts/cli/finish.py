"""How the commands that advance a run end: ask, write, report."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import typer

from harmolog.lineage.queries.datasets import Dataset
from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.write import format_of
from harmolog.server.audit.exports.format import ExportRequest
from harmolog.server.door.requests import RunRequest
from harmolog.server.fronts.cli.interview import can_ask, interview
from harmolog.server.fronts.cli.outputs import check_destination, check_folder_destination, save
from harmolog.server.fronts.cli.run_display import print_run
from harmolog.server.fronts.cli.session import Session
from harmolog.server.fronts.cli.terminal import print_job, print_json
from harmolog.server.operations.browsing import summarize_run
from harmolog.server.operations.exports import export
from harmolog.server.operations.jobs import run_in_background
from harmolog.server.operations.runs import StartRequest
from harmolog.server.runs.view import RunView
from harmolog.server.sources.standards import BUILT_IN

QUESTIONS_OPEN = 3


@dataclass(frozen=True)
class Finish:
    out: Path | None
    for_spreadsheet: bool
    as_json: bool
    ask: bool = False

    def check_start(self, request: StartRequest, inputs: list[Path | None]) -> None:
        """Whether a standard needs a folder is known only once it is read. Until then, a name with no ending is one."""
        may_need_it = bool(request.target_file) or request.target != BUILT_IN
        self._check(inputs, folder=request.submission or (may_need_it and bool(self.out and not self.out.suffix)))

    def check(self, session: Session, inputs: list[Path | None], run: str) -> None:
        if self.out:
            summary = session.perform(summarize_run, RunRequest(run=run))
            self._check(inputs, summary.datasets, folder=summary.submission)

    def _check(self, inputs: list[Path | None], datasets: Sequence[Dataset] = (), *, folder: bool) -> None:
        if self.out and folder:
            check_folder_destination(self.out, inputs, datasets)
        elif self.out:
            check_destination(self.out, inputs, datasets)
            format_of(self.out)

    def in_background(self, session: Session, request: StartRequest) -> None:
        if self.out:
            raise InputError(
                "A background run writes no file. When it is done: harmolog export RUN --format csv -o FILE"
            )
        print_job(session.perform(run_in_background, request), self.as_json)

    def __call__(self, session: Session, view: RunView) -> None:
        if self.ask and view.questions and not self.as_json and can_ask():
            view = interview(session, view)
        if self.out and view.output and not view.output.columns and not view.questions:
            raise InputError(
                f"No column of {view.run} has an attribute, so there is no table to write. "
                f"Give some one with: harmolog answer {view.run} --answers FILE"
            )
        if self.out:
            format = "submission" if view.submission else format_of(self.out)
            request = ExportRequest(run=view.run, format=format, for_spreadsheet=self.for_spreadsheet)
            save(session, export, request, self.out)
        if self.as_json:
            print_json(view)
        else:
            print_run(view, self.out)
        raise typer.Exit(QUESTIONS_OPEN if view.questions else 0)
