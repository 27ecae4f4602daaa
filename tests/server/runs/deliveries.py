"""A clinic's table, and its deliveries."""

import csv
import io
import random

ANSWERS = """column,patient_id,,submitter_id
column,sx,,gender
value,sx,1,female
value,sx,2,male
column,mass,,weight
unit,mass,,kg
column,item4,,tumor_grade
value,item4,mild,G1
value,item4,severe,G3
filter,status,left,drop
column,status,,
"""


def patients(count=24, first=0, prefix="K", seed=0):
    draw = random.Random(f"{seed} {first} {prefix}")
    return [
        {
            "patient_id": f"{prefix}-{number:04}",
            "sx": "12"[number % 2],
            "mass": str(draw.randint(55, 95)),
            "item4": ("mild", "severe", "mild")[number % 3],
            "status": "left" if number % 8 == 3 else "enrolled",
        }
        for number in range(first, first + count)
    ]


def text(rows):
    written = io.StringIO()
    writer = csv.DictWriter(written, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return written.getvalue()


def changed(rows, column, change):
    return [row | {column: change(row[column])} for row in rows]


def renamed(rows, old, new):
    return [{new if name == old else name: cell for name, cell in row.items()} for row in rows]


def without(rows, column):
    return [{name: cell for name, cell in row.items() if name != column} for row in rows]


def in_pounds(rows):
    return changed(rows, "mass", lambda kg: str(round(int(kg) * 2.2046)))


def swapped(rows, column, a, b):
    return changed(rows, column, lambda cell: {a: b, b: a}.get(cell, cell))


def deliver(curator, rows, answers="", **fields):
    return curator.run({"clinic": text(rows)}, answers, **fields)


def questions(view):
    return [decision for decision in view.decisions if decision.status == "open"]


def reply(curator, view, question, target):
    """As a row of an answers file does, without the question's id."""
    place = {name: getattr(question, name) or "" for name in ("kind", "dataset", "column", "value", "attribute")}
    assert target in [candidate.target for candidate in question.candidates]
    return curator.do("answer", run=view.run, answers=[place | {"target": target}])
