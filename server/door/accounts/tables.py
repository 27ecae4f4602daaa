"""The tables of access control."""

from datetime import datetime

from sqlalchemy import BigInteger, DateTime, Text
from sqlmodel import Field, SQLModel


class Account(SQLModel, table=True):
    """Accounts are disabled, never removed: the graph names them for good."""

    name: str = Field(primary_key=True, sa_type=Text)
    password_hash: str = Field(sa_type=Text)
    admin: bool
    disabled: bool


class Membership(SQLModel, table=True):
    account: str = Field(primary_key=True, foreign_key="account.name", sa_type=Text)
    project_id: str = Field(primary_key=True, foreign_key="project.id", sa_type=Text)
    role: str = Field(sa_type=Text)


class Credential(SQLModel, table=True):
    """A login or an API token. Only the SHA-256 of its secret is kept."""

    id: str = Field(primary_key=True, sa_type=Text)
    account: str = Field(foreign_key="account.name", sa_type=Text)
    kind: str = Field(sa_type=Text)
    label: str = Field(sa_type=Text)
    digest: str = Field(unique=True, sa_type=Text)
    created: datetime = Field(sa_type=DateTime(timezone=True))
    expires: datetime | None = Field(sa_type=DateTime(timezone=True))


class LoginAttempt(SQLModel, table=True):
    __tablename__ = "login_attempt"

    id: int | None = Field(default=None, primary_key=True, sa_type=BigInteger)
    name_digest: str = Field(sa_type=Text)
    address: str = Field(sa_type=Text)
    time: datetime = Field(sa_type=DateTime(timezone=True))
