"""What calamine leaves out of an xlsx sheet: errors, formulas with no result, and zeros that a format shows."""

import re
import zipfile
from dataclasses import dataclass
from xml.etree import ElementTree

_ERROR_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]* t="e"[^>/]*>(?:<f[^>]*>(?:[^<]*</f>)?)?<v>([^<]+)')
_UNCOMPUTED_CELL = re.compile(rb'<c r="([A-Z]+\d+)"(?![^>]* t="str")[^>/]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
# Such as `0000`, `000\-00\-0000` and `"P"000`: the formats that make a number an identifier.
_PADDING = re.compile(r'(?:0|-|"[^"0]*"|\\[^0])+')
_BUILT_IN = {"9": "0%", "10": "0.00%"}

Place = tuple[int, int]
"""A row and a column, from 0."""


@dataclass(frozen=True)
class SheetXml:
    xml: bytes
    formats: list[str]
    """The number format of each cell style."""

    @classmethod
    def read(cls, path: str, sheet: str) -> "SheetXml":
        with zipfile.ZipFile(path) as archive:
            return cls(archive.read(_sheet_part(archive, sheet)), _number_formats(archive))

    def uncomputed_cell(self) -> str | None:
        found = _UNCOMPUTED_CELL.search(self.xml) if b"</f>" in self.xml else None
        return found[1].decode() if found else None

    def errors(self) -> dict[Place, str]:
        found = _ERROR_CELL.findall(self.xml) if b't="e"' in self.xml else []
        return {_place(letters, row): text.decode() for letters, row, text in found}

    def paddings(self) -> dict[Place, str]:
        """The cells whose format pads a whole number with zeros, each with that format."""
        return self._formatted([code.count("0") > 1 and bool(_PADDING.fullmatch(code)) for code in self.formats])

    def has_percentages(self) -> bool:
        return bool(self._formatted([bool(re.search(r"[0#] ?%", code)) for code in self.formats]))

    def _formatted(self, chosen: list[bool]) -> dict[Place, str]:
        styles = b"|".join(b"%d" % style for style, is_chosen in enumerate(chosen) if is_chosen)
        found = re.findall(rb'<c r="([A-Z]+)(\d+)"[^>]* s="(%b)"[^>/]*>' % styles, self.xml) if styles else []
        return {_place(letters, row): self.formats[int(style)] for letters, row, style in found}


def padded(number: int, code: str) -> str:
    """The number as a padding format shows it. Digits beyond the format's go in front."""
    first, *rest = code.split("0")
    digits = str(number).zfill(len(rest))
    spare = len(digits) - len(rest)
    shown = first + digits[:spare] + "".join(digit + after for digit, after in zip(digits[spare:], rest, strict=True))
    return re.sub(r'"([^"]*)"|\\(.)', r"\1\2", shown)


def _number_formats(archive: zipfile.ZipFile) -> list[str]:
    if "xl/styles.xml" not in archive.namelist():
        return []
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    own = {entry.get("numFmtId"): entry.get("formatCode", "") for entry in styles.iterfind("{*}numFmts/{*}numFmt")}
    numbers = [style.get("numFmtId", "0") for style in styles.iterfind("{*}cellXfs/{*}xf")]
    return [own.get(number) or _BUILT_IN.get(number, "") for number in numbers]


def _sheet_part(archive: zipfile.ZipFile, name: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(entry.attrib["Target"] for entry in links if entry.get("Id") == link)
    return "xl/" + target.removeprefix("/").removeprefix("xl/")


def _place(letters: bytes, row: bytes) -> Place:
    column = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
    return int(row) - 1, int(column) - 1
