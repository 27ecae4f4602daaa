"""Small tables to match."""

from itertools import cycle, islice

import pyarrow as pa

from harmolog.primitives.tables.profile import profile_table
from harmolog.primitives.tables.table import Table

IDS = [f"K-{number:04}" for number in range(24)]
SEXES = ["Male", "Female"]


def cells(**columns):
    return pa.table({name: [str(cell) for cell in islice(cycle(each), len(IDS))] for name, each in columns.items()})


def profiles(descriptions=None, **columns):
    return profile_table(Table(cells(**columns), descriptions=descriptions or {}))
