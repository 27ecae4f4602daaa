"""GeoQuery (Zelle and Mooney 1996; the query split of Finegan-Dollak et al. 2018), as tables for Postgres."""

import json
import random
import re
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from benchmarks.asking.measures import Row, holding
from harmolog.lineage.sql.tables import Column, Table
from harmolog.server.ask.catalogue.names import name_of
from harmolog.server.ask.catalogue.terms import Names
from harmolog.server.ask.catalogue.words import phrase_of
from harmolog.server.ask.examples import Example
from harmolog.server.ask.quoting import literal

# SQLite keeps the elevations as text, and compares them with numbers all the same.
_NUMBERS_AS_TEXT = ("highest_elevation", "lowest_elevation")
_TYPES = {"int": "bigint", "double": "double precision"}


def questions(folder: Path, split: str) -> list[Example]:
    queries = json.loads((folder / "geography.json").read_text())
    return [_example(q, sentence) for q in queries if q["query-split"] == split for sentence in q["sentences"]]


def _example(query: dict, sentence: dict) -> Example:
    values = {variable["name"]: variable["example"] for variable in query["variables"]} | sentence["variables"]
    text = re.sub(r"\w+", lambda word: values.get(word[0], word[0]), sentence["text"])
    sql = re.sub(r'"([^"]*)"', lambda quoted: literal(values.get(quoted[1], quoted[1])), query["sql"][0])
    return Example(text, sql)


def load(folder: Path) -> dict[Table, list[Row]]:
    with closing(sqlite3.connect(f"file:{folder / 'geography.sqlite'}?immutable=1", uri=True)) as source:
        names = [name for (name,) in source.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {_table(source, name): source.execute(f"SELECT * FROM {name}").fetchall() for name in names}


def _table(source: sqlite3.Connection, name: str) -> Table:
    columns = [
        Column(column, "bigint" if column in _NUMBERS_AS_TEXT else _TYPES.get(declared.lower(), "text"))
        for column, declared in source.execute("SELECT name, type FROM pragma_table_info(?)", [name])
    ]
    return Table(name, tuple(columns), lambda names: [])


def names(data: dict[Table, list[Row]]) -> Names:
    found = defaultdict(list)
    for table, rows in data.items():
        for place, column in enumerate(table.columns):
            for row in rows if column.type == "text" and column.name.endswith("_name") else ():
                found[phrase_of(str(row[place]))].append(name_of(column.name, str(row[place])))
    return dict(found)


def databases(data: dict[Table, list[Row]], variants: int) -> list[list[Table]]:
    varied = [{table: _varied(rows, random.Random(seed)) for table, rows in data.items()} for seed in range(variants)]
    return [[holding(table, rows) for table, rows in database.items()] for database in [data, *varied]]


def _varied(rows: list[Row], chance: random.Random) -> list[Row]:
    """A tenth of the rows go, and in each column half of the cells change places. So names stay, and facts do not."""
    columns = [list(column) for column in zip(*(row for row in rows if chance.random() > 0.1), strict=True)]
    for cells in columns:
        places = chance.sample(range(len(cells)), len(cells) // 2)
        for place, cell in zip(sorted(places), [cells[place] for place in places], strict=True):
            cells[place] = cell
    return list(zip(*columns, strict=True))
