"""Commands that read or write files."""

import json
import sys
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from harmolog.primitives.wording import counted
from harmolog.server.fronts.cli import options
from harmolog.server.fronts.cli.progress import progress_bar
from harmolog.server.fronts.cli.session import open_session
from harmolog.server.fronts.cli.terminal import print_json, print_notes, print_table, say, warn

commands = Typer()
_COLUMNS_ACROSS = 8
_FORMATS = (
    "csv, tsv, parquet, parquet-typed, xlsx; datapackage, cbioportal; "
    "submission; bundle; spec, sssom; questions; prov-json, prov-jsonld, prov-n, prov-xml, prov-o."
)


class Engine(StrEnum):
    LOCAL = "local"
    SPARK = "spark"


class Parts(StrEnum):
    PARQUET = "parquet"
    CSV = "csv"
    TSV = "tsv"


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
    from harmolog.server.door.files import File
    from harmolog.server.fronts.cli.reading import reading_from
    from harmolog.server.operations import files

    reading = reading_from(read, encoding=encoding, separator=separator, sheet=sheet, header_row=header_row)
    codes = File.at(dictionary) if dictionary else None
    request = files.PreviewRequest(file=File.at(file), rows=rows, reading=reading, dictionary=codes)
    with open_session(use_token=False) as session:
        shown = session.perform(files.preview, request)
    if as_json:
        return print_json(shown)
    if len(shown.columns) <= _COLUMNS_ACROSS:
        print_table(shown.columns, shown.rows)
    else:
        values = (" | ".join(row[index] for row in shown.rows) for index in range(len(shown.columns)))
        print_table(("Column", "First values"), zip(shown.columns, values, strict=True))
    print_notes(shown.notes)
    return say(f"{counted(shown.row_count or 0, 'row')}, {counted(len(shown.columns), 'column')}.")


@commands.command()
def export(
    run: options.RunId,
    format: Annotated[str, Option(metavar="NAME", help=_FORMATS)],
    out: options.Out,
    output_id: options.OutputId = None,
    table: options.Table = None,
    for_spreadsheet: options.ForSpreadsheet = False,
    with_sources: Annotated[bool, Option("--with-sources", help="Put the source files in a bundle too.")] = False,
    study: Annotated[str | None, Option(metavar="ID", help="For cbioportal: the study's identifier.")] = None,
    cancer_type: Annotated[str, Option(metavar="CODE", help="For cbioportal: such as brca.")] = "mixed",
    as_json: options.AsJson = False,
) -> None:
    """Write a run's table, spec, questions or record to a file."""
    from harmolog.server.audit.exports.format import ExportRequest
    from harmolog.server.fronts.cli.outputs import download
    from harmolog.server.operations import exports

    format = "questions-xlsx" if (format, out.suffix.lower()) == ("questions", ".xlsx") else format
    choices = {"for_spreadsheet": for_spreadsheet, "with_sources": with_sources}
    request = ExportRequest(
        run=run, format=format, output=output_id, table=table, study=study, cancer_type=cancer_type, **choices
    )
    with open_session() as session:
        made = download(session, exports.export, request, out, run)
    if as_json:
        print_json(made)


@commands.command()
def apply(
    spec: Annotated[Path, Argument(metavar="SPEC")],
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Bound to the spec's datasets by name.")],
    out: options.Out,
    dataset: Annotated[list[str] | None, Option(metavar="NAME", help="The dataset of each file, in order.")] = None,
    partial: Annotated[bool, Option("--partial", help="Leave empty what the spec does not cover.")] = False,
    for_spreadsheet: options.ForSpreadsheet = False,
    engine: Annotated[Engine, Option(help="With spark, a FILE may be a folder of files.")] = Engine.LOCAL,
    parts: Annotated[Parts | None, Option(help="With spark: write a folder of parts in this format.")] = None,
    receipt: Annotated[Path | None, Option(metavar="FILE", help="With spark: write what was read and made.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Replay a spec on files. Needs no database, model or network."""
    # Straight to the primitive, which streams from file to file: the operation would copy the output twice.
    from harmolog.primitives.applying import apply_spec
    from harmolog.primitives.engine.spec import load_spec
    from harmolog.primitives.errors import InputError

    loaded = load_spec(spec)
    if out.exists() and out.samefile(spec):
        raise InputError(f"The output {out} would replace its own spec. Name another file.")
    names = dataset or [file.name for file in files]
    if engine == Engine.SPARK:
        from harmolog.primitives.engine.spark.session import spark_session
        from harmolog.primitives.lake.receipt import check_receipt, write_receipt

        check_receipt(receipt, [spec, *files, out])
        with spark_session() as spark:
            from harmolog.primitives.lake.applying import apply_on_spark

            done, facts = apply_on_spark(
                spark, loaded, files, names, out, parts=parts, partial=partial, for_spreadsheet=for_spreadsheet
            )
        if receipt:
            write_receipt(facts, receipt)
    elif parts or receipt:
        raise InputError("--parts and --receipt need --engine spark.")
    else:
        with progress_bar("Applying the spec"):
            done = apply_spec(loaded, files, names, out, partial=partial, for_spreadsheet=for_spreadsheet)
    if as_json:
        print(json.dumps(asdict(done), indent=2))
    else:
        empty = f"; {counted(done.open_cells, 'cell')} empty for want of an answer" if done.open_cells else ""
        print_notes(done.notes, style="")
        say(f"Wrote {'the tables of ' * bool(loaded.tables)}{counted(done.rows, 'row')} to {out}{empty}.")
    raise Exit(3 if done.open_cells or done.open or done.failed_assumptions else 0)


@commands.command()
def report(
    run: options.RunId,
    out: Annotated[Path | None, Option("--out", "-o", metavar="FILE", help="Write it here: .html or .json.")] = None,
    output_id: options.OutputId = None,
    as_json: Annotated[bool, Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Write a run's audit report."""
    from harmolog.primitives.errors import InputError
    from harmolog.server.fronts.cli.outputs import download
    from harmolog.server.operations import exports

    if out is None and not as_json:
        raise InputError("Say where the report goes: -o FILE.html, -o FILE.json, or --json to print it.")
    if out and out.suffix.lower() not in ("", ".html", ".htm", ".json"):
        raise InputError(f"Cannot write {out}: a report is .html or .json. For a PDF, print the page from a browser.")
    page = exports.ReportRequest(run=run, output=output_id)
    data = exports.ReportRequest(run=run, output=output_id, format="json")
    with open_session() as session:
        if out:
            download(session, exports.report, data if out.suffix.lower() == ".json" else page, out, run)
            warn(f"Wrote the report to {out}.")
        if as_json:
            sys.stdout.buffer.write(session.perform(exports.report, data).content)
