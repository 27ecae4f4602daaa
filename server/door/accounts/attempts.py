"""The limit on guessing passwords. It is kept in the database, so that it holds across servers and restarts."""

from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, Engine, delete, func, insert, select
from sqlmodel import col

from harmolog.server.door.accounts.credentials import digest_of
from harmolog.server.door.accounts.tables import LoginAttempt
from harmolog.server.errors import TooManyAttempts

WINDOW = timedelta(minutes=15)
# The first limit is the lowest, so that a stranger cannot lock a person out from one address.
_PER_NAME_AND_ADDRESS, _PER_NAME, _PER_ADDRESS = 5, 25, 50


def count_attempt(engine: Engine, name: str, address: str) -> None:
    """Counts it before the password is checked, so that guesses made in parallel count too."""
    # A digest, because people sometimes type a password in the place of the name.
    same_name, same_address = col(LoginAttempt.name_digest) == digest_of(name), col(LoginAttempt.address) == address
    limits = ((same_name & same_address, _PER_NAME_AND_ADDRESS), (same_name, _PER_NAME), (same_address, _PER_ADDRESS))
    with engine.begin() as connection:
        connection.execute(select(func.pg_advisory_xact_lock(func.hashtextextended("login attempts", 0))))
        connection.execute(delete(LoginAttempt).where(col(LoginAttempt.time) < func.now() - WINDOW))
        if any(_count(connection, condition) >= limit for condition, limit in limits):
            raise TooManyAttempts(f"Too many failed logins. Try again in {WINDOW.seconds // 60} minutes.")
        connection.execute(insert(LoginAttempt).values(name_digest=digest_of(name), address=address, time=func.now()))


def _count(connection: Connection, condition: ColumnElement[bool]) -> int:
    return connection.execute(select(func.count()).select_from(LoginAttempt).where(condition)).scalar_one()


def forget_attempts(connection: Connection, name: str) -> None:
    connection.execute(delete(LoginAttempt).where(col(LoginAttempt.name_digest) == digest_of(name)))
