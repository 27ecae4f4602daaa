"""What a verification finds wrong."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sqlalchemy import Connection

from harmolog.lineage.errors import DatabaseUnavailable

MOST_LISTED = 100


@dataclass
class Faults:
    connection: Connection
    listed: list[str] = field(default_factory=list)
    count: int = 0
    first_record: str | None = None
    unsound: set[str] = field(default_factory=set)
    """The records with a fault. What rests on them is not checked, since it could only fail again."""

    def add(self, sentence: str, record: str | None = None) -> None:
        self.count += 1
        if record:
            self.first_record = self.first_record or record
            self.unsound.add(record)
        if self.count <= MOST_LISTED:
            self.listed.append(sentence)

    @contextmanager
    def guard(self, sentence: str, record: str | None = None) -> Iterator[None]:
        """Damaged data can fail in any way, so whatever the block raises becomes a fault."""
        try:
            with self.connection.begin_nested():
                yield
        except Exception as error:
            if isinstance(error, DatabaseUnavailable) or self.connection.invalidated:
                raise
            # The error's own text may quote a cell.
            self.add(f"{sentence} ({type(getattr(error, 'orig', error)).__name__}).", record)
