"""A table that a query may read."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    """As Postgres writes it."""
    comment: str = ""


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[Column, ...]
    csv: Callable[[Sequence[str]], Iterable[bytes]]
    """Gives the named columns of every row, as COPY reads CSV."""
    comment: str = ""

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]

    def narrowed(self, names: Collection[str]) -> "Table":
        """With only these columns; or with its first, so that its rows can be counted."""
        return replace(self, columns=tuple(c for c in self.columns if c.name in names) or self.columns[:1])
