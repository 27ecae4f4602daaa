"""Accounts, and their roles in projects."""

from typing import Any, Literal

from pydantic import SecretStr
from sqlalchemy import Connection, delete, exists, insert, select, update
from sqlmodel import col

from harmolog.lineage.errors import Conflict
from harmolog.lineage.graph.projects import find_project
from harmolog.primitives.errors import InputError
from harmolog.server.door.access import enter_project
from harmolog.server.door.accounts.attempts import forget_attempts
from harmolog.server.door.accounts.credentials import hash_password
from harmolog.server.door.accounts.rights import has_accounts
from harmolog.server.door.accounts.tables import Account, Credential, Membership
from harmolog.server.door.operation import Effect, Request, Result, Role, operation
from harmolog.server.door.requests import Name
from harmolog.server.door.work import Work
from harmolog.server.errors import NotFound


class User(Result):
    name: str
    admin: bool
    """A server admin manages accounts and shared standards, and is an admin of every project."""
    disabled: bool = False


class Users(Result):
    users: list[User]


@operation(Effect.READS, "GET /users", role=Role.SERVER_ADMIN)
def list_users(work: Work, request: Request) -> Users:
    """List the accounts."""
    return Users(users=_users(work.connection))


def _users(connection: Connection) -> list[User]:
    rows = connection.execute(select(Account).order_by(col(Account.name)))
    return [User(name=row.name, admin=row.admin, disabled=row.disabled) for row in rows]


def _user(connection: Connection, name: str) -> User:
    for user in _users(connection):
        if user.name == name:
            return user
    raise NotFound("account", name, ())


class AddUserRequest(Request):
    name: Name
    password: SecretStr
    admin: bool = False


@operation(Effect.WRITES, "POST /users", role=Role.SERVER_ADMIN)
def add_user(work: Work, request: AddUserRequest) -> User:
    """Make an account. The first must be an admin's, and from then on everyone has to log in."""
    if not request.admin and not has_accounts(work.connection):
        raise InputError("The first account must be an admin's. Add --admin.")
    if not request.name.isprintable():
        raise InputError("An account's name must be printable text.")
    _require_free(work.connection, request.name, InputError)
    user = User(name=request.name, admin=request.admin)
    row = user.model_dump() | {"password_hash": hash_password(request.password.get_secret_value())}
    work.activity.attributes["account"] = user.model_dump()
    work.batch.checks.append(lambda connection: _require_free(connection, user.name, Conflict))
    work.execute(insert(Account).values(row))
    return user


def _require_free(connection: Connection, name: str, error: type[Exception]) -> None:
    if any(user.name.casefold() == name.casefold() for user in _users(connection)):
        raise error(f"There is already an account named {name!r}.")


class ChangeUserRequest(Request):
    name: str
    password: SecretStr | None = None
    admin: bool | None = None
    disabled: bool | None = None


@operation(Effect.WRITES, "POST /users/{name}", role=Role.SERVER_ADMIN)
def change_user(work: Work, request: ChangeUserRequest) -> User:
    """Reset a password, grant or withdraw a server admin's rights, or disable an account. Its logins end."""
    changes: dict[str, Any] = request.model_dump(include={"admin", "disabled"}, exclude_none=True)
    user = _user(work.connection, request.name).model_copy(update=changes)
    work.activity.attributes["account"] = user.model_dump() | {"new_password": request.password is not None}
    if request.password is not None:
        changes["password_hash"] = hash_password(request.password.get_secret_value())
    if not changes:
        raise InputError("Say what to change: the password, admin or disabled.")
    work.execute(update(Account).where(col(Account.name) == user.name).values(changes))
    work.execute(delete(Credential).where(col(Credential.account) == user.name, col(Credential.kind) == "login"))
    work.batch.effects += [_require_an_admin, lambda connection: forget_attempts(connection, user.name)]
    return user


def _require_an_admin(connection: Connection) -> None:
    if not connection.scalar(select(exists().where(col(Account.admin), ~col(Account.disabled)))):
        raise InputError("That would leave the server with no admin. Make another admin first.")


class NamedProjectRequest(Request):
    project: Name


class Member(Result):
    account: str
    role: str


class Members(Result):
    project: str
    members: list[Member]


@operation(Effect.WRITES, "POST /projects", role=Role.SERVER_ADMIN)
def add_project(work: Work, request: NamedProjectRequest) -> Members:
    """Start an empty project."""
    if find_project(work.connection, request.project):
        raise InputError(f"There is already a project named {request.project!r}.")
    return Members(project=enter_project(work, request.project, create=True).name, members=[])


@operation(Effect.READS, "GET /members", role=Role.VIEWER)
def list_members(work: Work, request: NamedProjectRequest) -> Members:
    """List who has a role in a project."""
    return Members(project=request.project, members=_members(work, enter_project(work, request.project).id))


def _members(work: Work, project_id: str) -> list[Member]:
    query = select(Membership).where(col(Membership.project_id) == project_id).order_by(col(Membership.account))
    return [Member(account=row.account, role=row.role) for row in work.connection.execute(query)]


class MemberRequest(NamedProjectRequest):
    account: str
    role: Literal["viewer", "curator", "admin", "none"]


@operation(Effect.WRITES, "POST /members", role=Role.ADMIN)
def set_member(work: Work, request: MemberRequest) -> Members:
    """Give an account a role in a project, or take it away with `none`."""
    project, user = enter_project(work, request.project), _user(work.connection, request.account)
    members = [member for member in _members(work, project.id) if member.account != user.name]
    work.activity.attributes["member"] = {"account": user.name, "role": request.role}
    work.execute(
        delete(Membership).where(col(Membership.account) == user.name, col(Membership.project_id) == project.id)
    )
    if request.role != "none":
        work.execute(insert(Membership).values(account=user.name, project_id=project.id, role=request.role))
        members.append(Member(account=user.name, role=request.role))
    return Members(project=project.name, members=members)
