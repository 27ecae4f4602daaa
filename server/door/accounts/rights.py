"""What a person may do."""

from dataclasses import dataclass, field

from sqlalchemy import Connection, exists, select
from sqlmodel import col

from harmolog.server.door.accounts.tables import Account, Membership
from harmolog.server.door.operation import Role
from harmolog.server.errors import NotLoggedIn


@dataclass(frozen=True)
class Rights:
    everywhere: Role = Role.ANYONE
    by_project: dict[str, Role] = field(default_factory=dict)

    def role_in(self, project_id: str) -> Role:
        return max(self.everywhere, self.by_project.get(project_id, Role.ANYONE))


ALL_RIGHTS = Rights(Role.SERVER_ADMIN)


def has_accounts(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists().select_from(Account))))


def rights_of(connection: Connection, name: str) -> Rights:
    """Until the first account is made, Harmolog is one person's tool."""
    admin = connection.scalar(select(col(Account.admin)).where(col(Account.name) == name, ~col(Account.disabled)))
    if admin is None and has_accounts(connection):
        raise NotLoggedIn(f"This database has accounts, and {name!r} is not one. Set HARMOLOG_TOKEN, or HARMOLOG_USER.")
    if admin is not False:
        return ALL_RIGHTS
    memberships = connection.execute(select(Membership).where(col(Membership.account) == name))
    return Rights(by_project={row.project_id: Role[row.role.upper()] for row in memberships})
