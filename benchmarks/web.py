"""What each page of a run and an answer cost in a small case and in large ones, through HTTP and with Postgres's time.

Each case is a server of its own, so that the small one knows nothing of the large.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import httpx

from harmolog.server.door.door import Door
from harmolog.server.runs.view import RunView
from harmolog.server.settings import Settings
from tests.postgres import scratch_server
from tests.server.curator import Curator, decision
from tests.server.fronts.web.colours import STANDARD
from tests.server.runs.test_submission import submit
from tests.server.web_server import http_client, served

_ROUNDS = 15
_ANSWERS = "column,paint,,colour\ncolumn,tint,,shade\ncolumn,id,,note\ntransform,loud,upper(tint),\n"
PAGES = {
    "Overview": "/runs/{run}/overview",
    "Queue": "/runs/{run}?position={position}",
    "Steps": "/runs/{run}/steps",
    "Decisions": "/runs/{run}/decisions",
    "Output": "/runs/{run}/output?offset={row}",
    "With source values": "/runs/{run}/output?offset={row}&sources=1",
    "With a cell's story": "/runs/{run}/output?row={row}&column=shade",
    "With an open cell's story": "/runs/{run}/output?row={row}&column=colour",
    "Record": "/runs/{run}/record",
    "Withheld": "/runs/{run}/withheld",
    "A question": "/decisions/{question}",
    "The output's node": "/nodes/{output}",
    "The dataset's node": "/nodes/{dataset}",
    "Compare's form": "/compare",
    "Audit": "/audit",
    "Runs": "/",
}
SUBMISSION_PAGES = {
    "A submission's overview": "/runs/{run}/overview",
    "One of its tables": "/runs/{run}/output?table=diagnosis&offset={row}",
    "With a cell's story": "/runs/{run}/output?table=diagnosis&row={row}&column=tumor_grade",
}


def asking(curator: Curator, rows: int, questions: int) -> RunView:
    """Each `paint` is a question, so the output has open cells too."""
    lines = (f"P{row},unheard {row % questions},{('red', 'green', 'blue')[row % 3]}\n" for row in range(rows))
    view = curator.run("id,paint,tint\n" + "".join(lines), _ANSWERS, target_file=STANDARD, method="rapidfuzz")
    assert (view.questions, view.output.rows) == (questions, rows)
    return view


def answered(curator: Curator, rows: int, questions: int) -> RunView:
    answers = "".join(f"value,paint,unheard {number},red\n" for number in range(questions))
    return curator.answer(asking(curator, rows, questions), answers)


def delivered_again(curator: Curator, rows: int, questions: int) -> RunView:
    asking(curator, rows, questions)
    return asking(curator, rows + 1, questions)


def submitting(curator: Curator, rows: int) -> RunView:
    lines = (f"P{row},{('female', 'male')[row % 2]},G{row % 3 + 1},Tumor\n" for row in range(rows))
    return submit(curator, "case,sex,grade,tissue\n" + "".join(lines))


@dataclass
class Case:
    client: httpx.Client
    view: RunView

    def reading(self, page: str) -> Callable[[], float]:
        """Far into the rows and the questions, where there is still a whole page of them."""
        view = self.view
        ids = {"run": view.run, "output": view.output.id, "dataset": view.datasets[0].id}
        ids["question"] = view.questions and decision(view, "value", "paint", "unheard 0").id
        address = page.format(**ids, row=view.output.rows // 2, position=view.questions // 2)
        return lambda: _timed(lambda: self.client.get(address))

    def answer(self) -> float:
        run = f"/runs/{self.view.run}"
        (question,) = re.findall(r'data-question="(.*?)"', self.client.get(run).text)
        body = {"answers": [{"question": question, "target": "red"}]}
        return _timed(lambda: self.client.post(f"{run}/answer", json=body))


def _timed(request: Callable[[], httpx.Response]) -> float:
    began = perf_counter()
    request().raise_for_status()
    return perf_counter() - began


def compare(name: str, *cases: Callable[[], float]) -> None:
    """They take turns, so that a busy machine slows all alike. The first view is shown too, which no cache helps."""
    small, *large = zip(*([case() for case in cases] for _ in range(_ROUNDS)), strict=True)
    ratios = " | ".join(f"{median(each) / median(small):.2f}" for each in large)
    firsts = ", ".join(f"{each[0] * 1000:.0f}" for each in (small, *large))
    print(f"| {name} | {median(small) * 1000:.0f} | {ratios} | {firsts} |", flush=True)


@contextmanager
def cases(home: Path) -> Iterator[Callable[..., Case]]:
    with scratch_server(home) as postgres, ExitStack() as stack:

        def case(start: Callable[..., RunView], *sizes: int) -> Case:
            url = stack.enter_context(postgres.migrated_database())
            door = stack.enter_context(Door(Settings(home=home, user="ada", database_url=url)))
            client = stack.enter_context(http_client(stack.enter_context(served(door)), timeout=None))
            return Case(client, start(Curator(door), *sizes))

        yield case


def measure(case: Callable[..., Case]) -> None:
    runs = case(asking, 150, 60), case(asking, 1_000_000, 60), case(asking, 4000, 2000)
    print(
        "| Page | Small, ms | A million rows, times | 2,000 questions, times | First views, ms |\n" + "|---" * 5 + "|"
    )
    for name, page in PAGES.items():
        compare(name, *(each.reading(page) for each in runs))
    compare("An answer", *(each.answer for each in runs))
    print("\n| Page | Small, ms | Large, times | First views, ms |\n" + "|---" * 4 + "|")
    for start, sizes, pages in [
        (submitting, ([150], [1_000_000]), SUBMISSION_PAGES),
        (answered, ([150, 100], [4000, 2000]), {f"{n}, all answered": PAGES[n] for n in ("Decisions", "Record")}),
        (delivered_again, ([150, 60], [4000, 2000]), {"A next delivery's overview": PAGES["Overview"]}),
    ]:
        both = [case(start, *each) for each in sizes]
        for name, page in pages.items():
            compare(name, *(each.reading(page) for each in both))


if __name__ == "__main__":
    with TemporaryDirectory() as home, cases(Path(home)) as case:
        measure(case)
