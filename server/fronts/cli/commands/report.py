"""The command that writes an audit report."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from harmolog.server.fronts.cli import options

commands = Typer()


@commands.command()
def report(
    run: options.RunId,
    out: Annotated[Path | None, Option("--out", "-o", metavar="FILE", help="Write it here: .html or .json.")] = None,
    output_id: options.OutputId = None,
    as_json: Annotated[bool, Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Write a run's audit report."""
    from harmolog.primitives.errors import InputError
    from harmolog.server.fronts.cli.outputs import check_run_destination, save
    from harmolog.server.fronts.cli.session import open_session
    from harmolog.server.fronts.cli.terminal import warn
    from harmolog.server.operations import exports as audit

    if out is None and not as_json:
        raise InputError("Say where the report goes: -o FILE.html, -o FILE.json, or --json to print it.")
    if out and out.suffix.lower() not in ("", ".html", ".htm", ".json"):
        raise InputError(f"Cannot write {out}: a report is .html or .json. For a PDF, print the page from a browser.")
    page = audit.ReportRequest(run=run, output=output_id)
    data = audit.ReportRequest(run=run, output=output_id, format="json")
    with open_session() as session:
        if out:
            check_run_destination(session, run, out)
            save(session.perform(audit.report, data if out.suffix.lower() == ".json" else page), out)
            warn(f"Wrote the report to {out}.")
        if as_json:
            sys.stdout.buffer.write(session.perform(audit.report, data).content)
