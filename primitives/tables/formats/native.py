"""Workbooks and the files of statistical packages, which native parsers read whole."""

import pyarrow as pa

from harmolog.primitives.errors import InputError
from harmolog.primitives.tables import limits
from harmolog.primitives.tables.formats.contents import Batch, Contents, Request
from harmolog.primitives.tables.formats.isolation import Job, Parsed, parsed_apart
from harmolog.primitives.tables.formats.layout import find_layout, top_size
from harmolog.primitives.tables.formats.source import Source

WORKBOOKS = {
    "xlsx": "an Excel workbook",
    "xlsb": "an Excel workbook",
    "xls": "an Excel workbook",
    "ods": "an OpenDocument spreadsheet",
}
STATISTICAL = {
    "dta": "a Stata file",
    "sav": "an SPSS file",
    "por": "an SPSS portable file",
    "xpt": "a SAS transport file",
    "sas7bdat": "a SAS data set",
}


def open_workbook(source: Source, request: Request) -> Contents:
    given = request.reading
    parsed, columns = _parse(source, request, "workbook_parser")
    top = list(zip(*(column[: top_size(given)].to_pylist() for column in columns), strict=True))
    layout = find_layout(f"{source.name}, sheet {parsed.sheet!r},", top, request)
    body = [column[: given.last_row][layout.header_row + layout.skip_rows :] for column in columns]
    reading = layout.recorded_in(given, sheet=parsed.sheet)
    return Contents(layout.headers, lambda: iter([body]), reading, parsed.notes + layout.notes, layout.descriptions)


def open_statistical(source: Source, request: Request) -> Contents:
    parsed, columns = _parse(source, request, "statistical_parser")
    return Contents(
        parsed.headers,
        lambda: iter([columns]),
        request.reading.model_copy(update={"encoding": parsed.encoding}),
        [f"Read as {STATISTICAL[request.format]}.", *parsed.notes],
        dict(enumerate(parsed.descriptions)),
        dict(enumerate(parsed.labels)),
    )


def _parse(source: Source, request: Request, parser: str) -> tuple[Parsed, Batch]:
    given, earlier, kind = request.reading, request.earlier, (WORKBOOKS | STATISTICAL)[request.format]
    columns, size = [], 0
    with source.unpacked() as path:
        job = Job(str(path), source.name, request.format, given.sheet, earlier.sheet, given.encoding, earlier.columns)
        with parsed_apart(f"{__package__}.{parser}", job, kind) as (parsed, texts):
            for cells in texts:
                try:
                    columns.append(pa.array(cells, pa.string()))
                except UnicodeError as error:
                    raise InputError(f"{source.name} is damaged: column {len(columns) + 1} is not text.") from error
                size += columns[-1].nbytes
                limits.check_bytes(source.name, size, "unpacks to")
    return parsed, columns
