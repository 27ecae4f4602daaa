"""The look-up table is what the graph says, however it came about."""

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import text

from harmolog.lineage.decisions.decision import Candidate, Decision
from harmolog.lineage.decisions.projection import rebuild
from harmolog.lineage.decisions.records import add_decision
from harmolog.lineage.erasure.records import add_erasure
from harmolog.lineage.erasure.scope import holders
from harmolog.lineage.graph.append import append
from harmolog.lineage.graph.batch import Actor, Batch, new_id
from harmolog.lineage.graph.chain import Edge
from harmolog.lineage.graph.projects import ensure_project
from tests.lineage.histories import faults_of, rows

ACTIONS = st.sampled_from(["decide", "ask", "answer", "revise", "retract", "set aside", "erase"])
STEP = st.tuples(ACTIONS, st.sampled_from("ab"), st.integers(0, 3), st.text("aB 1é'", max_size=3))


def act(connection, batch, stored, action, project, pick, value):
    """Adds one action, on one of the decisions that earlier batches stored."""
    project, old = ensure_project(connection, batch, project).id, stored[pick % len(stored)] if stored else None
    if action in ("decide", "ask", "answer", "revise") or old is None:
        settled = {"status": "open"} if action == "ask" else {"status": "accepted", "by": "user", "target": value}
        candidates = (Candidate(target=value, score=1 / 3),)
        decision = Decision(id=new_id("decision"), kind="value", value=value, candidates=candidates, **settled)
        record = add_decision(batch, project, decision)
        if old and action == "answer":
            record.link("wasDerivedFrom", old, role="question")
        elif old and action == "revise":
            record.link("wasRevisionOf", old)
    elif action == "retract":
        record = batch.add(project, "retraction", {})
        record.links.append(Edge(old, "wasInvalidatedBy", record.id))
    elif action == "set aside":
        batch.add(project, "operation", {"set_aside": [old]})
    else:
        add_erasure(batch, holders(connection, [], [old]), "Withdrawn.")


@settings(derandomize=True, deadline=None, max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(STEP, min_size=1, max_size=3), min_size=3, max_size=6))
def test_a_rebuild_reproduces_the_table(engine, batches):
    stored = []
    with engine.connect() as connection:
        for steps in batches:
            batch = Batch(Actor("ada"))
            for step in steps:
                act(connection, batch, stored, *step)
            append(connection, batch)
            stored += [record.id for record in batch.records if record.type in ("decision", "question")]
        grown = rows(engine, "SELECT * FROM decision ORDER BY id")
        assert faults_of(engine) == []
        connection.execute(text("UPDATE decision SET reason = 'spoilt'"))
        rebuild(connection)
        connection.commit()
    assert rows(engine, "SELECT * FROM decision ORDER BY id") == grown
