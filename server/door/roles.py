"""The role that each operation needs."""

from typing import Any

from harmolog.server.door.accounts.rights import Role
from harmolog.server.door.operation import Effect, Operation

# The exceptions to the rule that reading takes a viewer, and anything else a curator.
_EXCEPTIONS = {
    Role.ANYONE: ("log_in",),
    Role.VIEWER: (
        # These only read, but what leaves the server is recorded.
        *("export", "export_prov", "export_memory", "report", "draw_explanation", "sql", "ask"),
        *("verify_in_background", "end_job"),
        # A person's own credentials.
        *("log_out", "change_password", "add_token", "revoke_token"),
    ),
    Role.ADMIN: ("set_member", "preview_erasure", "erase", "publish", "subscribe", "unsubscribe", "set_policy"),
    Role.SERVER_ADMIN: (
        *("list_users", "add_user", "change_user", "add_project", "add_standard"),
        *("backup", "record_backup", "rebuild"),
    ),
}
_ROLES = {name: role for role, names in _EXCEPTIONS.items() for name in names}


def role_needed(operation: Operation[Any, Any]) -> Role:
    return _ROLES.get(operation.name, Role.VIEWER if operation.effect is Effect.READS else Role.CURATOR)
