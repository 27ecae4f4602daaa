"""The child process that parses Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.tables import limits
from harmolog.primitives.tables.formats.isolation import Job, Parsed, Result, serve
from harmolog.primitives.tables.headers import plain_name
from harmolog.primitives.tables.value_text import value_text

# Such as `0000`, `000\-00\-0000` and `"P"000`: the formats that make a number an identifier.
_PADDING = re.compile(r'(?:0|-|"[^"0]*"|\\[^0])+')
_BUILT_IN = {"9": "0%", "10": "0.00%"}
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_PERCENT = re.compile(r"[0#] ?%")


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
    percentages: list[dict[str, None]] = [{} for _ in range(last_column + 1)]
    if job.format == "xlsx":
        notes += _restore_cells(job, sheet.name, rows, percentages)
    else:
        notes.append(
            "In this format, a cell that shows an error such as #N/A is read as empty, 50% is 0.5, and a number has "
            "none of the leading zeros that its format shows. Save it as xlsx to keep errors and zeros."
        )
    merged = [[*first, *last] for first, last in sheet.merged_cell_ranges or ()]
    if job.format == "ods" and job.version != 1:
        merged = list(_merged_in_ods(job.path, sheet.name))
    elif job.format == "xlsb":
        notes.append("Here a merged cell has its value in its first row only. Save it as xlsx to fill each row.")
    parsed = Parsed(
        notes,
        sheet=sheet.name,
        percentages=list(map(list, percentages)),
        merged=merged,
        sheets=[each.name for each in workbook.sheets_metadata if each.visible == SheetVisibleEnum.Visible],
    )
    return parsed, (list(map(_cell_text, column)) for column in zip(*rows, strict=True))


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


def _restore_cells(job: Job, sheet: str, rows: list[list[Any]], percentages: list[dict[str, None]]) -> list[str]:
    """Puts back what a person sees in an xlsx sheet and calamine does not give. Returns notes."""
    with zipfile.ZipFile(job.path) as archive:
        xml, formats = archive.read(_sheet_part(archive, sheet)), _number_formats(archive)
    paddings = {style: code for style, code in formats.items() if code.count("0") > 1 and _PADDING.fullmatch(code)}
    percents = {style for style, code in formats.items() if _PERCENT.search(code)}
    # Most sheets have no such format, error or formula, and need no second pass.
    if not (paddings or percents or b">#" in xml or b"f>" in xml) or (job.version == 1 and b'<c r="' not in xml):
        return []
    notes = {}
    for row, column, cell in _cells(xml):
        parts = {part.tag.rpartition("}")[2]: part.text for part in cell}
        if parts.get("f") and not parts.get("v") and cell.get("t") not in ("str", "inlineStr"):
            raise InputError(
                f"{job.name}, sheet {sheet!r}, cell {cell.get('r', f'{column + 1} of row {row + 1}')}: the formula "
                "has no saved result. Open the workbook in a spreadsheet program and save it."
            )
        if row >= len(rows) or column >= len(rows[row]):
            continue
        value, style = rows[row][column], cell.get("s")
        if cell.get("t") == "e":
            rows[row][column] = parts.get("v") or ""
        elif type(value) in (int, float) and style in paddings and value >= 0 and value == int(value):
            rows[row][column] = _padded(int(value), paddings[style])
            notes["zeros"] = "Whole numbers keep the leading zeros that their format shows."
        elif type(value) in (int, float) and style in percents:
            percentages[column][_cell_text(value)] = None
            notes["percent"] = "A number that is shown as a percentage is read as a fraction: 50% is 0.5."
    return list(notes.values())


def _merged_in_ods(path: str, sheet: str) -> Iterator[list[int]]:
    """calamine gives the merged cells of Excel's formats only."""
    with zipfile.ZipFile(path) as archive:
        tables = ElementTree.fromstring(archive.read("content.xml")).iter(f"{_ODS}table")
    row = 0
    for cells in next(table for table in tables if table.get(f"{_ODS}name") == sheet).iter(f"{_ODS}table-row"):
        column = 0
        for cell in cells:
            down, across = (int(cell.get(f"{_ODS}number-{way}-spanned", 1)) - 1 for way in ("rows", "columns"))
            if down or across:
                yield [row, column, row + down, column + across]
            column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
        row += int(cells.get(f"{_ODS}number-rows-repeated", 1))


def _cells(xml: bytes) -> Iterator[tuple[int, int, ElementTree.Element]]:
    """Each cell with its row and column, from 0. One that does not give its place follows the one before."""
    row = -1
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        if element.tag.endswith("}row"):
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element:
                letters = cell.get("r", "").rstrip("0123456789")
                column = _column_number(letters) - 1 if letters else column + 1
                yield row, column, cell
            element.clear()


@cache
def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _padded(number: int, code: str) -> str:
    """The number as a padding format shows it. Digits beyond the format's go in front."""
    first, *rest = code.split("0")
    digits = str(number).zfill(len(rest))
    spare = len(digits) - len(rest)
    shown = first + digits[:spare] + "".join(digit + after for digit, after in zip(digits[spare:], rest, strict=True))
    return re.sub(r'"([^"]*)"|\\(.)', r"\1\2", shown)


def _number_formats(archive: zipfile.ZipFile) -> dict[str | None, str]:
    """The number format of each cell style."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    own = {entry.get("numFmtId"): entry.get("formatCode", "") for entry in styles.iterfind("{*}numFmts/{*}numFmt")}
    numbers = [style.get("numFmtId", "0") for style in styles.iterfind("{*}cellXfs/{*}xf")]
    return {str(style): own.get(number) or _BUILT_IN.get(number, "") for style, number in enumerate(numbers)}


def _sheet_part(archive: zipfile.ZipFile, name: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(entry.attrib["Target"] for entry in links if entry.get("Id") == link)
    return "xl/" + target.removeprefix("/").removeprefix("xl/")


if __name__ == "__main__":
    serve(parse)
