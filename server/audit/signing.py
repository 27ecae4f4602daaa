"""The installation's Ed25519 key. It is a file, so that neither the database nor a backup of it can sign."""

import base64
import hashlib
import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from harmolog.primitives.errors import InputError
from harmolog.server.settings import Settings


@dataclass(frozen=True)
class PublicKey:
    text: str
    """Its DER form in base64, which is the line inside a PEM file."""

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(base64.b64decode(self.text)).hexdigest()

    def signed(self, message: bytes, signature: str) -> bool:
        try:
            key, raw = serialization.load_der_public_key(_decoded(self.text)), _decoded(signature)
            return isinstance(key, Ed25519PublicKey) and key.verify(raw, message) is None
        except (InvalidSignature, UnsupportedAlgorithm, ValueError):
            return False


@dataclass(frozen=True)
class SigningKey:
    private: Ed25519PrivateKey
    path: Path
    is_new: bool = False

    @property
    def public(self) -> PublicKey:
        der = self.private.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
        return PublicKey(base64.b64encode(der).decode())

    @property
    def notes(self) -> list[str]:
        """A key that was lost must not be replaced in silence."""
        made = f"There was no signing key, so one was made: {self.path}. Keep a copy, apart from the backups."
        return [f"{made} Its fingerprint is {self.public.fingerprint}."] if self.is_new else []

    def sign(self, message: bytes) -> str:
        return base64.b64encode(self.private.sign(message)).decode()


def signing_key(settings: Settings) -> SigningKey:
    """The key in the home is made when it is first needed. One that a setting names must exist."""
    path = settings.signing_key or settings.home / "signing-key.pem"
    remedy = "Set HARMOLOG_SIGNING_KEY to an Ed25519 key in PEM form, with no password."
    try:
        is_new = not settings.signing_key and not path.exists() and _create(path)
        private = serialization.load_pem_private_key(path.read_bytes(), None)
    except OSError as error:
        raise InputError(f"Cannot use the signing key {path}: {error.strerror}. {remedy}") from None
    except (ValueError, TypeError, UnsupportedAlgorithm):
        private = None
    if not isinstance(private, Ed25519PrivateKey):
        raise InputError(f"{path} is no signing key. {remedy}")
    return SigningKey(private, path, is_new)


def _create(path: Path) -> bool:
    """Linked into place, so that processes which race all end with the same whole key."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent) as file, suppress(FileExistsError):
        file.write(Ed25519PrivateKey.generate().private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        file.flush()
        os.fsync(file.fileno())
        os.link(file.name, path)
        return True
    return False


def _decoded(text: str) -> bytes:
    """Base64 has spare bits, through which two texts could stand for one signature."""
    raw = base64.b64decode(text, validate=True)
    if base64.b64encode(raw).decode() != text:
        raise ValueError(text)
    return raw
