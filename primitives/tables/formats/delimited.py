"""CSV, TSV and other delimited text."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from harmolog.primitives.errors import InputError
from harmolog.primitives.tables import limits
from harmolog.primitives.tables.encoding import WESTERN, guess_encoding, is_unicode
from harmolog.primitives.tables.formats.contents import Batch, Contents, Request
from harmolog.primitives.tables.formats.layout import (
    Row,
    find_header,
    find_layout,
    heads_figures,
    is_comment,
    row_naming,
    top_size,
)
from harmolog.primitives.tables.formats.records import Dialect, count_lines, nul_error, read_batches, read_rows
from harmolog.primitives.tables.formats.source import Source
from harmolog.primitives.tables.table import Reading

_SEPARATORS = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "pipe", " ": "space"}
_IN_LISTS = (";", "|")
"""They also part the items of one cell, and no program quotes a cell for them."""
_DECLARED = re.compile(rb'"?sep=([^"\r\n])"?[,;\t]*[\r\n]', re.IGNORECASE)
_SAMPLE_LINES, _SAMPLE_BYTES = 50, 2**13
_ENCODING_NAMES = {"utf-8": "UTF-8", "utf-8-sig": "UTF-8 with a byte-order mark", "utf-16": "UTF-16"}


def open_delimited(source: Source, request: Request) -> Contents:
    given, earlier, name = request.reading, request.earlier, source.name
    encoding = _checked_encoding(given.encoding or _guessed_encoding(source, earlier.encoding))
    chunks = partial(_utf8_chunks, source, encoding)
    start = next(chunks(), b"")
    if (nul := start.find(0)) >= 0:
        raise nul_error(name, 1 + count_lines(start[:nul]))
    declared = _DECLARED.match(start)
    stated = given.separator or (declared[1].decode() if declared else None)
    separator = _checked_separator(stated or find_separator(start, earlier))
    inherited = earlier.quoted if separator == earlier.separator else None
    dialect = Dialect(separator, (inherited if given.quoted is None else given.quoted) is not False, given.version)
    rows = _top(name, chunks(), dialect, given)
    if not stated and (shown := _as_header_shows(name, start, rows, separator, request)) != separator:
        rows = _top(name, chunks(), dialect := replace(dialect, separator=shown), given)
    if declared:
        rows[0] = [f"#sep={dialect.separator}"]
    layout = find_layout(name, rows, request)
    body = range(layout.header_row + layout.skip_rows, given.last_row or limits.MAX_ROWS)
    headers, filled = layout.headers, [row for row in rows[body.start :] if row]
    notes = [_dialect_note(dialect, encoding), *(note.replace("'#sep=", "'sep=") for note in layout.notes)]
    longer = bool(filled) and all(len(row) == len(headers) + 1 for row in filled)
    row_names = given.row_names
    if row_names is None and longer and any(row[-1] for row in filled) and given.version != 1:
        row_names = earlier.row_names or _has_row_names(start, filled, dialect)
    if row_names:
        headers = ["row name", *headers]
        notes.append("The header is one name short, as R writes it. Each row's first cell is in the column 'row name'.")
    elif longer and len(filled) > 1 and not any(row[-1] for row in filled):
        # Some programs end every row but the header with a separator.
        headers = [*headers, ""]

    def read() -> Iterator[Batch]:
        return read_batches(name, chunks(), dialect, len(headers), body)

    found = {"encoding": encoding, "separator": dialect.separator, "quoted": dialect.quoted, "row_names": row_names}
    return Contents(headers, read, layout.recorded_in(given, **found), notes, layout.descriptions, layout.groups)


def _guessed_encoding(source: Source, earlier: str | None) -> str:
    """From the first chunk that is not ASCII, which may be the last, so that the file is never held whole."""
    chunks = source.chunks()
    for index, chunk in enumerate(chunks):
        if not chunk.isascii():
            data = chunk + next(chunks, b"")
            # The sample must not end in the middle of a character.
            end = next((end for end in range(len(chunk), len(data), 4) if data[end - 1] < 0x80), len(data))
            code_page = earlier if earlier and not is_unicode(_checked_encoding(earlier)) else WESTERN
            return guess_encoding(data[:end], source.name, code_page, _line_after(source, index))
    return "utf-8"


def _line_after(source: Source, chunks: int) -> int:
    return 1 + sum(map(count_lines, islice(source.chunks(), chunks)))


def _checked_encoding(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError) as error:
        raise InputError(f"There is no encoding {encoding!r}. Common ones are utf-8, cp1252 and utf-16.") from error
    return encoding


def _utf8_chunks(source: Source, encoding: str) -> Iterator[bytes]:
    """The text as UTF-8 with no byte-order mark."""
    decoder = codecs.getincrementaldecoder(encoding)()
    keeps_ascii = codecs.lookup(encoding).name.startswith(("utf-8", "cp125", "iso8859"))
    index = 0
    try:
        for index, chunk in enumerate(source.chunks()):
            if index and keeps_ascii and chunk.isascii() and not decoder.getstate()[0]:
                yield chunk
            else:
                text = decoder.decode(chunk)
                yield (text if index else text.lstrip("\ufeff")).encode()
        decoder.decode(b"", final=True)
    except UnicodeError as error:
        before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        line = _line_after(source, index) + count_lines(before)
        raise InputError(
            f"{source.name}, line {line}: the text is not valid {encoding}. "
            "Mend that line, set `encoding` to the one the file was saved in, or save it again as UTF-8."
        ) from error


def _checked_separator(separator: str) -> str:
    separator = {name: mark for mark, name in _SEPARATORS.items()}.get(separator, separator).replace("\\t", "\t")
    if not re.fullmatch(r'[^"\r\n\0] ?', separator):
        names = ", ".join(_SEPARATORS.values())
        raise InputError(f"{separator!r} cannot be a separator. Give one character, or one of {names}.")
    return separator


def find_separator(start: bytes, earlier: Reading) -> str:
    """That of an earlier export, where it gives the same header, or else CleverCSV's."""
    lines = (line for line in start.splitlines() if line.strip() and not line.startswith(b"#"))
    sample = b"\n".join(islice(lines, _SAMPLE_LINES)) or start
    text, mark = sample[:_SAMPLE_BYTES].decode(errors="ignore"), (earlier.separator or ",")[0]
    if row_naming([line.replace('"', "").split(mark) for line in text.splitlines()], earlier.columns) is not None:
        return mark
    # Spaces are in all prose, so they count only between quoted names, as R writes them.
    marks = {" "} if re.match(r'"[^"\n]*" "', text) else {*",\t;|", mark} & set(text)
    if len(marks) < 2:
        # There is nothing to choose, and loading CleverCSV takes as long as reading 300,000 rows.
        return min(marks, default=",")
    from clevercsv import Detector

    dialect = Detector().detect(text, sorted(marks))
    return (dialect and dialect.delimiter) or ","


def _top(name: str, chunks: Iterator[bytes], dialect: Dialect, given: Reading) -> list[Row]:
    """The file's first rows, among which the header stands."""
    size = min(top_size(given), given.last_row or limits.MAX_ROWS)
    lines = (line for chunk in chunks for line in chunk.splitlines(keepends=True))
    rows: list[Row] = []
    taken = 0
    for _, row in read_rows(name, iter(lambda: b"".join(islice(lines, size + 1)), b""), dialect):
        rows.append(row)
        if len(rows) == size or (taken := taken + sum(map(len, row)) + len(row)) > limits.MAX_ROW_BYTES:
            break
    return rows


def _as_header_shows(name: str, start: bytes, rows: Sequence[Row], separator: str, request: Request) -> str:
    """The header tells `, ` from `,`, and a lone column of lists from a table."""
    if not any(rows):
        return separator
    number = request.reading.header_row
    index = find_header(rows, request.earlier.columns) if number is None else min(max(number, 1), len(rows)) - 1
    header, below = rows[index], [row for row in rows[index + 1 :] if row and not is_comment(row)]
    first = next((row for row in rows if row and not is_comment(row)), header)
    _check_no_other_separator(name, header, below, separator)
    if below[1:] and not rows[index + 1] and b'\n""\n' not in start:
        # Under the wrong separator, a title can pass for the header. A line of two quotes is an empty cell, not a gap.
        _check_no_other_separator(name, below[0], below[1:], separator)
    if len(header) == 1:
        in_doubt = len(below) > 2 and len({len(row) for row in below}) == 1 and len(below[0]) > 1
    else:
        is_known = number is not None or len(request.earlier.columns) > 1
        in_doubt = len(first) == 1 and not is_known and not heads_figures(header, below)
    if in_doubt and separator in _IN_LISTS and len(request.earlier.columns) != 1:
        raise InputError(
            f"The separator of {name} is ambiguous: its first line has no {_SEPARATORS[separator]}, and others do. "
            "If it is one column, set `separator` to comma. If that line is a title, set `header_row`."
        )
    if len(header) == 1 or (in_doubt and separator in _IN_LISTS):
        return separator if in_doubt and separator not in _IN_LISTS else ","
    spaced = separator in ",;|" and all(cell.startswith(" ") for cell in header[1:])
    return separator + " " * spaced


def _check_no_other_separator(name: str, header: Row, below: Sequence[Row], separator: str) -> None:
    """A mark that would part the header and the rows alike may be the real separator. Commas are in all prose."""
    for other in ("\t", *_IN_LISTS):
        if other != separator and (count := "".join(header).count(other)):
            alike = ["".join(row).count(other) >= count for row in below]
            if all(alike) or (any(alike) and (len(header) == 1 or other == "\t")):
                names = " or ".join(_SEPARATORS.get(mark, mark) for mark in (separator, other))
                raise InputError(f"The separator of {name} is ambiguous: it may be {names}. Set `separator`.")


def _has_row_names(start: bytes, rows: Sequence[Row], dialect: Dialect) -> bool:
    """R quotes the names, and by default they count the rows. Else the extra cell may come from a decimal comma."""
    names = [row[0] for row in rows]
    if len(set(names)) < len(names):
        return False
    numbered = names == [str(number) for number in range(1, len(names) + 1)]
    if start.startswith(b'"') and b'\n"%b"' % names[0].encode() in start:
        return numbered or dialect.separator.isspace()
    return numbered and len(names) > 1 and dialect.separator.isspace()


def _dialect_note(dialect: Dialect, encoding: str) -> str:
    separator = _SEPARATORS.get(dialect.separator[0], repr(dialect.separator))
    note = f"Read as {separator}-separated text in {_ENCODING_NAMES.get(encoding, encoding)}."
    if len(dialect.separator) > 1:
        note += " The space after each separator is left off."
    if not is_unicode(encoding):
        note += " If accented letters look wrong, set `encoding`."
    return note
