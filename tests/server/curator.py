"""A person at the door, for tests that need no front."""

import csv
import io

from harmolog.lineage.graph.batch import Actor
from harmolog.server.door.caller import Caller
from harmolog.server.door.files import File
from harmolog.server.operations.catalog import all_operations


class Curator:
    def __init__(self, door, name="ada"):
        self.door, self.caller = door, Caller(Actor(name), "test")

    def named(self, name):
        return Curator(self.door, name)

    def do(self, operation, /, **fields):
        operation = all_operations()[operation]
        return self.door.perform(operation, operation.request(**fields), self.caller)

    def run(self, tables, answers="", **fields):
        """`tables` is CSV text, a path, or a dict of either by dataset name. `answers` is rows of an answers file."""
        tables = tables if isinstance(tables, dict) else {"cohort": tables}
        files = [as_file(f"{name}.csv", table) for name, table in tables.items()]
        return self.do("run", files=files, names=list(tables), answers_file=answers_file(answers), **fields)

    def answer(self, view, answers, **fields):
        return self.do("answer", run=view.run, answers_file=answers_file(answers), **fields)

    def show(self, view):
        return self.do("show_run", run=view.run)

    def export(self, view, format="csv", **fields):
        return self.do("export", run=view.run, format=format, **fields).content

    def output(self, view, **fields):
        """The output's cells, by column."""
        header, *rows = csv.reader(io.StringIO(self.export(view, **fields).decode(), newline=""))
        return {name: [row[index] for row in rows] for index, name in enumerate(header)}

    def explain(self, view, column, **fields):
        return self.do("explain", run=view.run, column=column, **fields)


def as_file(name, table):
    return File(name=name, text=table) if isinstance(table, str) else File.at(table)


def answers_file(rows):
    """Rows that bring no header get `kind,column,value,target`."""
    header = "" if rows.startswith("kind,") else "kind,column,value,target\n"
    return File(name="answers.csv", text=header + rows) if rows else None


def decision(view, kind, column, value=None, **fields):
    """The one decision or question of a run that is about this."""
    wanted = {"kind": kind, "column": column, **({} if value is None else {"value": value}), **fields}
    (found,) = [d for d in view.decisions if all(getattr(d, name) == value for name, value in wanted.items())]
    return found
