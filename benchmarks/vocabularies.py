"""Adding and searching a generated Athena download of five million concepts, beside one of fifty thousand."""

import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import psycopg

from benchmarks.apply import HARMOLOG, Cost, measure
from harmolog.server.door.door import Door
from harmolog.server.settings import Settings
from tests.athena import write_athena
from tests.postgres import scratch_server
from tests.server.curator import Curator

SIZES = (50_000, 5_000_000)
_DOMAINS = ("Drug", "Drug", "Drug", "Condition", "Procedure", "Measurement", "Observation", "Device")
_WORDS, _BATCH, _SEARCHES = 200_000, 50_000, 100
_DATES = "19700101\t20991231\t"


def write_download(folder: Path, size: int) -> list[str]:
    """Names have 2 to 9 words, drawn by Zipf's law. Each concept has a mapping and its reverse. Gives some names."""
    random, sample = np.random.default_rng(0), []
    letters = random.choice(list("abcdefghiklmnoprtuvy"), (_WORDS, 9))
    words = np.array(["".join(row[: 4 + place % 6]) for place, row in enumerate(letters)], object)
    chances = 1 / np.arange(1, _WORDS + 1)
    write_athena(folder, [], [])
    for start in range(1000, size + 1000, _BATCH):
        drawn = random.choice(words, (_BATCH, 9), p=chances / chances.sum())
        names = {start + place: " ".join(row[: 2 + place % 8]) for place, row in enumerate(drawn)}
        lines = {"CONCEPT": [], "CONCEPT_RELATIONSHIP": [], "CONCEPT_SYNONYM": []}
        for id, name in names.items():
            standard, target = "S" * (id % 3 < 2), id - (id % 3 == 2)
            lines["CONCEPT"] += [f"{id}\t{name}\t{_DOMAINS[id // 8 % 8]}\tMade\tClass\t{standard}\tM{id}\t{_DATES}\n"]
            lines["CONCEPT_RELATIONSHIP"] += [
                f"{id}\t{target}\tMaps to\t{_DATES}\n{target}\t{id}\tMapped from\t{_DATES}\n"
            ]
            lines["CONCEPT_SYNONYM"] += [f"{id}\t{name} {words[id % 5000]}\n"] * (id % 5 == 0)
        for file, own in lines.items():
            with (folder / f"{file}.csv").open("a", encoding="utf-8") as sink:
                sink.writelines(own)
        sample += random.choice(list(names.values()), max(_SEARCHES * _BATCH // size, 1)).tolist()
    return sample


def add(folder: Path, url: str) -> tuple[Cost, float, float]:
    """The command's cost, and the peak megabytes and CPU seconds of the Postgres process that serves it. Linux only."""
    peak = seconds = 0.0
    with ThreadPoolExecutor(1) as pool, psycopg.connect(url, autocommit=True) as watcher:
        adding = pool.submit(
            measure, [HARMOLOG, "vocabularies", "add", folder], os.environ | {"HARMOLOG_DATABASE_URL": url}
        )
        while wait([adding], timeout=0.2).not_done:
            for (pid,) in watcher.execute("SELECT pid FROM pg_stat_activity WHERE datname = current_database()"):
                with suppress(OSError, TypeError):
                    peak = max(
                        peak, int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1e3
                    )
                    ticks = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
                    seconds = max(seconds, sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"))
        return adding.result(), peak, seconds


def search(curator: Curator, names: list[str]) -> dict[str, float]:
    """Milliseconds for each kind of text, and how often a name that lacks a word is among the first twenty."""
    short = [" ".join(name.split()[1:]) for name in names]
    kinds = {"A name": names, "A name less a word": short, "One word": [name.split()[0] for name in names]}
    kinds["A code"] = [f"M{1000 + 7 * place}" for place in range(len(names))]
    costs = {f"{kind}, ms": 1000 * median(_least(curator, text) for text in texts) for kind, texts in kinds.items()}
    found = ([term.name for term in curator.do("search_vocabularies", text=text).terms] for text in short)
    return costs | {"Found less a word, %": 100 * mean(name in terms for name, terms in zip(names, found, strict=True))}


def _least(curator: Curator, text: str) -> float:
    times = []
    for _ in range(3):
        start = perf_counter()
        curator.do("search_vocabularies", text=text)
        times.append(perf_counter() - start)
    return min(times)


def main(sizes: list[int]) -> None:
    with TemporaryDirectory() as name, scratch_server(Path(name) / "home") as server:
        for size in sizes:
            folder = Path(name) / str(size)
            names = write_download(folder, size)
            with server.migrated_database() as url, Door(Settings(home=folder, user="ada", database_url=url)) as door:
                cost, peak, seconds = add(folder, url)
                figures = {"CPU seconds": cost.cpu_seconds, "Postgres, CPU seconds": seconds}
                figures |= {"Peak MB": cost.megabytes, "Postgres, peak MB": peak} | search(Curator(door), names)
            print(
                f"{size:,} concepts:",
                *(f"  {label}: {figure:.1f}" for label, figure in figures.items()),
                sep="\n",
                flush=True,
            )


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])) or list(SIZES))
