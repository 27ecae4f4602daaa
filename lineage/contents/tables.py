"""The table that holds files and rows."""

from sqlalchemy import BigInteger, ForeignKey, LargeBinary, Text
from sqlmodel import Field, SQLModel


class Block(SQLModel, table=True):
    """A compressed piece of a file or table. `start` and `length` count a file's bytes, or a table's rows."""

    node_id: str = Field(primary_key=True, sa_type=Text, sa_column_args=[ForeignKey("node.id", deferrable=True)])
    part: str = Field(primary_key=True, sa_type=Text)
    start: int = Field(primary_key=True, sa_type=BigInteger)
    length: int
    data: bytes = Field(sa_type=LargeBinary)
