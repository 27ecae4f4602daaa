"""Commands that read or write files."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from harmolog.server.fronts.cli import options

commands = Typer()
_COLUMNS_ACROSS = 8
_FORMATS = "csv, tsv, parquet, xlsx; spec, sssom; questions; prov-json, prov-jsonld, prov-n, prov-xml, prov-o."


@commands.command()
def preview(
    file: Annotated[Path, Argument(metavar="FILE")],
    rows: Annotated[int, Option(min=0, help="How many rows to show.")] = 10,
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    sheet: options.Sheet = None,
    header_row: options.HeaderRow = None,
    read: options.MoreReading = None,
    dictionary: options.Dictionary = None,
    as_json: options.AsJson = False,
) -> None:
    """Show how a file is read. Needs no database."""
    from harmolog.primitives.wording import counted
    from harmolog.server.door.files import File
    from harmolog.server.fronts.cli.reading import reading_from
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.fronts.cli.terminal import print_json, print_notes, print_table, say
    from harmolog.server.operations import files

    reading = reading_from(read, encoding=encoding, separator=separator, sheet=sheet, header_row=header_row)
    codes = File.at(dictionary) if dictionary else None
    shown = perform(
        files.preview, files.PreviewRequest(file=File.at(file), rows=rows, reading=reading, dictionary=codes)
    )
    if as_json:
        return print_json(shown)
    if len(shown.columns) <= _COLUMNS_ACROSS:
        print_table(shown.columns, shown.rows)
    else:
        values = (" | ".join(row[index] for row in shown.rows) for index in range(len(shown.columns)))
        print_table(("Column", "First values"), zip(shown.columns, values, strict=True))
    print_notes(shown.notes)
    return say(f"{counted(shown.row_count, 'row')}, {counted(len(shown.columns), 'column')}.")


@commands.command()
def export(
    run: options.RunId,
    format: Annotated[str, Option(metavar="NAME", help=_FORMATS)],
    out: options.Out,
    output_id: options.OutputId = None,
    for_spreadsheet: options.ForSpreadsheet = False,
    as_json: options.AsJson = False,
) -> None:
    """Write a run's table, spec, questions or record to a file."""
    from harmolog.server.audit.exports.format import ExportRequest
    from harmolog.server.fronts.cli.outputs import check_run_destination, save
    from harmolog.server.fronts.cli.session import open_session
    from harmolog.server.fronts.cli.terminal import print_json
    from harmolog.server.operations import exports

    format = "questions-xlsx" if (format, out.suffix.lower()) == ("questions", ".xlsx") else format
    with open_session() as session:
        check_run_destination(session, run, out)
        request = ExportRequest(run=run, format=format, output=output_id, for_spreadsheet=for_spreadsheet)
        download = session.perform(exports.export, request)
    save(download, out)
    if as_json:
        print_json(download)


@commands.command()
def apply(
    spec: Annotated[Path, Argument(metavar="SPEC")],
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Bound to the spec's datasets in order.")],
    out: options.Out,
    partial: Annotated[bool, Option("--partial", help="Leave empty what the spec does not cover.")] = False,
    for_spreadsheet: options.ForSpreadsheet = False,
    as_json: options.AsJson = False,
) -> None:
    """Replay a spec on files. Needs no database, model or network."""
    # Straight to the primitive, which streams from file to file: the operation would hold the output in memory.
    from harmolog.primitives.engine.local.replay import replay
    from harmolog.primitives.engine.spec import load_spec
    from harmolog.primitives.errors import InputError
    from harmolog.primitives.wording import counted
    from harmolog.server.fronts.cli.terminal import say

    loaded = load_spec(spec)
    if out.exists() and out.samefile(spec):
        raise InputError(f"The output {out} would replace its own spec. Name another file.")
    done = replay(loaded, files, out, partial=partial, for_spreadsheet=for_spreadsheet)
    if as_json:
        print(json.dumps(asdict(done), indent=2))
    else:
        empty = f"; {counted(done.open_cells, 'cell')} empty for want of an answer" if done.open_cells else ""
        say(
            "\n".join(
                [*(f"Note: {note}" for note in done.notes), f"Wrote {counted(done.rows, 'row')} to {out}{empty}."]
            )
        )
    raise Exit(3 if done.open_cells or loaded.open else 0)
