"""A bundle of version 1, with its source. Never change it."""

import base64
import hashlib
import json
import zlib
from itertools import pairwise
from pathlib import Path

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.serialization import load_der_public_key

from tests.server.audit.bundle.bundles import Auditor, unpacked

SAMPLE = Path(__file__).with_name("samples") / "bundle-1"
BUNDLE, SOURCE = (SAMPLE / "bundle.zip").read_bytes(), (SAMPLE / "visits.csv").read_bytes()
FINGERPRINT = "e0917ab2a59a7880f7a4f9a3032350407f7743e45e9dd4eb1fafea07d884fa23"


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def test_it_verifies_replays_and_is_explained(tmp_path):
    auditor = Auditor(tmp_path)
    assert auditor.verify(BUNDLE, [SOURCE], key=FINGERPRINT).replayed
    for sources, value in (((), "[withheld]"), ([SOURCE], "see MRN 4471203")):
        found = auditor.explain(BUNDLE, "grade", sources, row=2)
        assert (found.result, [source.value for source in found.sources]) == ("G2", [value])


def test_the_reference_page_is_enough_to_write_another_verifier():
    """It follows the numbered steps, and uses nothing of Harmolog."""
    assert BUNDLE[-80:] == b"harmolog-sha256:" + sha256(BUNDLE[:-64]).encode()
    files = unpacked(BUNDLE)
    manifest = json.loads(text := files.pop("manifest.json"))
    key = load_der_public_key(der := base64.b64decode(manifest["key"]))
    key.verify(files.pop("manifest.sig"), text)
    assert (sha256(der), files.keys()) == (FINGERPRINT, manifest["files"].keys())
    for path, listed in manifest["files"].items():
        assert (sha256(files[path]), len(files[path])) == (listed["sha256"], listed["size"])
        lines = ["harmolog-bundle-file", manifest["made"], listed["sha256"], path]
        key.verify(base64.b64decode(listed["signature"]), "\n".join(lines).encode())

    chain = [json.loads(line) | {"hash": sha256(line)} for line in files["records.jsonl"].splitlines()]
    adjoining = [(a, b) for a, b in pairwise(chain) if (a["project_id"], a["seq"] + 1) == (b["project_id"], b["seq"])]
    assert {b["previous"] == a["hash"] for a, b in adjoining} == {True}
    records = {record["id"]: record for record in chain}
    output = records[manifest["output"]]["attributes"]
    assert (output["sha256"], output["cells"].keys() - records.keys()) == (sha256(files["output.csv"]), set())

    openings = {id: text["opening"] for id, text in json.loads(files["texts.json"]).items() if "opening" in text}
    cipher = AESGCM(hashlib.sha512(b"harmolog-bundle-lock\n" + SOURCE).digest()[:32])
    locked = json.loads(zlib.decompress(cipher.decrypt(files["locked.bin"][:12], files["locked.bin"][12:], None)))
    for id, opening in (openings | {output["spec"]: locked["spec"]}).items():
        assert sha256(bytes.fromhex(opening["salt"]) + opening["text"].encode()) == records[id]["payload_digest"]
    assert {records[id]["type"] for id in openings} >= {"signoff"}
