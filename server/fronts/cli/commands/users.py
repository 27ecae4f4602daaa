"""Commands on accounts, roles and API tokens."""

import getpass
import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from harmolog.server.fronts.cli import options
from harmolog.server.fronts.cli.session import perform
from harmolog.server.fronts.cli.terminal import print_json, print_table, when

if TYPE_CHECKING:
    from pydantic import SecretStr

    from harmolog.server.operations.accounts import Members, Users
    from harmolog.server.operations.logins import Tokens

commands = Typer()
users = Typer(help="Manage accounts and their roles.", no_args_is_help=True)
tokens = Typer(help="Manage your API tokens.", no_args_is_help=True)
commands.add_typer(users, name="users")
commands.add_typer(tokens, name="tokens")
Account = Annotated[str, Argument(metavar="NAME")]


@users.command("add")
def add_user(
    name: Account,
    admin: Annotated[bool, Option("--admin", help="A server admin. The first account must be one.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Make an account. The password is asked for, or read from standard input."""
    from harmolog.server.operations import accounts

    user = perform(
        accounts.add_user, accounts.AddUserRequest(name=name, password=_read_password(), admin=admin), operator=True
    )
    _print_users(accounts.Users(users=[user]), as_json)


@users.command("change")
def change_user(
    name: Account,
    password: Annotated[bool, Option("--password", help="Set a new password.")] = False,
    admin: Annotated[bool | None, Option("--admin/--no-admin", help="Whether it is a server admin.")] = None,
    disabled: Annotated[bool | None, Option("--disable/--enable", help="Whether it is shut out.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Change an account. Its logins end."""
    from harmolog.server.operations import accounts

    new = _read_password() if password else None
    request = accounts.ChangeUserRequest(name=name, password=new, admin=admin, disabled=disabled)
    _print_users(accounts.Users(users=[perform(accounts.change_user, request, operator=True)]), as_json)


@users.command("grant")
def grant(
    name: Account,
    role: Annotated[str, Argument(metavar="ROLE", help="viewer, curator, admin, or none to take it away.")],
    project: options.Project = "default",
    as_json: options.AsJson = False,
) -> None:
    """Give an account a role in a project."""
    from harmolog.server.operations import accounts

    request = accounts.MemberRequest.model_validate({"project": project, "account": name, "role": role})
    _print_members(perform(accounts.set_member, request, operator=True), as_json)


@users.command("list")
def list_users(project: options.AnyProject = None, as_json: options.AsJson = False) -> None:
    """List the accounts, or a project's members."""
    from harmolog.server.door.operation import Request
    from harmolog.server.operations import accounts

    if project:
        _print_members(
            perform(accounts.list_members, accounts.NamedProjectRequest(project=project), operator=True), as_json
        )
    else:
        _print_users(perform(accounts.list_users, Request(), operator=True), as_json)


@tokens.command("add")
def add_token(
    label: Annotated[str, Argument(metavar="LABEL", help="What it is for.")],
    days: Annotated[int | None, Option(help="How long it lasts. By default, until it is revoked.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Make an API token that acts as you, and print its secret this once."""
    from harmolog.server.operations import logins

    token = perform(logins.add_token, logins.TokenRequest(label=label, days=days))
    if as_json:
        print_json(token)
    else:
        print(token.secret)


@tokens.command("list")
def list_tokens(as_json: options.AsJson = False) -> None:
    """List API tokens."""
    from harmolog.server.door.operation import Request
    from harmolog.server.operations import logins

    _print_tokens(perform(logins.list_tokens, Request()), as_json)


@tokens.command("revoke")
def revoke_token(token: Annotated[str, Argument(metavar="ID")], as_json: options.AsJson = False) -> None:
    """Revoke an API token."""
    from harmolog.server.operations import logins

    _print_tokens(logins.Tokens(tokens=[perform(logins.revoke_token, logins.RevokeRequest(token=token))]), as_json)


def _read_password() -> "SecretStr":
    from pydantic import SecretStr

    from harmolog.primitives.errors import InputError

    if not sys.stdin.isatty():
        return SecretStr(sys.stdin.readline().rstrip("\r\n"))
    password = getpass.getpass("Password: ")
    if getpass.getpass("Again: ") != password:
        raise InputError("The two passwords differ.")
    return SecretStr(password)


def _print_users(found: "Users", as_json: bool) -> None:
    if as_json:
        return print_json(found)
    rows = ((user.name, "admin" if user.admin else "", "disabled" if user.disabled else "") for user in found.users)
    return print_table(("Account", "Server role", "State"), rows)


def _print_members(found: "Members", as_json: bool) -> None:
    if as_json:
        return print_json(found)
    return print_table(("Account", f"Role in {found.project}"), ((m.account, m.role) for m in found.members))


def _print_tokens(found: "Tokens", as_json: bool) -> None:
    if as_json:
        return print_json(found)
    rows = ((token.id, token.account, token.label, when(token.created), when(token.expires)) for token in found.tokens)
    return print_table(("Id", "Account", "Label", "Made", "Expires"), rows)
