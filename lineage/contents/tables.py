"""The tables that hold files and rows."""

from sqlalchemy import BigInteger, ForeignKey, ForeignKeyConstraint, LargeBinary, Text
from sqlmodel import Field, SQLModel


class Block(SQLModel, table=True):
    """A compressed piece of a file or table. `start` and `length` count a file's bytes, or a table's rows."""

    node_id: str = Field(primary_key=True, sa_type=Text, sa_column_args=[ForeignKey("node.id", deferrable=True)])
    part: str = Field(primary_key=True, sa_type=Text)
    start: int = Field(primary_key=True, sa_type=BigInteger)
    length: int
    data: bytes = Field(sa_type=LargeBinary)


class Piece(SQLModel, table=True):
    """One column of a large block, or a stretch of a large file."""

    sha256: bytes = Field(primary_key=True, sa_type=LargeBinary)
    data: bytes = Field(sa_type=LargeBinary)


class BlockPiece(SQLModel, table=True):
    """What a block with no `data` of its own is made of."""

    __tablename__ = "block_piece"
    __table_args__ = (
        ForeignKeyConstraint(
            ["node_id", "part", "start"], ["block.node_id", "block.part", "block.start"], ondelete="CASCADE"
        ),
    )

    node_id: str = Field(primary_key=True, sa_type=Text)
    part: str = Field(primary_key=True, sa_type=Text)
    start: int = Field(primary_key=True, sa_type=BigInteger)
    position: int = Field(primary_key=True)
    name: str = Field(sa_type=Text)
    """The column's."""
    sha256: bytes = Field(sa_type=LargeBinary, foreign_key="piece.sha256", index=True)
