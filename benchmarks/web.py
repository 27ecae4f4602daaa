"""What a page and an answer cost in a small run and in a large one, through HTTP and with the database's time."""

import re
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import httpx

from harmolog.server.door.door import Door
from harmolog.server.settings import Settings
from tests.server.curator import Curator
from tests.server.fronts.web.colours import STANDARD
from tests.server.web_server import http_client, served

_ROUNDS = 31
_ANSWERS = "column,paint,,colour\ncolumn,tint,,shade\ncolumn,id,,note\n"


def start(door: Door, rows: int, questions: int) -> str:
    """Each `paint` is a question, so the output has open cells too."""
    lines = (f"P{row},unheard {row % questions},{('red', 'green', 'blue')[row % 3]}\n" for row in range(rows))
    table, project = "id,paint,tint\n" + "".join(lines), f"{rows} by {questions}"
    view = Curator(door).run(table, _ANSWERS, target_file=STANDARD, method="rapidfuzz", project=project)
    assert (view.questions, view.output.rows) == (questions, rows)
    return f"/runs/{view.run}"


def reading(client: httpx.Client, address: str) -> Callable[[], float]:
    return lambda: _timed(lambda: client.get(address))


def answering(client: httpx.Client, run: str) -> Callable[[], float]:
    def answer() -> float:
        (question,) = re.findall(r'data-question="(.*?)"', client.get(run).text)
        return _timed(lambda: client.post(f"{run}/answer", json={"answers": [{"question": question, "target": "red"}]}))

    return answer


def _timed(request: Callable[[], httpx.Response]) -> float:
    began = perf_counter()
    request().raise_for_status()
    return perf_counter() - began


def compare(name: str, small: Callable[[], float], large: Callable[[], float]) -> None:
    """The two take turns, so that a busy machine slows both alike."""
    few, many = map(median, zip(*((small(), large()) for _ in range(_ROUNDS)), strict=True))
    print(f"| {name} | {few * 1000:.0f} | {many * 1000:.0f} | {many / few:.2f} |", flush=True)


def measure(door: Door, client: httpx.Client) -> None:
    small, long, asking = start(door, 150, 40), start(door, 1_000_000, 40), start(door, 4000, 2000)
    print("| Request | Small, ms | Large, ms | Ratio |\n|---|---|---|---|")
    for name, few, many in [
        ("Output page", f"{small}/output?offset=50", f"{long}/output?offset=900000"),
        ("With source values", f"{small}/output?offset=50&sources=1", f"{long}/output?offset=900000&sources=1"),
        ("With a cell's story", f"{small}/output?row=70&column=shade", f"{long}/output?row=900000&column=shade"),
        ("Queue page", f"{small}?position=20", f"{asking}?position=1900"),
    ]:
        compare(name, reading(client, few), reading(client, many))
    compare("An answer, by rows", answering(client, small), answering(client, long))
    compare("An answer, by questions", answering(client, start(door, 160, 40)), answering(client, asking))


if __name__ == "__main__":
    with (
        TemporaryDirectory() as home,
        Door(Settings(home=Path(home), user="ada")) as door,
        served(door) as address,
        http_client(address, timeout=None) as client,
    ):
        measure(door, client)
