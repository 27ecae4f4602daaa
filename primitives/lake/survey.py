"""A first pass over a source: its rows and hashes, the reader's notes, and a sample of some columns."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from harmolog.primitives.applying import Sample, sample_of
from harmolog.primitives.engine.spark.sources import File, ReadPiece, Source
from harmolog.primitives.engine.spark.tasks import Batches, ask
from harmolog.primitives.lake.parts import sha256_of
from harmolog.primitives.tables.read import no_rows_error


class Piece(NamedTuple):
    rows: int
    sha256: str
    columns: list[str]
    notes: list[str]
    sample: dict[str, list[Sample]]


def survey(source: Source, sampled: Sequence[str] = ()) -> list[Piece]:
    """Enters the rows, columns and notes in the source."""
    found = ask(source.frame, partial(_surveyed, source.read, source.files, sampled))
    source.rows, pieces = {number: piece.rows for number, piece in found.items()}, list(found.values())
    # So a column that only some files have is told of, or else missed in the others by their names.
    source.columns = list(dict.fromkeys([*source.columns, *(name for piece in pieces for name in piece.columns)]))
    if source.files and not sum(source.rows.values()):
        raise no_rows_error(source.name)
    for note in dict.fromkeys(note for piece in pieces for note in piece.notes):
        names = [file.name for file, piece in zip(source.files, pieces, strict=True) if note in piece.notes]
        some = names[0] + (f" and {len(names) - 1:,} more" if names[1:] else "")
        where = "each file" if len(names) == len(pieces) else some
        source.notes.append(f"In {where}: {note}" if pieces[1:] else note)
    return pieces


def _surveyed(read: ReadPiece, files: Sequence[File], sampled: Sequence[str], piece: int, batches: Batches) -> Piece:
    notes: list[str] = []
    sample: dict[str, list[Sample]] = {name: [] for name in sampled}
    rows = 0
    for part in read(piece, batches, sampled, notes):
        rows += part.num_rows
        for name, kept in sample.items():
            kept.append(sample_of(part[name], first=not kept))
    return Piece(
        rows, sha256_of(files[piece].path) if files else "", files[piece].columns() if files else [], notes, sample
    )
