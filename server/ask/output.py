"""A run's output as a typed table."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import sqlglot

from harmolog.lineage.sql.errors import QueryRefused
from harmolog.lineage.sql.statement import parse_statement
from harmolog.lineage.sql.tables import Column, Table
from harmolog.primitives.standards.standard import Attribute

OUTPUT, POOLED = "output", "pooled"
_COMMENT = "The harmonized rows. A row is a patient or a sample, and an empty cell is null."
_SHAPES = {
    "bigint": r"^-?\d{1,18}$",
    "numeric": r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$",
    "date": r"^[1-9]\d{3}-\d\d-\d\d$",
}
_TYPES = {"integer": ("bigint", "numeric"), "number": ("numeric",), "date": ("date",)}
_BATCH_ROWS = 65_536


def on_pooled_rows(query: str) -> str:
    """With `pooled` in the place of `output`. A query that cannot be read stays as it is."""
    with suppress(QueryRefused):
        if OUTPUT in parse_statement(query).tables:
            for token in sqlglot.tokenize(query, "postgres"):
                if token.text.lower() == OUTPUT and token.token_type is not sqlglot.TokenType.STRING:
                    query = query[: token.start] + POOLED.ljust(token.end + 1 - token.start) + query[token.end + 1 :]
    return query


def output_table(attributes: Mapping[str, Attribute], cells: pa.Table) -> Table:
    columns = [
        Column(name, _type_of(cells[name], found.type), f"In {found.unit}." if found.unit else "")
        if (found := attributes.get(name))
        else Column(name, "text")
        for name in cells.column_names
    ]
    return Table(OUTPUT, tuple(columns), partial(_csv, cells), _COMMENT)


def _type_of(cells: pa.ChunkedArray, attribute_type: str) -> str:
    """A column stays text where its type would lose a cell, such as the date 2020-03."""
    for candidate in _TYPES.get(attribute_type, ()):
        if pc.all(pc.match_substring_regex(_nulled(pc.unique(cells)), _SHAPES[candidate]), min_count=0).as_py():
            return candidate
    return "text"


def _nulled(cells: pa.Array) -> pa.Array:
    cells = cells.cast(pa.string())
    return pc.if_else(pc.equal(cells, ""), None, cells)


def _csv(cells: pa.Table, names: Sequence[str]) -> Iterator[bytes]:
    for batch in cells.select(names).to_batches(_BATCH_ROWS):
        sink = io.BytesIO()
        nulled = pa.table([_nulled(column) for column in batch.columns], names)
        pyarrow.csv.write_csv(nulled, sink, pyarrow.csv.WriteOptions(include_header=False))
        yield sink.getvalue()
