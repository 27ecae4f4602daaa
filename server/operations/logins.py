"""A person's own logins, password and API tokens."""

from datetime import datetime, timedelta

from pydantic import Field, SecretStr
from sqlalchemy import delete, select, update
from sqlmodel import col

from harmolog.primitives.errors import InputError
from harmolog.server.door.access import visible_projects
from harmolog.server.door.accounts.attempts import count_attempt, forget_attempts
from harmolog.server.door.accounts.credentials import LOGIN_LASTS, digest_of, hash_password, issue, password_is_right
from harmolog.server.door.accounts.rights import has_accounts
from harmolog.server.door.accounts.tables import Account, Credential
from harmolog.server.door.operation import Effect, Request, Result, Role, operation
from harmolog.server.door.requests import Name
from harmolog.server.door.work import Work
from harmolog.server.errors import Forbidden, NotFound, NotLoggedIn


class Token(Result):
    id: str
    account: str
    label: str
    created: datetime
    expires: datetime | None


class NewToken(Token):
    holds_secret = True

    secret: str
    """Shown this once."""


class LoginRequest(Request):
    # Kept out of the record of a failed login, since it may be a password typed in the wrong place.
    name: str = Field(exclude=True, max_length=1024)
    password: SecretStr


@operation(Effect.WRITES, role=Role.ANYONE)
def log_in(work: Work, request: LoginRequest) -> NewToken:
    """Check a password, and start a login."""
    if not password_is_right(work.connection, request.name, request.password.get_secret_value()):
        raise NotLoggedIn("The name or the password is wrong.")
    credential, secret = issue(work.batch, request.name, "login", "", LOGIN_LASTS)
    work.activity.attributes |= {"account": {"name": request.name}, "credential": credential.id}
    work.batch.effects.append(lambda connection: forget_attempts(connection, request.name))
    return NewToken(**credential.model_dump(), secret=secret)


class LogoutRequest(Request):
    secret: SecretStr


@operation(Effect.WRITES, role=Role.VIEWER)
def log_out(work: Work, request: LogoutRequest) -> Result:
    """End a login."""
    work.execute(delete(Credential).where(col(Credential.digest) == digest_of(request.secret.get_secret_value())))
    return Result()


class Me(Result):
    name: str
    known: str
    """How the server knows: `login`, `token`, or `self-asserted` where there are no accounts."""
    admin: bool
    roles: dict[str, str]
    """By project."""


@operation(Effect.READS, "GET /me", role=Role.VIEWER)
def show_me(work: Work, request: Request) -> Me:
    """Say who the caller is, and what they may do."""
    roles = {project.name: min(work.rights.role_in(project.id), Role.ADMIN).word for project in visible_projects(work)}
    actor = work.caller.actor
    return Me(name=actor.name, known=actor.known, admin=work.rights.everywhere is Role.SERVER_ADMIN, roles=roles)


class PasswordRequest(Request):
    old: SecretStr
    new: SecretStr


@operation(Effect.WRITES, "POST /me/password", role=Role.VIEWER)
def change_password(work: Work, request: PasswordRequest) -> Result:
    """Change your own password. All your logins end."""
    name = work.caller.actor.name
    count_attempt(work.door.engine, name, "")
    if not password_is_right(work.connection, name, request.old.get_secret_value()):
        raise Forbidden("The old password is wrong.")
    password_hash = hash_password(request.new.get_secret_value())
    work.execute(update(Account).where(col(Account.name) == name).values(password_hash=password_hash))
    work.execute(delete(Credential).where(col(Credential.account) == name, col(Credential.kind) == "login"))
    work.batch.effects.append(lambda connection: forget_attempts(connection, name))
    return Result()


class TokenRequest(Request):
    label: Name
    """What it is for."""
    days: int | None = Field(default=None, ge=1, le=3650)
    """By default, it lasts until it is revoked."""


@operation(Effect.WRITES, "POST /tokens", role=Role.VIEWER)
def add_token(work: Work, request: TokenRequest) -> NewToken:
    """Make an API token that acts as you. Send it as `Authorization: Bearer SECRET`."""
    if not has_accounts(work.connection):
        raise InputError("A token belongs to an account, and there is none yet: harmolog users add NAME --admin")
    lasts = timedelta(days=request.days) if request.days else None
    credential, secret = issue(work.batch, work.caller.actor.name, "token", request.label, lasts)
    work.activity.attributes["credential"] = credential.id
    return NewToken(**credential.model_dump(), secret=secret)


class Tokens(Result):
    tokens: list[Token]


@operation(Effect.READS, "GET /tokens", role=Role.VIEWER)
def list_tokens(work: Work, request: Request) -> Tokens:
    """List your API tokens; for a server admin, everyone's."""
    return Tokens(tokens=_tokens(work))


def _tokens(work: Work) -> list[Token]:
    query = select(Credential).where(col(Credential.kind) == "token").order_by(col(Credential.created))
    if work.rights.everywhere is not Role.SERVER_ADMIN:
        query = query.where(col(Credential.account) == work.caller.actor.name)
    return [Token.model_validate(row) for row in work.connection.execute(query).mappings()]


class RevokeRequest(Request):
    token: str
    """Its id."""


@operation(Effect.WRITES, "POST /tokens/{token}/revoke", role=Role.VIEWER)
def revoke_token(work: Work, request: RevokeRequest) -> Token:
    """Revoke an API token."""
    tokens = {token.id: token for token in _tokens(work)}
    if request.token not in tokens:
        raise NotFound("token", request.token, tokens)
    work.activity.attributes["credential"] = request.token
    work.execute(delete(Credential).where(col(Credential.id) == request.token))
    return tokens[request.token]
