"""The child process that parses Excel and OpenDocument workbooks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.tables import limits
from harmolog.primitives.tables.formats.isolation import Job, Parsed, Result, serve
from harmolog.primitives.tables.formats.sheet_xml import SheetXml, padded
from harmolog.primitives.tables.headers import plain_name
from harmolog.primitives.tables.value_text import value_text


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
        notes += _restore_cells(job, sheet.name, rows)
    else:
        notes.append(
            "In this format, a cell that shows an error such as #N/A is read as empty, and a number has none of the "
            "leading zeros that its format shows. Save it as xlsx to keep both."
        )
    if sheet.merged_cell_ranges:
        notes.append("The sheet has merged cells. Each holds its value in its first cell only.")
    return Parsed(notes, sheet=sheet.name), (list(map(_cell_text, column)) for column in zip(*rows, strict=True))


def _choose_sheet(workbook: CalamineWorkbook, job: Job) -> CalamineSheet:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    wanted = job.sheet or job.earlier_sheet
    if wanted and (found := _sheet_called(wanted, names)):
        return workbook.get_sheet_by_name(found)
    if job.sheet:
        raise UnknownName("sheet", job.sheet, names, place=job.name)
    if job.columns and len(names) > 1:
        alike = [name for name in names if _has_columns(workbook.get_sheet_by_name(name), job.columns)]
        if len(alike) > 1:
            listed = " and ".join(map(repr, alike))
            raise InputError(f"{job.name} is ambiguous: sheets {listed} have the table's columns. Keep only one.")
        if alike:
            return workbook.get_sheet_by_name(alike[0])
    for candidate in sorted(sheets, key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible):
        if (sheet := workbook.get_sheet_by_name(candidate.name)).end:
            return sheet
    raise InputError(f"{job.name} is empty: no sheet has any cells. Export the table again.")


def _has_columns(sheet: CalamineSheet, columns: Sequence[str]) -> bool:
    names = set(map(plain_name, columns))
    top = sheet.to_python(nrows=50) if sheet.end else []
    return any(len(names & {plain_name(str(cell)) for cell in row}) > len(names) / 2 for row in top)


def _sheet_called(wanted: str, names: list[str]) -> str | None:
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    return (by_number | {name.casefold(): name for name in names}).get(wanted.casefold())


def _sheet_note(workbook: CalamineWorkbook, sheet: CalamineSheet) -> str:
    others = ", ".join(repr(name) for name in workbook.sheet_names if name != sheet.name)
    return f"Read sheet {sheet.name!r} of the workbook." + (
        f" Not read: {others}; set `sheet` for those." * bool(others)
    )


def _cell_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    # Spreadsheets show 15 digits, so that 0.1 + 0.2 is 0.3.
    return value_text(float(f"{value:.15g}") if isinstance(value, float) and not value.is_integer() else value)


def _restore_cells(job: Job, sheet: str, rows: list[list[Any]]) -> list[str]:
    """Puts back what a person sees in an xlsx sheet and calamine does not give. Returns notes."""
    xml = SheetXml.read(job.path, sheet)
    if cell := xml.uncomputed_cell():
        raise InputError(
            f"{job.name}, sheet {sheet!r}, cell {cell}: the formula has no saved result. "
            "Open the workbook in a spreadsheet program and save it."
        )
    for (row, column), text in xml.errors().items():
        if row < len(rows) and column < len(rows[row]):
            rows[row][column] = text
    paddings = {(r, c): code for (r, c), code in xml.paddings().items() if r < len(rows) and _is_count(rows[r][c:])}
    for (row, column), code in paddings.items():
        rows[row][column] = padded(int(rows[row][column]), code)
    notes = ["Whole numbers keep the leading zeros that their format shows."] * bool(paddings)
    return notes + ["A number that is shown as a percentage is read as a fraction: 50% is 0.5."] * xml.has_percentages()


def _is_count(cells: list[Any]) -> bool:
    """Whether the first of the cells is a whole number that is not negative."""
    return bool(cells) and type(cells[0]) in (int, float) and cells[0] >= 0 and cells[0] == int(cells[0])


if __name__ == "__main__":
    serve(parse)
