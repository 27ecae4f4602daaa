"""The tables of a standard that has several. Each says, as data, how it is made of the rows of one flat table."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from harmolog.primitives.errors import InputError

TABLE_NAME = r"^\w[\w .-]{0,199}$"
"""It names a file."""


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class TableColumn(_Part):
    name: str
    attributes: tuple[str, ...] = ()
    """Those that give its cells. One that the flat table lacks is empty."""
    pick: Literal["first", "least", "greatest"] = "first"
    """Which of a row's cells it takes, where attributes or flat rows give several. They are ordered as text."""
    otherwise: str | None = None
    """The attribute that gives the cell where those give none."""
    part: str | None = None
    """A pattern with one group. It takes only that of each cell, and nothing of a cell that does not match."""
    codes: dict[str, str] = {}
    """What it writes for some texts."""
    longest: int | None = Field(default=None, ge=1)
    """Longer texts are cut to so many characters, with a note."""
    text: str = ""
    """What it holds where no attribute gives a cell."""
    id_of: str | None = None
    """Its own table, whose ids it then holds, or an earlier one, to which it links."""
    by: tuple[str, ...] = ()
    """The attributes that equal the linked row's key. With none, it is the row that is made of the same flat row."""
    required: bool = False
    nullable: bool = False
    """Whether `null` may stand for a value, which is how a required cell says that there is none."""


class Reference(_Part):
    """A foreign key whose cells are the data's own."""

    attributes: tuple[str, ...]
    table: str
    to: tuple[str, ...]
    """The attributes of that table which they must equal in some row."""


class OutputTable(_Part):
    name: str = Field(pattern=TABLE_NAME)
    format: Literal["csv", "tsv"] = "csv"
    columns: tuple[TableColumn, ...] = Field(min_length=1)
    where: dict[str, tuple[str, ...]] = {}
    """It takes only the flat rows in which each of these attributes has one of these texts."""
    having: tuple[str, ...] = ()
    """Where only some of its attributes call for a row, those."""
    every_row: bool = False
    """Whether it also takes the flat rows that fill none of its own attributes."""
    parent: str | None = None
    """An earlier table, which takes each flat row that this one takes."""
    key: tuple[str, ...] = ()
    """The attributes that identify a row. With none, its parent's row does."""
    merges: Literal["key", "equal", "never"] = "key"
    """Flat rows of one key become one row; or only those that are `equal` or say nothing; or none."""
    ids: Literal["text", "number"] = "text"
    """The key, or else the parent's id and the table's name; or a hash of that. Later rows of a key add their rank."""
    displaced: dict[Annotated[str, Field(pattern="^[0-9a-f]{16}$")], Annotated[int, Field(gt=0, lt=2**31)]] = {}
    """By their hashes, the numbers of the rows that did not get the first which they drew."""
    references: tuple[Reference, ...] = ()
    optional: bool = False
    """Whether it has no file when it has no rows."""

    @property
    def file(self) -> str:
        return f"{self.name}.{self.format}"

    @property
    def attributes(self) -> list[str]:
        return list(dict.fromkeys(name for column in self.columns for name in column.attributes))

    @property
    def own(self) -> list[str]:
        """The attributes whose cells call for a row. A foreign key does not, unless the table holds nothing else."""
        if self.having:
            return list(self.having)
        foreign = {name for reference in self.references for name in reference.attributes}
        return [name for name in dict.fromkeys([*self.key, *self.attributes]) if name not in foreign] or self.attributes

    @property
    def reads(self) -> list[str]:
        links = (name for column in self.columns for name in filter(None, [*column.by, column.otherwise]))
        return list(dict.fromkeys([*self.key, *self.attributes, *self.where, *links]))

    def column(self, name: str) -> TableColumn:
        return next(column for column in self.columns if column.name == name)


def key_of(table: OutputTable, tables: Sequence[OutputTable]) -> tuple[str, ...]:
    """Its own key, or else that of the nearest table above it."""
    parent = next((other for other in tables if other.name == table.parent), None)
    return table.key or (key_of(parent, tables) if parent else ())


def made_of(column: TableColumn, tables: Sequence[OutputTable]) -> tuple[str, ...]:
    """The attributes that a column's cells come from."""
    identified = next((table for table in tables if table.name == column.id_of), None)
    return column.by or (
        key_of(identified, tables) if identified else (*column.attributes, *filter(None, [column.otherwise]))
    )


def check_tables(tables: Sequence[OutputTable]) -> None:
    """Refuses tables that would be wrong with any data."""
    keys: dict[str, tuple[str, ...]] = {}
    for table in tables:
        if table.name.casefold() in map(str.casefold, keys):
            raise InputError(f"There is more than one table named {table.name!r}.")
        if fault := _fault(table, keys, [other.name for other in tables]):
            raise InputError(f"Table {table.name!r} {fault}.")
        keys[table.name] = table.key


def _fault(table: OutputTable, earlier: dict[str, tuple[str, ...]], names: Collection[str]) -> str | None:
    keys = earlier | {table.name: table.key}
    if repeated := [name for name, count in Counter(column.name for column in table.columns).items() if count > 1]:
        return f"has more than one column named {repeated[0]!r}"
    if table.parent is not None and table.parent not in earlier:
        return f"has the parent {table.parent!r}, which is no earlier table"
    if not (table.key or table.parent) and (table.merges == "key" or any(c.id_of == table.name for c in table.columns)):
        return "needs a key or a parent"
    for column in (column for column in table.columns if column.id_of is not None):
        if column.id_of not in keys or (column.by and len(column.by) != len(keys[column.id_of])):
            return f"has the link {column.name!r}, which fits the key of no earlier table"
    for reference in table.references:
        if reference.table not in names or not 0 < len(reference.attributes) == len(reference.to):
            return f"has a foreign key that does not fit table {reference.table!r}"
    return None
