"""Finding which character separates a text file's cells."""

import re
from itertools import islice
from typing import NamedTuple

from harmolog.primitives.errors import InputError
from harmolog.primitives.tables.formats.layout import TOP_ROWS, find_header, is_comment
from harmolog.primitives.tables.formats.records import Dialect, records

NAMES = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "pipe", " ": "space"}

_DECLARED = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*[\r\n]', re.IGNORECASE)


class _Fit(NamedTuple):
    share: float
    """Of the rows that have as many cells as the header."""
    from_top: bool
    """Whether no row has to be taken for a title."""
    width: int
    separator: str


def checked_separator(separator: str) -> str:
    separator = {name: character for character, name in NAMES.items()}.get(separator, separator).replace("\\t", "\t")
    if not re.fullmatch(r'[^"\r\n\0] ?', separator):
        raise InputError(
            f"{separator!r} cannot be a separator. Give one character, or one of {', '.join(NAMES.values())}."
        )
    return separator


def declared_separator(text: str) -> str | None:
    """The one that a first line such as `sep=;` gives to Excel."""
    declared = _DECLARED.match(text)
    return declared[1] if declared else None


def detect_separator(name: str, text: str, quoted: bool, earlier: str | None) -> str:
    # Spaces are in all prose, so they count only between quoted names, as R writes them.
    candidates = [",", "\t", ";", "|", *([" "] if re.match(r'"[^"\n]*" "', text) else [])]
    if earlier and earlier[0] not in candidates:
        candidates.append(earlier[0])
    fits = [_fit(text, Dialect(separator, quoted)) for separator in candidates if separator in text]
    fits = sorted((fit for fit in fits if fit.width > 1), reverse=True)
    if not fits:
        return ","
    equal = [fit for fit in fits if fit.share == fits[0].share]
    if settled := next((fit for wanted in ("\t", earlier) for fit in equal if fit.separator == wanted), None):
        return settled.separator
    if len(equal) > 1 and (equal[0].from_top, equal[0].width) == (equal[1].from_top, equal[1].width):
        first, second = (NAMES.get(fit.separator[0], fit.separator) for fit in equal[:2])
        raise InputError(f"The separator of {name} is ambiguous: {first} and {second} fit equally. Set `separator`.")
    return fits[0].separator


def _fit(text: str, dialect: Dialect) -> _Fit:
    found = list(islice(records(text, dialect, final=True), TOP_ROWS))
    rows = [record.cells for record in found]
    index = find_header(rows)
    header, body = rows[index], [record for record in found[index + 1 :] if record.cells]
    if len(header) == 1:
        # One name above rows that all split alike is a title or a fault, which the reader will report.
        widths = {len(record.cells) for record in body if not is_comment(record.cells)}
        return _Fit(0, False, widths.pop() if len(widths) == 1 and len(body) > 2 else 1, dialect.separator)
    alike = sum(len(record.cells) == len(header) and not record.unclosed for record in body)
    share = (alike + (not found[index].unclosed)) / (len(body) + 1)
    titles = [record for record in found[:index] if any(record.cells) and not is_comment(record.cells)]
    if (titles and not body) or any(text.count('"', record.start, record.end) % 2 for record in found[:index]):
        # With no rows under it, or a lone quote above it, this "header" is more likely a row or part of a cell.
        share /= 2
    if dialect.separator in ",;|" and all(cell.startswith(" ") for cell in header[1:]):
        return _fit(text, Dialect(dialect.separator + " ", dialect.quoted))
    return _Fit(share, not titles, len(header), dialect.separator)
