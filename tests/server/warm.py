"""Imported by the process that commands are forked from, so that each starts with its imports and indexes made."""

import gc

import pandas  # noqa: F401
import pyarrow as pa
import typer  # noqa: F401

from harmolog.primitives.matching.columns.match import match_columns
from harmolog.primitives.standards.gdc import gdc
from harmolog.primitives.tables.profile import profile_column
from harmolog.server.operations.catalog import all_operations

gc.disable()
all_operations()
match_columns([profile_column("item", pa.chunked_array([["G1", "serous"] * 20]))], gdc(), method="lexical")
gc.freeze()
gc.enable()
