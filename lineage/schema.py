"""Every table, for Alembic and for the test that the migrations yield them."""

from sqlmodel import SQLModel

from harmolog.lineage.contents.tables import Block, BlockPiece, Piece
from harmolog.lineage.decisions.tables import DecisionRow
from harmolog.lineage.graph.tables import Link, Node, Payload, Project

TABLES = (Project, Node, Link, Payload, Block, Piece, BlockPiece, DecisionRow)
metadata = SQLModel.metadata
