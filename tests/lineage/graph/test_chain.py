"""Stored chains depend on every byte that is hashed, so the bytes are written out here."""

import hashlib
from datetime import datetime

from harmolog.lineage.graph.chain import Edge, payload_digest, record_hash


def test_a_record_is_hashed_as_documented():
    node = {
        **{"id": "a", "project_id": "p", "seq": 2, "kind": "entity", "type": "result", "run_id": None},
        **{"actor": "é", "actor_known": "login", "attributes": {"z": 1.0, "b": 0.5}, "payload_digest": None},
        **{"canonical": 1, "previous": "0", "time": datetime.fromisoformat("2026-01-01T01:00:00+01:00")},
    }
    hashed = (
        rb'{"actor":"\u00e9","actor_known":"login","attributes":{"b":0.5,"z":1},"canonical":1,"id":"a","kind":"entity",'
        rb'"links":[["a","wasDerivedFrom","b",null]],"payload_digest":null,"previous":"0","project_id":"p",'
        rb'"run_id":null,"seq":2,"time":"2026-01-01T00:00:00.000000+00:00","type":"result"}'
    )
    assert record_hash(node, [Edge("a", "wasDerivedFrom", "b")]) == hashlib.sha256(hashed).hexdigest()


def test_a_payload_is_digested_as_documented():
    assert payload_digest(b"salt", {"value": "x"}, ["d"]) == hashlib.sha256(b'salt[{"value":"x"},["d"]]').hexdigest()
