"""The three measures of Sun et al. (2023): valid SQL, execution accuracy and test-suite accuracy."""

import csv
import io
import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import psycopg
import sqlglot

from harmolog.lineage.sql.errors import QueryRefused
from harmolog.lineage.sql.guard import Limits
from harmolog.lineage.sql.query import run_statement
from harmolog.lineage.sql.statement import parse_statement
from harmolog.lineage.sql.tables import Table

Row = Sequence[object]


@dataclass(frozen=True)
class Verdict:
    answered: bool = False
    valid: bool = False
    same_rows: bool = False
    passes_suite: bool = False
    offered: bool = False
    """Whether it was declined, and one of the queries offered passes the suite."""


@dataclass(frozen=True)
class Suite:
    """A database, and after it its variants. Queries run through the product's own guard."""

    reader: psycopg.Connection
    databases: Sequence[Sequence[Table]]
    lenient: bool = False
    """Whether an answer may have more columns than the gold, and repeat rows."""

    def rows(self, sql: str, database: int = 0) -> list[list[object]] | None:
        try:
            return run_statement(self.reader, parse_statement(sql), self.databases[database], Limits(seconds=2)).rows
        except QueryRefused:
            return None

    def judge(self, sql: str | None, gold: str, offers: Sequence[str] = ()) -> Verdict:
        if sql is None:
            return Verdict(offered=any(self.judge(offer, gold).passes_suite for offer in offers))
        if self.rows(sql) is None:
            return Verdict(answered=True)
        agrees = (self._agree(sql, gold, database) for database in range(len(self.databases)))
        return Verdict(True, True, same := next(agrees), same and all(agrees))

    def _agree(self, sql: str, gold: str, database: int) -> bool:
        found, wanted = self.rows(sql, database), self.rows(gold, database)
        if found is None or wanted is None or not (found and wanted):
            return found == wanted == []
        if self.lenient:
            return any(set(rows) == set(_rounded(wanted)) for rows in _projections(found, wanted))
        arranged = list if sqlglot.parse_one(gold, "postgres").args.get("order") else Counter
        same_width = len(found[0]) == len(wanted[0])
        return same_width and any(arranged(rows) == arranged(_rounded(wanted)) for rows in _projections(found, wanted))


def _rounded(rows: Sequence[Row]) -> list[tuple[object, ...]]:
    return [
        tuple(float(f"{v:.9g}") if isinstance(v, float) else str(v) if isinstance(v, list | dict) else v for v in row)
        for row in rows
    ]


def _projections(found: Sequence[Row], wanted: Sequence[Row]) -> list[list[tuple[object, ...]]]:
    """The rows found, in each choice of columns that holds the values wanted."""
    columns = list(zip(*_rounded(found), strict=True))
    fitting = [[c for c in columns if set(c) == set(column)] for column in zip(*_rounded(wanted), strict=True)]
    return [list(zip(*chosen, strict=True)) for chosen in itertools.product(*fitting)]


def holding(table: Table, rows: Sequence[Row]) -> Table:
    """The table with these rows. An empty text stands for null."""

    def as_csv(names: Sequence[str]) -> list[bytes]:
        places, text = [table.column_names.index(name) for name in names], io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([*(row[place] for place in places), None] for row in rows)
        # The writer quotes a lone empty cell, which Postgres would then not read as null.
        return [text.getvalue().replace(",\n", "\n").encode()]

    return replace(table, csv=as_csv)
