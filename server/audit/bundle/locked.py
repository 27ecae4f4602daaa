"""What a replay needs and may not leave, encrypted so that it opens only for someone who has the sources anyway."""

import hashlib
import secrets
import zlib
from collections.abc import Iterable

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from pydantic import BaseModel

from harmolog.lineage.verification.extract import Opening
from harmolog.server.audit.bundle.archive import MOST_PARSED_BYTES

_NONCE = 12


class Locked(BaseModel):
    spec: Opening
    values: dict[str, tuple[str | None, str | None]]
    """By the id of a decision on a value, that value and its target."""


def lock(content: Locked, sources: Iterable[Iterable[bytes]]) -> bytes:
    nonce = secrets.token_bytes(_NONCE)
    return nonce + _cipher(sources).encrypt(nonce, zlib.compress(content.model_dump_json().encode()), None)


def unlock(data: bytes, sources: Iterable[Iterable[bytes]]) -> Locked | None:
    try:
        packed = _cipher(sources).decrypt(data[:_NONCE], data[_NONCE:], None)
        return Locked.model_validate_json(zlib.decompressobj().decompress(packed, MOST_PARSED_BYTES))
    except (InvalidTag, zlib.error):
        return None


def _cipher(sources: Iterable[Iterable[bytes]]) -> AESGCM:
    """By SHA-512, since the bundle states each source's SHA-256."""
    digest = hashlib.sha512(b"harmolog-bundle-lock\n")
    for chunks in sources:
        for chunk in chunks:
            digest.update(chunk)
    return AESGCM(digest.digest()[:32])
