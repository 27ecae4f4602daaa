"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

RunId = Annotated[str, Argument(metavar="RUN", help="A run's id, or `latest` for your own newest.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON document instead of tables.")]
Project = Annotated[str, Option("--project", metavar="NAME", help="The project.")]
AnyProject = Annotated[str | None, Option("--project", metavar="NAME", help="Only this project.")]
OutputId = Annotated[str | None, Option("--output-id", metavar="ID", help="An older output, instead of the newest.")]
Table = Annotated[str | None, Option("--table", metavar="NAME", help="One table of a submission.")]
Limit = Annotated[int, Option("--limit", min=1, help="How many to list.")]
Offset = Annotated[int, Option("--offset", min=0, help="How many to skip.")]
Out = Annotated[Path, Option("--out", "-o", metavar="FILE", help="The file to write, or the folder for several.")]
TableOut = Annotated[
    Path | None,
    Option(
        "--out",
        "-o",
        metavar="FILE",
        help="Write the table here: .csv, .tsv, .parquet or .xlsx; or a submission's folder.",
    ),
]
ForSpreadsheet = Annotated[
    bool, Option("--for-spreadsheet", help="In CSV and TSV, put ' before cells that a spreadsheet would run.")
]
AcceptSuggestions = Annotated[
    bool, Option("--accept-suggestions", help="Take the best candidates instead of asking, recorded as unreviewed.")
]

Bundle = Annotated[Path | None, Option("--bundle", metavar="FILE", help="Work on this bundle, with no database.")]
Key = Annotated[str | None, Option("--key", metavar="FINGERPRINT", help="The key that must have signed the file.")]
Sources = Annotated[
    list[Path] | None, Option("--source", metavar="FILE", help="A source file of the bundle's output; give each.")
]

Encoding = Annotated[str | None, Option("--encoding", metavar="NAME", help="The text encoding, such as cp1252.")]
Separator = Annotated[str | None, Option("--separator", metavar="CHAR", help="The separator, or `tab`.")]
Sheet = Annotated[str | None, Option("--sheet", metavar="NAME", help="A workbook's sheet.")]
HeaderRow = Annotated[int | None, Option("--header-row", min=0, help="The header's row, from 1; 0 for no header.")]
MoreReading = Annotated[
    list[str] | None,
    Option("--read", metavar="NAME=VALUE", help="Any other choice in reading, such as keep_codes=true."),
]
Dictionary = Annotated[Path | None, Option("--dictionary", metavar="FILE", help="The files' REDCap dictionary.")]
