"""The graph only grows, in one order."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError
from sqlmodel import col

from harmolog.lineage.errors import Conflict
from harmolog.lineage.graph.append import append
from harmolog.lineage.graph.batch import Actor, Agent, Batch
from harmolog.lineage.graph.chain import payload_digest, record_hash
from harmolog.lineage.graph.projects import ensure_project, find_project
from harmolog.lineage.graph.reading import find_nodes
from harmolog.lineage.graph.tables import Node
from tests.lineage.histories import faults_of, harmonize, rows

TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=8)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.tuples(inner, inner) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)


def add(engine, names, attributes=None, payload=None):
    """Appends one record to each of some projects, and starts over on a conflict as the door does."""
    while True:
        with engine.connect() as connection:
            batch = Batch(Actor("ada"))
            for name in names:
                project = ensure_project(connection, batch, name).id
                record = batch.add(project, "result", attributes or {}, payload=payload)
                record.link("wasAttributedTo", batch.agent(project, Agent("person", "ada")))
            try:
                append(connection, batch)
            except Conflict:
                continue
            return record.id


def test_postgres_refuses_update_delete_and_truncate(curator, engine):
    harmonize(curator)
    changes = {"node": "actor = 'eve'", "link": "role = 'x'", "payload": "body = '{}'", "block": "data = ''"}
    statements = [f"UPDATE {table} SET {change}" for table, change in changes.items()]
    statements += [f"DELETE FROM {table}" for table in (*changes, "project")]
    statements += [f"TRUNCATE {table} CASCADE" for table in (*changes, "project")]
    for statement in statements:
        with engine.connect() as connection, pytest.raises(DBAPIError, match="The record only grows"):
            connection.execute(text(statement))


def test_concurrent_appends_to_new_projects_in_any_order_leave_whole_chains(engine):
    orders = [("a", "b"), ("b", "a"), ("a",), ("b",)] * 15
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda names: add(engine, names), orders))
    counts = {row["type"]: row["count"] for row in rows(engine, "SELECT type, count(*) FROM node GROUP BY type")}
    assert counts == {"project": 3, "registration": 2, "person": 2, "result": 90}
    assert faults_of(engine) == []


def test_a_failed_effect_leaves_nothing(engine):
    with engine.connect() as connection:
        batch = Batch(Actor("ada"))
        ensure_project(connection, batch, "a")
        batch.effects.append(lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            append(connection, batch)
        assert find_project(connection, "a") is None


@settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(JSON)
@example([1e22, 1e23, -0.0, 5e-324, 1.7976931348623157e308, 0.1, 10**40, 1.0, "\u2028😀\\u0000"])
def test_hashes_survive_jsonb(engine, value):
    id = add(engine, ["a"], {"value": value}, {"value": value})
    (payload,) = rows(engine, "SELECT * FROM payload WHERE node_id = :id", id=id)
    with engine.connect() as connection:
        (node,) = find_nodes(connection, col(Node.id) == id, links=True)
    assert record_hash(vars(node), node.links) == node.hash
    assert payload_digest(payload["salt"], payload["body"], payload["about"]) == node.payload_digest
