"""Workbooks and the files of statistical packages, which native parsers read whole."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from harmolog.primitives.errors import InputError
from harmolog.primitives.tables import limits
from harmolog.primitives.tables.formats.contents import Batch, Contents, Request
from harmolog.primitives.tables.formats.isolation import Job, Parsed, parsed_apart
from harmolog.primitives.tables.formats.layout import Merged, find_layout, top_size
from harmolog.primitives.tables.formats.source import Source
from harmolog.primitives.wording import counted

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
    layout = find_layout(f"{source.name}, sheet {parsed.sheet!r},", top, request, parsed.merged)
    body = [column[: given.last_row][layout.header_row + layout.skip_rows :] for column in columns]
    reading = layout.recorded_in(given, sheet=parsed.sheet)
    notes, percentages = parsed.notes + layout.notes, dict(enumerate(parsed.percentages))
    if given.version != 1 and (filled := _fill_merged(body, parsed.merged, layout.header_row + layout.skip_rows)):
        notes.append(f"Each row has the value of a cell that is merged down over it ({counted(filled, 'such cell')}).")
    described = layout.descriptions, layout.groups
    return Contents(
        layout.headers,
        lambda: iter([body]),
        reading,
        notes,
        *described,
        percentages=percentages,
        sheets=tuple(parsed.sheets),
    )


def _fill_merged(body: Batch, merged: Sequence[Merged], first_row: int) -> int:
    """Only downwards: a note that is merged across several columns is not the value of each."""
    down = [(top - first_row, left, end - first_row) for top, left, end, _ in merged if first_row <= top < end]
    places = {left: np.arange(len(body[left])) for _, left, _ in down if left < len(body)}
    for top, left, end in down:
        if left in places:
            places[left][top : end + 1] = top
    for left, rows in places.items():
        body[left] = body[left].take(rows)
    return len(down)


def open_statistical(source: Source, request: Request) -> Contents:
    parsed, columns = _parse(source, request, "statistical_parser")
    return Contents(
        parsed.headers,
        lambda: iter([columns]),
        request.reading.model_copy(update={"encoding": parsed.encoding}),
        [f"Read as {STATISTICAL[request.format]}.", *parsed.notes],
        dict(enumerate(parsed.descriptions)),
        labels=dict(enumerate(parsed.labels)),
    )


def _parse(source: Source, request: Request, parser: str) -> tuple[Parsed, Batch]:
    given, earlier, kind = request.reading, request.earlier, (WORKBOOKS | STATISTICAL)[request.format]
    columns, size = [], 0
    with source.unpacked() as path:
        choices = given.version, given.sheet, earlier.sheet, given.encoding, earlier.columns
        job = Job(str(path), source.name, request.format, *choices)
        with parsed_apart(f"{__package__}.{parser}", job, kind) as (parsed, texts):
            for cells in texts:
                try:
                    columns.append(pa.array(cells, pa.string()))
                except UnicodeError as error:
                    raise InputError(f"{source.name} is damaged: column {len(columns) + 1} is not text.") from error
                size += columns[-1].nbytes
                limits.check_bytes(source.name, size, "unpacks to", streamed=False)
    return parsed, columns
