"""A report's signature, which stands in the report itself and covers all its other bytes."""

import re
from typing import NamedTuple

from harmolog.server.audit.signing import PublicKey, SigningKey

_MARK = "harmolog-report-signature-1"
_FOUND = re.compile(rf'"({_MARK} ([0-9a-f]{{64}}) ([\w+/=]+) )([\w+/=]*)"'.encode())


class Signed(NamedTuple):
    head: str
    key: PublicKey
    holds: bool


def blank_signature(head: str, key: SigningKey) -> str:
    """It must stand in quotes, before any text of a user's."""
    return f"{_MARK} {head} {key.public.text} "


def sign(text: str, blank: str, key: SigningKey) -> bytes:
    return text.replace(blank, blank + key.sign(_message(text.encode())), 1).encode()


def signature_in(content: bytes) -> Signed | None:
    if not (found := _FOUND.search(content)):
        return None
    key, unsigned = PublicKey(found[3].decode()), content[: found.start(4)] + content[found.end(4) :]
    return Signed(found[2].decode(), key, key.signed(_message(unsigned), found[4].decode()))


def _message(unsigned: bytes) -> bytes:
    return b"harmolog-report\n" + unsigned
