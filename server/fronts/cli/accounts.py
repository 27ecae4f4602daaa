"""Accounts on the terminal."""

import getpass
import sys
from dataclasses import replace

from pydantic import SecretStr

from harmolog.primitives.errors import InputError
from harmolog.server.door.operation import In, Operation, Out
from harmolog.server.fronts.cli.session import open_session
from harmolog.server.fronts.cli.terminal import print_json, print_table, when
from harmolog.server.operations.accounts import Members, Users
from harmolog.server.operations.logins import Tokens


def as_operator(operation: Operation[In, Out], request: In) -> Out:
    """Whoever can open the database may manage accounts, or a lost password would be the end of the server.

    With a token, the token's own rights apply.
    """
    with open_session() as session:
        operator = session.door.settings.token is None
        return session.door.perform(operation, request, replace(session.caller, operator=operator))


def read_password() -> SecretStr:
    if not sys.stdin.isatty():
        return SecretStr(sys.stdin.readline().rstrip("\r\n"))
    password = getpass.getpass("Password: ")
    if getpass.getpass("Again: ") != password:
        raise InputError("The two passwords differ.")
    return SecretStr(password)


def print_users(found: Users, as_json: bool) -> None:
    if as_json:
        return print_json(found)
    rows = ((user.name, "admin" if user.admin else "", "disabled" if user.disabled else "") for user in found.users)
    return print_table(("Account", "Server role", "State"), rows)


def print_members(found: Members, as_json: bool) -> None:
    if as_json:
        return print_json(found)
    return print_table(("Account", f"Role in {found.project}"), ((m.account, m.role) for m in found.members))


def print_tokens(found: Tokens, as_json: bool) -> None:
    if as_json:
        return print_json(found)
    rows = ((token.id, token.account, token.label, when(token.created), when(token.expires)) for token in found.tokens)
    return print_table(("Id", "Account", "Label", "Made", "Expires"), rows)
