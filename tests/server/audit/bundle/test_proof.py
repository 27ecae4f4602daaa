import hashlib
import io
import json
import random
import zipfile

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from harmolog.primitives.errors import InputError
from harmolog.server.audit.bundle.archive import zipped
from harmolog.server.audit.bundle.manifest import Manifest, sealed
from harmolog.server.audit.signing import SigningKey
from harmolog.server.door.files import Body
from tests.server.audit.bundle.bundles import repacked, unpacked
from tests.server.audit.bundle.conftest import SOURCE

SEAL = ("manifest.json", "manifest.sig")


def one_byte_off(rng, content):
    at = rng.randrange(len(content))
    changed = bytes([content[at] ^ rng.randrange(1, 256)])
    return content[:at] + rng.choice([changed, b"", rng.randbytes(1) + content[at : at + 1]]) + content[at + 1 :]


def mended(files):
    """With a manifest that lists just these files, by their new hashes."""
    manifest = json.loads(files["manifest.json"])
    any_entry = manifest["files"]["output.csv"]
    manifest["files"] = {
        name: manifest["files"].get(name, any_entry) | {"sha256": hashlib.sha256(data).hexdigest(), "size": len(data)}
        for name, data in files.items()
        if name not in SEAL
    }
    return files | {"manifest.json": json.dumps(manifest, indent=2).encode()}


def packed(files):
    return b"".join(zipped({n: Body(f) if isinstance(f, bytes) else f for n, f in files.items()}).chunks())


def signed_anew(files, **claims):
    """As a forger would, who has a key of their own."""
    manifest = Manifest.model_validate_json(files["manifest.json"]).model_copy(update=claims)
    key = SigningKey(Ed25519PrivateKey.generate(), None)
    return packed(sealed(manifest, {name: Body(data) for name, data in files.items() if name not in SEAL}, key))


def test_it_says_what_it_proved_and_what_not(auditor, small):
    unchecked = auditor.verify(small)
    assert (unchecked.ok, unchecked.replayed, unchecked.signer_known) == (True, True, False)
    assert unchecked.not_proved[0].startswith("Who signed it.")
    assert unchecked.notes[0].startswith("ada (self-asserted) signed it off")
    known = auditor.verify(repacked(unpacked(small)), key=unchecked.fingerprint.upper())
    assert (known.ok, known.signer_known, len(known.proved)) == (True, True, len(unchecked.proved) + 1)


@pytest.mark.parametrize("mend", [False, True])
def test_any_change_to_any_file_fails_and_is_named(auditor, small, mend):
    rng, files = random.Random(20), unpacked(small)
    changes = [("notes.txt", b"x"), ("tables/case.tsv", b""), *((name, None) for name in files)]
    changes += [(name, one_byte_off(rng, files[name])) for name in [*files] * 6 + ["manifest.json"] * 60]
    for name, content in changes:
        changed = {other: data for other, data in (files | {name: content}).items() if data is not None}
        found = auditor.verify(repacked(mended(changed) if mend and name not in SEAL else changed))
        assert not found.ok
        assert any(name in fault for fault in found.faults), (name, found.faults)
        innocent = [other for other in files if other not in (name, *SEAL) and other in " ".join(found.faults)]
        assert name in SEAL or not innocent


def test_any_change_to_a_byte_of_the_zip_itself_fails(auditor, small):
    rng, directory = random.Random(20), small.index(b"PK\x01\x02")
    for start in [0] * 60 + [directory] * 200 + [len(small) - 110] * 60:
        assert not auditor.verify(small[:start] + one_byte_off(rng, small[start:])).ok


def test_a_forgery_under_another_key_fails_by_the_fingerprint_alone(auditor, small):
    files, ours = unpacked(small), auditor.verify(small).fingerprint
    forged = signed_anew(files | {"report.html": b"All is well."})
    assert (auditor.verify(forged).ok, auditor.verify(forged).signer_known) == (True, False)
    assert auditor.verify(forged, key=ours).faults[0].endswith(f"and not by {ours}.")


@pytest.mark.parametrize(
    ("name", "old", "new", "fault"),
    [
        ("output.csv", b"G2", b"G3", "output.csv is not what record output-"),
        ("origins.csv", b"2", b"3", "origins.csv does not hold the source rows"),
        ("records.jsonl", b'"author":"ada"', b'"author":"bob"', "was changed: the next record holds another hash"),
        ("records.jsonl", b'"seq":', b'"sec":', "records.jsonl holds what Harmolog cannot have written"),
        ("texts.json", b"the slides", b"the scans", "texts.json: the text of signoff-"),
        ("spec.json", b'"G2": "G2"', b'"G2": "G3"', "spec.json is not the spec of record"),
        ("sources/1.csv", b"G2", b"G3", "sources/1.csv is not a source of this output"),
        ("locked.bin", b"", b"x", "locked.bin does not hold the spec"),
    ],
)
def test_signing_anew_does_not_hide_what_the_records_vouch_for(auditor, small, name, old, new, fault):
    files = unpacked(small)
    assert old in files[name]
    assert fault in auditor.verify(signed_anew(files | {name: files[name].replace(old, new)})).faults[0]


def test_a_decision_cannot_be_left_out_and_a_later_version_is_not_misread(auditor, small):
    files = unpacked(small)
    lines = [line for line in files["records.jsonl"].splitlines(True) if b'"kind":"value"' not in line]
    assert "lacks decision-" in auditor.verify(signed_anew(files | {"records.jsonl": b"".join(lines)})).faults[0]
    with pytest.raises(InputError, match="a bundle of version 2"):
        auditor.verify(signed_anew(files, version=2))


def test_a_source_is_known_by_its_bytes(auditor, small):
    assert auditor.verify(small, [SOURCE]).replayed
    assert auditor.verify(small, [SOURCE + "P-004,G3\n"]).faults[0].startswith("given-0 is not a source")


def bomb(files):
    with zipfile.ZipFile(sink := io.BytesIO(repacked(files)), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros", bytes(80 << 20))
    return sink.getvalue()


@pytest.mark.parametrize(
    ("make", "refusal"),
    [
        (lambda files: packed(files)[:5000], "is not a zip, or is damaged or cut short"),
        (lambda files: b"", "is not a zip"),
        (lambda files: repacked({"a.csv": b"a"}), "no bundle"),
        (lambda files: repacked({"manifest.json": b'{"format": "harmolog-backup"}'}), "no bundle"),
        (lambda files: repacked(files | {"../above": b""}), "'../above' leaves its folder"),
        (lambda files: repacked(files | {"/root-level": b""}), "leaves its folder"),
        (lambda files: repacked(files | {"a\\..\\..\\b": b""}), "leaves its folder"),
        (bomb, "zip bomb.*'zeros'"),
    ],
)
def test_a_harmful_or_foreign_zip_is_refused_before_it_is_read(auditor, small, make, refusal):
    with pytest.raises(InputError, match=refusal):
        auditor.verify(make(unpacked(small)))


def test_a_second_file_of_one_name_fails_and_so_does_a_link(auditor, small):
    with pytest.warns(UserWarning, match="Duplicate"):
        twice = repacked({zipfile.ZipInfo("output.csv"): b"forged"} | unpacked(small))
    assert auditor.verify(twice).faults == ["output.csv is in the zip 2 times."]
    files, link = unpacked(small), zipfile.ZipInfo("key.pem")
    link.external_attr, files[link] = 0o120777 << 16, files.pop("key.pem")
    assert auditor.verify(repacked(files)).faults == ["key.pem is a link, which may leave the bundle's folder."]


def test_the_most_repetitive_output_is_not_taken_for_a_bomb(auditor, small):
    found = auditor.verify(packed(unpacked(small) | {"output.csv": b"\n" * (40 << 20)}))
    assert found.faults == ["output.csv was changed: it does not match its hash in the manifest."]
