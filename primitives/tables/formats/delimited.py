"""CSV, TSV and other delimited text."""

from collections.abc import Iterator, Sequence
from itertools import islice

from harmolog.primitives.tables import limits
from harmolog.primitives.tables.formats import separators
from harmolog.primitives.tables.formats.blocks import BlockParser, check_row_size, nul_error, unclosed_error
from harmolog.primitives.tables.formats.contents import Batch, Contents, Request
from harmolog.primitives.tables.formats.encodings import checked_encoding, detect_encoding, utf8_chunks
from harmolog.primitives.tables.formats.layout import find_layout, top_size
from harmolog.primitives.tables.formats.records import Dialect, Record, count_lines, records
from harmolog.primitives.tables.formats.source import Source

_ENCODING_NAMES = {"utf-8": "UTF-8", "utf-8-sig": "UTF-8 with a byte-order mark", "utf-16": "UTF-16"}


def open_delimited(source: Source, request: Request) -> Contents:
    given = request.reading
    encoding = checked_encoding(given.encoding or detect_encoding(source, request.earlier.encoding))
    text, whole = _top_text(source, encoding, top_size(given))
    dialect = _dialect(source.name, text, request)
    top = list(islice(records(text, dialect, final=whole), top_size(given)))
    top = top or list(islice(records(text, dialect, final=True), 1))
    rows = [record.cells for record in top]
    limits.check_shape(source.name, 1, max(map(len, rows), default=0))
    if separators.declared_separator(text):
        rows[0] = [f"#sep={dialect.separator}"]
    layout = find_layout(source.name, rows, request)
    if layout.header_row and top[layout.header_row - 1].unclosed:
        raise unclosed_error(source.name, 1 + count_lines(text[: top[layout.header_row - 1].start]))
    skipped = top[: layout.header_row + layout.skip_rows]
    before = text[: skipped[-1].end] if skipped else ""
    headers = _padded(layout.headers, top[len(skipped) :])

    def batches() -> Iterator[Batch]:
        line, row = count_lines(before) + 1, len(skipped) + 1
        parser = BlockParser(source.name, dialect, len(headers), line, row, given.last_row)
        return parser.batches(_after(utf8_chunks(source, encoding), len(before.encode())))

    reading = layout.recorded_in(given, encoding=encoding, separator=dialect.separator, quoted=dialect.quoted)
    notes = [_dialect_note(dialect, encoding), *(note.replace("'#sep=", "'sep=") for note in layout.notes)]
    return Contents(headers, batches, reading, notes, layout.descriptions)


def _top_text(source: Source, encoding: str, lines: int) -> tuple[str, bool]:
    """Whole lines from the start of the file, and whether they are all of it."""
    data, whole = b"", True
    for chunk in utf8_chunks(source, encoding):
        if data.count(b"\n") > lines or data.count(b"\r") > lines or len(data) > limits.MAX_ROW_BYTES:
            end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
            check_row_size(source.name, 1 + data.count(b"\n"), len(data) - end)
            data, whole = data[:end], False
            break
        data += chunk
    if (nul := data.find(0)) >= 0:
        raise nul_error(source.name, 1 + count_lines(data[:nul].decode()))
    return data.decode(), whole


def _dialect(name: str, text: str, request: Request) -> Dialect:
    given, earlier = request.reading, request.earlier
    quoted = given.quoted is not False
    separator = given.separator or separators.declared_separator(text)
    if not separator:
        separator = separators.detect_separator(name, text, quoted, earlier.separator) if text.strip() else ","
    if given.quoted is None and earlier.quoted is False and separator == earlier.separator:
        quoted = False
    return Dialect(separators.checked_separator(separator), quoted)


def _padded(headers: list[str], body: Sequence[Record]) -> list[str]:
    """Some programs end every row but the header with a separator."""
    rows = [record.cells for record in body if record.cells]
    if len(rows) > 1 and all(len(row) == len(headers) + 1 and not row[-1] for row in rows):
        return [*headers, ""]
    return headers


def _after(chunks: Iterator[bytes], skip: int) -> Iterator[bytes]:
    for chunk in chunks:
        yield chunk[skip:]
        skip = max(skip - len(chunk), 0)


def _dialect_note(dialect: Dialect, encoding: str) -> str:
    separator = separators.NAMES.get(dialect.separator[0], repr(dialect.separator))
    note = f"Read as {separator}-separated text in {_ENCODING_NAMES.get(encoding, encoding)}."
    if len(dialect.separator) > 1:
        note += " The space after each separator is left off."
    if not encoding.lower().startswith("utf"):
        note += " If accented letters look wrong, set `encoding`."
    return note
