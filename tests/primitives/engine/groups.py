"""A plain model of the rules that make one cell of several, and random visits to try them on."""

import random

import pyarrow as pa

DISAGREE = object()
CELLS = {
    "id": ["P1", "P2", "P3", "P4", "P5", ""],
    "day": ["1", "2", "10", "10", "30", ""],
    "x": ["9", "10", "10", "-3", "Unknown", "", ""],
    "flag": ["yes", "no", "no", "Unknown", ""],
}
RULES = ["agree", "first", "last", "first by day", "last by day", "least", "greatest", "any", "list"]


def visits(seed):
    draw = random.Random(seed)
    rows = [{name: draw.choice(cells) for name, cells in CELLS.items()} for _ in range(draw.randint(0, 24))]
    return rows, pa.table({name: pa.array([row[name] for row in rows], pa.string()) for name in CELLS})


def grouped(rows):
    """The positions of each group's rows."""
    groups = {}
    for at, row in enumerate(rows):
        groups.setdefault(row["id"] or at, []).append(at)
    return list(groups.values())


def summary(rule, rows, column):
    rows = [row for row in rows if row[column]]
    if rule == "count":
        return str(sum(row[column] != "Unknown" for row in rows))
    if rule == "any":
        return next((word for word in ("yes", "Unknown", "no") if word in [row[column] for row in rows]), "")
    rows = [row for row in rows if row[column] != "Unknown"] or rows[:1]
    cells = [row[column] for row in rows]
    if rule == "list" or len(cells) < 2:
        return "|".join(dict.fromkeys(cells))
    if rule in ("first", "last"):
        return cells[0 if rule == "first" else -1]
    if rule in ("least", "greatest"):
        return (min if rule == "least" else max)(cells, key=int)
    if rule.endswith("by day") and all(row["day"] for row in rows):
        day = (min if rule.startswith("first") else max)((row["day"] for row in rows), key=int)
        cells = [row[column] for row in rows if row["day"] == day]
    return cells[0] if len(set(cells)) == 1 else DISAGREE
