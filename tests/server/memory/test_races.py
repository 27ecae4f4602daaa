"""A retraction and a reuse in two threads, one held at a chosen moment while the other goes on."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text

from harmolog.lineage.decisions.lookup import find_decisions
from harmolog.server.door.work import Work
from tests.server.memory.cases import meet, now, retract, teach

PATIENCE = 60


class Hold:
    """Stops one operation as it commits: before it takes any lock, or with all its checks passed and locks held."""

    def __init__(self, monkeypatch, name, moment):
        self.reached, self.released = threading.Event(), threading.Event()
        commit = Work.commit

        def held(work):
            if work.activity.attributes["name"] == name and not self.reached.is_set():
                self._wait() if moment == "computed" else work.batch.effects.append(lambda connection: self._wait())
            commit(work)

        monkeypatch.setattr(Work, "commit", held)

    def _wait(self):
        self.reached.set()
        assert self.released.wait(PATIENCE)


def race(door, hold, first, second):
    """`second` runs until it is done or blocked, while `first` is held."""
    waiting = text(
        "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()"
    )
    with ThreadPoolExecutor(2) as threads:
        held = threads.submit(first)
        assert hold.reached.wait(PATIENCE)
        other, deadline = threads.submit(second), time.monotonic() + PATIENCE
        while not other.done() and time.monotonic() < deadline:
            with door.engine.connect() as connection:
                if connection.scalar(waiting):
                    break
            time.sleep(0.02)
        hold.released.set()
        return held.result(), other.result()


@pytest.mark.parametrize("project", ["default", "subscriber"])
@pytest.mark.parametrize("moment", ["computed", "checked"])
@pytest.mark.parametrize("held", ["match_values", "retract"])
def test_a_retraction_racing_a_reuse_never_leaves_an_unlisted_decision(curator, monkeypatch, held, moment, project):
    original = teach(curator, "a", "odd", "beta")
    curator.do("publish", library="shared", decisions=[original.id])
    curator.do("subscribe", library="shared", project="subscriber")
    hold = Hold(monkeypatch, held, moment)
    sides = [lambda: meet(curator, "b", "odd", project=project), lambda: retract(curator, original)]
    order = 1 if held == "match_values" else -1
    met, retraction = race(curator.door, hold, *sides[::order])[::order]
    with curator.door.engine.connect() as connection:
        said = [decision for decision in find_decisions(connection) if decision.target == "beta"]
    assert {decision.id for decision in said} == set(retraction.decisions)
    assert {decision.standing for decision in said} == {"retracted"}
    reuse_came_first = (held, moment) in (("match_values", "checked"), ("retract", "computed"))
    assert any(decision.run == met.run for decision in said) == reuse_came_first
    assert now(curator, met).status == "open"


@pytest.mark.parametrize("held", ["publish", "retract"])
def test_a_retraction_racing_a_publication_leaves_no_copy(curator, monkeypatch, held):
    original = teach(curator, "a", "odd", "beta")
    hold = Hold(monkeypatch, held, "computed")
    sides = [lambda: curator.do("publish", library="shared", run=original.run), lambda: retract(curator, original)]
    race(curator.door, hold, *sides[:: 1 if held == "publish" else -1])
    assert {entry.role for entry in curator.do("list_memory", library="shared", search="odd").entries} <= {"rejection"}


def test_a_retraction_lists_an_output_that_was_written_meanwhile(curator, monkeypatch):
    original = teach(curator, "a", "odd", "beta")
    reuse = meet(curator, "b", "odd", write_output=False)
    hold = Hold(monkeypatch, "retract", "computed")
    done, view = race(
        curator.door, hold, lambda: retract(curator, original), lambda: curator.do("resume", run=reuse.run)
    )
    assert view.output.id in [output.output for output in done.outputs]
