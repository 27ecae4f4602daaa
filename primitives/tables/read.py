"""Reading a file, however it was saved, as a table of text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from harmolog.primitives.errors import InputError, UnknownName
from harmolog.primitives.tables import doubts, limits, rows
from harmolog.primitives.tables.encoding import is_unicode
from harmolog.primitives.tables.formats.contents import Batch, Contents, Request
from harmolog.primitives.tables.formats.delimited import open_delimited
from harmolog.primitives.tables.formats.native import STATISTICAL, WORKBOOKS, open_statistical, open_workbook
from harmolog.primitives.tables.formats.source import Source, detect_format, open_source
from harmolog.primitives.tables.headers import as_named_before, unique_names
from harmolog.primitives.tables.labels import decoded, decoding_notes
from harmolog.primitives.tables.parts import coded, in_parts, peek, whole
from harmolog.primitives.tables.spill import set_aside
from harmolog.primitives.tables.table import READER_VERSION, Doubt, Reading, Table
from harmolog.primitives.wording import counted, quoted

FORMATS = ("csv", "tsv", *WORKBOOKS, "parquet", *STATISTICAL)

_TYPED_BY_HAND = ("csv", *WORKBOOKS)
_OF_THE_TABLE = ("keep_all_rows", "keep_codes", "descriptions", "identifiers")
"""The choices that hold for every export of a table. The rest are about one file."""


def read_table(
    path: Path | str, reading: Reading | None = None, *, name: str | None = None, may_be_long: bool = False
) -> Table:
    """Reads a file, detecting all that `reading` leaves open. `name` is what messages call it.

    With `may_be_long`, the cells of a large file are a `LongTable`.
    """
    reading = reading or Reading()
    return _open(open_source(Path(path), name or str(path), reading.member), reading, Reading()).table(may_be_long)


@dataclass(frozen=True)
class OpenTable:
    """A file whose columns are known, and whose rows are still to be read."""

    name: str
    contents: Contents
    reading: Reading
    positions: dict[str, int]
    notes: list[str]
    """Grows while the rows are read."""
    guessed_encoding: str | None

    def table(self, may_be_long: bool = False) -> Table:
        try:
            is_short, parts = peek(self.parts(self.reading.columns, may_be_empty=True))
            cells = set_aside(coded(parts)) if may_be_long and not is_short else whole(parts, self.name)
        except MemoryError as error:
            raise InputError(
                f"{self.name} does not fit in the memory available. Split it into several files."
            ) from error
        found = tuple(self._doubts(cells))
        causes = dict.fromkeys(doubt.cause for doubt in found)
        notes = [f"{cause} In doubt: {quoted((d.column for d in found if d.cause == cause), 5)}." for cause in causes]
        return Table(
            cells, self.reading, self.descriptions, (*self.notes, *notes), self.groups, found, self.contents.sheets
        )

    @property
    def columns(self) -> Sequence[str]:
        return self.reading.columns

    @property
    def descriptions(self) -> dict[str, str]:
        own = self.contents.descriptions
        texts = {name: self.reading.descriptions.get(name) or own.get(index) for name, index in self.positions.items()}
        return {name: text.replace("\0", "") for name, text in texts.items() if text}

    @property
    def groups(self) -> dict[str, str]:
        return {name: group for name, index in self.positions.items() if (group := self.contents.groups.get(index))}

    def _doubts(self, cells: pa.Table) -> Iterator[Doubt]:
        if self.reading.format in _TYPED_BY_HAND:
            yield from doubts.points_among_commas(cells)
        for name, index in self.positions.items():
            if self.guessed_encoding:
                given = () if self.contents.labels.get(index) else self.reading.labels.get(name, {}).values()
                yield from doubts.guessed_text(name, cells, self.guessed_encoding, given)
            if self.reading.format in WORKBOOKS:
                column = cells[name]
                yield from doubts.mixed_percentages(name, column, dict.fromkeys(self.contents.percentages[index]))
                yield from doubts.swapped_dates(name, column)

    def parts(self, columns: Sequence[str], *, may_be_empty: bool = False) -> Iterator[pa.Table]:
        batches = self.stream(columns, may_be_empty=may_be_empty)
        return in_parts(batches, batches.schema)

    def stream(self, columns: Sequence[str], *, may_be_empty: bool = False) -> pa.RecordBatchReader:
        """A fault further down the file raises InputError when it is reached."""
        for column in columns:
            if column not in self.positions:
                raise UnknownName("column", column, self.positions, place=self.name)
        schema = pa.schema([(column, pa.string()) for column in columns])
        return pa.RecordBatchReader.from_batches(schema, self._record_batches(schema, may_be_empty))

    def _record_batches(self, schema: pa.Schema, may_be_empty: bool) -> Iterator[pa.RecordBatch]:
        # With no column asked for, one is read all the same, so that the rows can be counted.
        names = schema.names or [self.reading.columns[0]]
        chosen = ([batch[self.positions[name]] for name in names] for batch in self._rows())
        count = 0
        for batch in decoded(chosen, names, self.reading):
            count += len(batch[0])
            yield pa.RecordBatch.from_arrays(batch, names=names).select(range(len(schema)))
        if not count and not may_be_empty and self.reading.version != 1:
            raise no_rows_error(self.name)
        if not count:
            self.notes.append("There are no rows under the header.")

    def _rows(self) -> Iterator[Batch]:
        text = self.reading.format == "csv"
        batches = rows.checked(self.name, self.contents.headers, self.contents.batches(), may_hold_nul=not text)
        if self.reading.keep_all_rows or self.reading.format not in _TYPED_BY_HAND:
            return batches
        batches = rows.without_empty(batches, self.notes, lone_column=len(self.positions) == 1)
        return rows.without_totals(batches, self.contents, self.notes)


def reopen(path: Path | str, recorded: Reading, *, name: str | None = None) -> OpenTable:
    """Opens the file that `recorded` came from just as before, or another export of its table as that was saved."""
    source = open_source(Path(path), name or str(path), recorded.member, any_member=True)
    if recorded.fingerprint in (None, source.fingerprint()):
        if recorded.fingerprint and not recorded.version:
            recorded = recorded.model_copy(update={"version": 1})
        return _open(source, recorded, Reading(columns=recorded.columns))
    return _open(source, Reading(**{choice: getattr(recorded, choice) for choice in _OF_THE_TABLE}), recorded)


def is_same_file(path: Path, recorded: Reading) -> bool:
    return open_source(path, str(path), recorded.member, any_member=True).fingerprint() == recorded.fingerprint


def _open(source: Source, given: Reading, earlier: Reading) -> OpenTable:
    _check_choices(given)
    format = "csv" if given.format == "tsv" else given.format or detect_format(source)
    if given.sheet and format not in WORKBOOKS:
        raise InputError(f"{source.name} is not a workbook, so it has no sheet {given.sheet!r}. Leave `sheet` out.")
    contents = _opener(format)(source, Request(format, given, earlier))
    _check_headers(source.name, contents.headers)
    notes = [_packing_note(source)] * bool(source.packing) + contents.notes
    positions = _name_columns(contents, earlier, notes, drop_unused=format in _TYPED_BY_HAND)
    if not positions:
        raise InputError(f"{source.name} is empty: it has no columns. Export the table again.")
    own_labels = {name: labels for name, index in positions.items() if (labels := contents.labels.get(index))}
    found = {
        "format": format,
        "member": source.member,
        "labels": earlier.labels | own_labels | given.labels,
        "columns": tuple(positions),
        "fingerprint": source.fingerprint(),
        "version": given.version or READER_VERSION,
    }
    reading = contents.reading.model_copy(update=found)
    guessed = reading.encoding if reading.encoding and not (given.encoding or is_unicode(reading.encoding)) else None
    notes += decoding_notes(reading.columns, reading)
    return OpenTable(source.name, contents, reading, positions, notes, guessed)


def no_rows_error(name: str) -> InputError:
    return InputError(f"{name} has a header and no rows. Export the table again, or check `header_row` and `sheet`.")


def _opener(format: str) -> Callable[[Source, Request], Contents]:
    if format == "parquet":
        from harmolog.primitives.tables.formats.parquet import open_parquet

        return open_parquet
    return open_workbook if format in WORKBOOKS else open_statistical if format in STATISTICAL else open_delimited


def _check_choices(given: Reading) -> None:
    if given.format is not None and given.format not in FORMATS:
        raise InputError(f"There is no format {given.format!r}. Choose one of {', '.join(FORMATS)}.")
    for choice, least in (("header_row", 0), ("skip_rows", 0), ("last_row", given.header_row or 1)):
        if (number := getattr(given, choice)) is not None and not least <= number <= limits.MAX_ROWS:
            raise InputError(f"`{choice}` cannot be {number}. Rows are counted from 1, from the top of the file.")


def _check_headers(name: str, headers: Sequence[str]) -> None:
    limits.check_shape(name, 1, len(headers))
    for number, header in enumerate(headers, 1):
        if "\0" in header:
            raise InputError(f"{name}: the header of column {number} has a NUL character. Remove it.")
        if len(header) > limits.MAX_CELL_BYTES:
            limit = limits.MAX_CELL_BYTES // 2**20
            raise InputError(f"{name}: the header of column {number} is longer than the limit of {limit} MiB.")


def _name_columns(contents: Contents, earlier: Reading, notes: list[str], *, drop_unused: bool) -> dict[str, int]:
    """Each column's name and its position in the file."""
    unused = rows.unused_columns(contents) if drop_unused else set()
    headers = [header.strip() for header in contents.headers]
    names = as_named_before(unique_names(headers), earlier.columns)
    positions = {name: index for index, name in enumerate(names) if index not in unused or name in earlier.columns}
    if dropped := len(names) - len(positions):
        notes.append(f"Skipped {counted(dropped, 'column')} with no header and no values.")
    if renamed := [name for name, index in positions.items() if name != contents.headers[index]]:
        notes.append(
            f"Headers that were empty, repeated, padded with spaces or respelled are now {quoted(renamed, 5)}."
        )
    return positions


def _packing_note(source: Source) -> str:
    return f"Unpacked {source.member!r} from the zip archive." if source.member else f"Unpacked from {source.packing}."
