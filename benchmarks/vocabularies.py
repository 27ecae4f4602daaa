"""Adding and searching a generated Athena download of five million concepts, beside one of fifty thousand."""

import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
import psycopg
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from benchmarks.apply import HARMOLOG, measure
from harmolog.server.door.door import Door
from harmolog.server.settings import Settings
from tests.athena import write_athena
from tests.postgres import scratch_server
from tests.server.curator import Curator

SIZES = (50_000, 5_000_000)
_DOMAINS = ("Drug", "Drug", "Drug", "Condition", "Procedure", "Measurement", "Observation", "Device")
_WORDS, _BATCH, _SEARCHES = 200_000, 50_000, 100
_DATES = ("19700101", "20991231", "")
_BACKENDS = """
    SELECT pid FROM pg_stat_activity
    WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()
"""


def write_download(folder: Path, size: int) -> list[str]:
    """Names have 2 to 9 words, drawn by Zipf's law. Each concept has a mapping and its reverse. Gives some names."""
    random, sample, chances = np.random.default_rng(0), [], np.cumsum(1 / np.arange(1, _WORDS + 1))
    letters = random.choice(list("abcdefghiklmnoprtuvy"), (_WORDS, 9))
    words = pa.array("".join(row[: 4 + place % 6]) for place, row in enumerate(letters))
    write_athena(folder, [], [])
    for start in range(1000, size + 1000, _BATCH):
        ids = np.arange(start, start + _BATCH)
        ends = np.append(0, np.cumsum(2 + ids % 8))
        drawn = words.take(np.searchsorted(chances, random.uniform(0, chances[-1], ends[-1])))
        names, targets = pc.binary_join(pa.ListArray.from_arrays(ends, drawn), " "), ids - (ids % 3 == 2)
        domains, standard = np.take(_DOMAINS, ids // 8 % 8), np.where(ids == targets, "S", "")
        _append(folder / "CONCEPT.csv", ids, names, domains, "Made", "Class", standard, ids + 10**8, *_DATES)
        _append(folder / "CONCEPT_RELATIONSHIP.csv", ids, targets, "Maps to", *_DATES)
        _append(folder / "CONCEPT_RELATIONSHIP.csv", targets, ids, "Mapped from", *_DATES)
        _append(
            folder / "CONCEPT_SYNONYM.csv", ids[::5], pc.binary_join_element_wise(names[::5], words[:_BATCH:5], " ")
        )
        sample += names.take(random.choice(_BATCH, max(_SEARCHES * _BATCH // size, 1))).to_pylist()
    return sample


def _append(path: Path, *columns: object) -> None:
    filled = [pa.repeat(column, len(columns[0])) if isinstance(column, str) else column for column in columns]
    options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    with path.open("ab") as sink:
        csv.write_csv(pa.table(filled, list(map(str, range(len(filled))))), sink, options)


def postgres_use(watcher: psycopg.Connection) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of the database's other processes. It needs Linux."""
    seconds = peak = 0.0
    for (pid,) in watcher.execute(_BACKENDS):
        with suppress(OSError, TypeError):
            peak += int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1e3
            seconds += sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")
    return seconds, peak


def add(folder: Path, url: str, watcher: psycopg.Connection) -> dict[str, float]:
    used, environment = [(0.0, 0.0)], os.environ | {"HARMOLOG_DATABASE_URL": url}
    with ThreadPoolExecutor(1) as pool:
        adding = pool.submit(measure, [HARMOLOG, "vocabularies", "add", folder], environment)
        while wait([adding], timeout=0.5).not_done:
            used.append(postgres_use(watcher))
    cost, (seconds, peak) = adding.result(), np.max(used, axis=0)
    return {"CPU seconds": cost.cpu_seconds + seconds, "Peak MB": cost.megabytes, "Peak MB of Postgres": peak}


def search(curator: Curator, names: list[str], watcher: psycopg.Connection) -> dict[str, float]:
    """CPU milliseconds on both sides for each kind of text, and how often its name is among the twenty found."""
    kinds = {"A name": names, "A name less its first word": [name.partition(" ")[2] for name in names]}
    kinds |= {
        "One word": [name.split()[0] for name in names],
        "A code": [str(10**8 + 1000 + 7 * n) for n in range(100)],
    }
    figures = {}
    curator.do("search_vocabularies", text=names[0])
    for kind, texts in kinds.items():
        before = process_time() + postgres_use(watcher)[0]
        found = [[term.name for term in curator.do("search_vocabularies", text=text).terms] for text in texts]
        figures[f"{kind}, ms"] = 1000 * (process_time() + postgres_use(watcher)[0] - before) / len(texts)
        if "name" in kind:
            figures[f"{kind}, % found"] = 100 * mean(name in terms for name, terms in zip(names, found, strict=True))
    return figures


def main(sizes: list[int]) -> None:
    with TemporaryDirectory() as name, scratch_server(Path(name) / "home") as server:
        for size in sizes:
            names = write_download(folder := Path(name) / str(size), size)
            with server.migrated_database() as url, psycopg.connect(url, autocommit=True) as watcher:
                figures = add(folder, url, watcher)
                with Door(Settings(home=folder, user="ada", database_url=url)) as door:
                    figures |= search(Curator(door), names, watcher)
                figures["GB on disk"] = (
                    watcher.execute("SELECT pg_database_size(current_database())").fetchone()[0] / 1e9
                )
            print(f"{size:,} concepts:", *(f"  {label}: {n:.1f}" for label, n in figures.items()), sep="\n", flush=True)


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])) or list(SIZES))
