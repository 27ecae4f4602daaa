"""The role that each operation needs."""

from typing import Any

from harmolog.server.accounts.rights import Role
from harmolog.server.door.operation import Effect, Operation

# The exceptions to the rule that reading takes a viewer, and anything else a curator.
_EXCEPTIONS = {
    Role.ANYONE: ("log_in",),
    Role.VIEWER: (
        "export",
        "log_out",
        "change_password",
        "add_token",
        "revoke_token",
        "verify_in_background",
        "end_job",
    ),
    Role.ADMIN: ("set_member",),
    Role.SERVER_ADMIN: (
        "add_project",
        "add_standard",
        "add_user",
        "change_user",
        "list_users",
        "backup",
        "record_backup",
    ),
}
_ROLES = {name: role for role, names in _EXCEPTIONS.items() for name in names}


def role_needed(operation: Operation[Any, Any]) -> Role:
    return _ROLES.get(operation.name, Role.VIEWER if operation.effect is Effect.READS else Role.CURATOR)
