"""Passwords, logins and API tokens."""

import hashlib
import secrets
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Literal

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import Connection, Engine, delete, func, insert, or_, select
from sqlmodel import col

from harmolog.lineage.graph.batch import Actor, Batch, new_id
from harmolog.primitives.errors import InputError
from harmolog.server.door.accounts.rights import has_accounts
from harmolog.server.door.accounts.tables import Account, Credential
from harmolog.server.errors import NotLoggedIn

LOGIN_LASTS = timedelta(hours=12)
_PASSWORD_LENGTHS = range(10, 1025)
_HASHER = PasswordHasher()


def hash_password(password: str) -> str:
    if len(password) not in _PASSWORD_LENGTHS:
        raise InputError(f"A password needs {_PASSWORD_LENGTHS[0]} to {_PASSWORD_LENGTHS[-1]:,} characters.")
    return _HASHER.hash(_bytes(password))


def password_is_right(connection: Connection, name: str, password: str) -> bool:
    query = select(col(Account.password_hash)).where(col(Account.name) == name, ~col(Account.disabled))
    stored = connection.scalar(query)
    # An unknown name takes as long as a wrong password, so that timing does not tell which names exist.
    with suppress(VerificationError):
        return _HASHER.verify(stored or _decoy(), _bytes(password)) and stored is not None
    return False


@cache
def _decoy() -> str:
    return _HASHER.hash(secrets.token_bytes())


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def digest_of(secret: str) -> str:
    return hashlib.sha256(_bytes(secret)).hexdigest()


def new_secret() -> str:
    return f"hml_{secrets.token_urlsafe(32)}"


def issue(
    batch: Batch, account: str, kind: Literal["login", "token"], label: str, lasts: timedelta | None
) -> tuple[Credential, str]:
    """A new credential, stored when the batch is, and its secret, which is not stored."""
    secret, now = new_secret(), datetime.now(UTC)
    expires = now + lasts if lasts else None
    credential = Credential(
        id=new_id(kind), account=account, kind=kind, label=label, digest=digest_of(secret), created=now, expires=expires
    )

    def store(connection: Connection) -> None:
        connection.execute(delete(Credential).where(col(Credential.expires) < func.now()))
        connection.execute(insert(Credential).values(credential.model_dump()))

    batch.effects.append(store)
    return credential, secret


def authenticate(engine: Engine, secret: str | None) -> Actor | None:
    """Whose secret it is. None where there are no accounts, and so nobody to be."""
    with engine.connect() as connection:
        query = (
            select(col(Credential.account), col(Credential.kind))
            .join(Account)
            .where(col(Credential.digest) == digest_of(secret or ""), ~col(Account.disabled))
            .where(or_(col(Credential.expires).is_(None), col(Credential.expires) > func.now()))
        )
        if secret and (found := connection.execute(query).first()):
            return Actor(found.account, found.kind)
        if not has_accounts(connection):
            return None
    raise NotLoggedIn("The login or token has expired or was revoked." if secret else "Log in, or send an API token.")
