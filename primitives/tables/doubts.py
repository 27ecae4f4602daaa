"""Finding the cells that a file leaves open to several readings."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from harmolog.primitives.tables.buffers import text_bytes
from harmolog.primitives.tables.parts import texts_of
from harmolog.primitives.tables.table import Doubt, DoubtKind

MAX_TEXTS = 1000

_CODE_PAGES = ("utf-8", "mac-roman", "cp850", "cp1250", "cp1251", "cp1253", "cp1254", "cp932", "gbk", "cp949", "cp950")
_POINTED = r"^\s*[+-]?\d*\.\d+\s*$"
_THOUSANDS = r"^\s*[+-]?[1-9]\d{0,2}(\.\d{3})+\s*$"
_WITH_COMMA = r"^\s*[+-]?\d[\d.]*(,\d+)?\s*$"
_ONLY_WITH_COMMA = r"^\s*[+-]?(\d[\d.]*,(\d\d?|\d{4,})|0,\d+|\d{1,3}(\.\d{3})+(,\d+|\.\d{3}))\s*$"
_PERCENTAGE = r"^\s*[+-]?\d*\.?\d+\s*%?\s*$"
_ISO_DATE = r"^\d{4}-\d\d-\d\d(T|$)"
_NOT_ASCII = r"[^\x00-\x7f]"
_TYPED_DATE = r"^\s*\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?\b"

IN_DOUBT = {"encoding": _NOT_ASCII, "decimal": _THOUSANDS, "percent": _PERCENTAGE, "date": _ISO_DATE}
"""What the cells look like that each kind of doubt is about."""


def without_points(text: str) -> str:
    return text.replace(".", "")


def guessed_text(column: str, cells: pa.Table, encoding: str, known: Collection[str]) -> Iterator[Doubt]:
    """Accents that were read in a code page that nobody named. `known` texts did not come from the file."""
    accented = (chunk for chunk in texts_of(cells, column) if not text_bytes(chunk).isascii())
    found = dict.fromkeys(text for chunk in accented for text in _matching(chunk, _NOT_ASCII))
    if texts := [text for text in found if text not in known]:
        raw = [text.encode(encoding, "replace") for text in texts[: MAX_TEXTS + 1]]
        pages: dict[tuple[str, ...], str] = {}
        for page in (encoding, *_CODE_PAGES):
            with suppress(UnicodeError):
                pages.setdefault(tuple(data.decode(page) for data in raw), page)
        cause = f"The file does not name its encoding, so its accents were guessed to be {encoding}."
        readings = dict(zip(texts, zip(*pages, strict=True), strict=False))
        yield _doubt("encoding", column, cause, tuple(pages.values()), texts, readings.__getitem__)


def points_among_commas(cells: pa.Table) -> Iterator[Doubt]:
    """Columns with `1.234` and never `1.5`, in a file that writes decimals with a comma."""
    names = cells.column_names
    suspects = [name for name in names if _may_mark_thousands(texts_of(cells, name))]
    witness = next((name for name in names if _has_decimal_commas(cells, name)), None) if suspects else None
    cause = f"Column {witness!r} is written for a decimal comma, so a point in this file may mark thousands."
    for name in suspects if witness else ():
        texts = _matching(cells[name], _POINTED)
        yield _doubt("decimal", name, cause, ("thousands", "decimals"), texts, lambda t: (without_points(t), t))


def _may_mark_thousands(chunks: Iterator[pa.Array]) -> bool:
    found = False
    first = next(chunks, pa.nulls(0, pa.string()))
    for chunk in chain([first[:100], first[100:]], chunks):
        if b"." in text_bytes(chunk):
            pointed = chunk.filter(pc.match_substring_regex(chunk, _POINTED))
            # A column of ordinary decimals or of prose shows itself soon, and is not searched to its end.
            if pc.any(pc.invert(pc.match_substring_regex(pointed, _THOUSANDS))).as_py():
                return False
            found = found or bool(len(pointed))
            if not found and len(chunk) > 100 and len(pc.unique(chunk)) > 10:
                return False
    return found


def _has_decimal_commas(cells: pa.Table, column: str) -> bool:
    if not any(b"," in text_bytes(chunk) or b"." in text_bytes(chunk) for chunk in texts_of(cells, column)):
        return False
    values = pc.unique(cells[column])
    return bool(_matching(values, _ONLY_WITH_COMMA)) and len(_matching(values, _WITH_COMMA)) * 2 >= len(values)


def mixed_percentages(column: str, cells: pa.ChunkedArray, fractions: Collection[str]) -> Iterator[Doubt]:
    """`fractions` are the cells that a sheet shows as percentages: it holds 45% as 0.45."""
    if not fractions:
        return
    plain = [text for text in _matching(cells, _PERCENTAGE) if text not in fractions and text.strip("0.% ")]

    def readings(text: str) -> tuple[str, ...]:
        percent = Decimal(text.replace("%", "").strip()) * (100 if text in fractions else 1)
        return f"{percent.normalize():f}", f"{(percent / 100).normalize():f}", text

    if plain:
        cause = "The column mixes bare numbers with percentages, which a spreadsheet holds as fractions."
        texts = [text for text in fractions if text != "0"] + plain
        yield _doubt("percent", column, cause, ("percentages", "fractions", "as stored"), texts, readings)


def swapped_dates(column: str, cells: pa.ChunkedArray) -> Iterator[Doubt]:
    """A spreadsheet that expects the month first takes 03/04/2020 for March, and leaves 25/04/2020 as text."""
    typed = _matching(cells, _TYPED_DATE)
    if not any(int(part) > 12 for text in typed for part in re.findall(r"\d+", text)[:2]):
        return
    dates = _matching(cells, _ISO_DATE)
    texts = [text for text in dates if text[5:7] != text[8:10]]
    if texts and all(int(text[8:10]) <= 12 for text in dates):
        cause = "Only the dates with a day up to 12 became dates in the sheet, so it may have swapped day and month."
        choices = ("swapped back", "as stored")
        yield _doubt("date", column, cause, choices, texts, lambda t: (f"{t[:5]}{t[8:10]}-{t[5:7]}{t[10:]}", t))


def _matching(cells: pa.Array | pa.ChunkedArray, pattern: str) -> list[str]:
    values = pc.unique(cells)
    return list(values.filter(pc.match_substring_regex(values, pattern)).to_pylist())


def _doubt(
    kind: DoubtKind,
    column: str,
    cause: str,
    choices: tuple[str, ...],
    texts: list[str],
    read: Callable[[str], Iterable[str]],
) -> Doubt:
    readings = {text: tuple(read(text)) for text in texts[:MAX_TEXTS]}
    every_cell = len(texts) > MAX_TEXTS
    return Doubt(kind=kind, column=column, cause=cause, choices=choices, readings=readings, every_cell=every_cell)
