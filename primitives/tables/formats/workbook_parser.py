"""The child process that parses Excel and OpenDocument workbooks."""

import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.tables import limits
from harmolog.primitives.tables.formats.isolation import Job, Parsed, Result, serve
from harmolog.primitives.tables.value_text import value_text

_ERROR_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]* t="e"[^>/]*>(?:<f[^>]*>(?:[^<]*</f>)?)?<v>([^<]+)')
_UNCOMPUTED_CELL = re.compile(rb'<c r="([A-Z]+\d+)"(?![^>]* t="str")[^>/]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def parse(job: Job) -> Result:
    try:
        with Path(job.path).open("rb") as stream:
            workbook = CalamineWorkbook.from_filelike(stream)
    except PasswordError as error:
        raise InputError(f"{job.name} is protected by a password. Save a copy without one.") from error
    sheet = _choose_sheet(workbook, job)
    last_row, last_column = sheet.end or (0, 0)
    limits.check_shape(job.name, last_row + 1, last_column + 1, streamed=False)
    rows = sheet.to_python(skip_empty_area=False)
    notes = [_sheet_note(workbook, sheet)]
    if job.format == "xlsx":
        for (row, column), text in _error_cells(job, sheet.name).items():
            if row < len(rows) and column < len(rows[row]):
                rows[row][column] = text
    else:
        notes.append("In this format, a cell that shows an error such as #N/A is read as empty.")
    if sheet.merged_cell_ranges:
        notes.append("The sheet has merged cells. Each holds its value in its first cell only.")
    return Parsed(notes, sheet=sheet.name), (list(map(_cell_text, column)) for column in zip(*rows, strict=True))


def _choose_sheet(workbook: CalamineWorkbook, job: Job) -> CalamineSheet:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted := job.sheet or (job.earlier_sheet if len(names) > 1 else None):
        if found := _sheet_called(wanted, names):
            return workbook.get_sheet_by_name(found)
        if job.sheet or sum(bool(workbook.get_sheet_by_name(name).end) for name in names) > 1:
            raise UnknownName("sheet", wanted, names, place=job.name)
    for candidate in sorted(sheets, key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible):
        if (sheet := workbook.get_sheet_by_name(candidate.name)).end:
            return sheet
    raise InputError(f"{job.name} is empty: no sheet has any cells. Export the table again.")


def _sheet_called(wanted: str, names: list[str]) -> str | None:
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    return (by_number | {name.casefold(): name for name in names}).get(wanted.casefold())


def _sheet_note(workbook: CalamineWorkbook, sheet: CalamineSheet) -> str:
    others = ", ".join(repr(name) for name in workbook.sheet_names if name != sheet.name)
    return f"Read sheet {sheet.name!r} of the workbook." + (
        f" Not read: {others}; set `sheet` for those." * bool(others)
    )


def _cell_text(value: object) -> str:
    # Spreadsheets show 15 digits, so that 0.1 + 0.2 is 0.3.
    return value_text(float(f"{value:.15g}") if isinstance(value, float) and not value.is_integer() else value)


def _error_cells(job: Job, sheet: str) -> dict[tuple[int, int], str]:
    """The text of cells such as #N/A, which calamine gives as empty, as it does formulas that have no result."""
    with zipfile.ZipFile(job.path) as archive:
        xml = archive.read(_sheet_part(archive, sheet))
    if b"</f>" in xml and (uncomputed := _UNCOMPUTED_CELL.search(xml)):
        raise InputError(
            f"{job.name}, sheet {sheet!r}, cell {uncomputed[1].decode()}: the formula has no saved result. "
            "Open the workbook in a spreadsheet program and save it."
        )
    found = _ERROR_CELL.findall(xml) if b't="e"' in xml else []
    return {(int(row) - 1, _column_index(letters)): text.decode() for letters, row, text in found}


def _sheet_part(archive: zipfile.ZipFile, name: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(entry.attrib["Target"] for entry in links if entry.get("Id") == link)
    return "xl/" + target.removeprefix("/").removeprefix("xl/")


def _column_index(letters: bytes) -> int:
    return int(sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))) - 1


if __name__ == "__main__":
    serve(parse)
