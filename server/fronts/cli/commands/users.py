"""Commands on accounts, roles and API tokens."""

from typing import Annotated

from typer import Argument, Option, Typer

from harmolog.server.fronts.cli import options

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
    from harmolog.server.fronts.cli.accounts import as_operator, print_users, read_password
    from harmolog.server.operations import accounts

    user = as_operator(accounts.add_user, accounts.AddUserRequest(name=name, password=read_password(), admin=admin))
    print_users(accounts.Users(users=[user]), as_json)


@users.command("change")
def change_user(
    name: Account,
    password: Annotated[bool, Option("--password", help="Set a new password.")] = False,
    admin: Annotated[bool | None, Option("--admin/--no-admin", help="Whether it is a server admin.")] = None,
    disabled: Annotated[bool | None, Option("--disable/--enable", help="Whether it is shut out.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Change an account. Its logins end."""
    from harmolog.server.fronts.cli.accounts import as_operator, print_users, read_password
    from harmolog.server.operations import accounts

    new = read_password() if password else None
    request = accounts.ChangeUserRequest(name=name, password=new, admin=admin, disabled=disabled)
    print_users(accounts.Users(users=[as_operator(accounts.change_user, request)]), as_json)


@users.command("grant")
def grant(
    name: Account,
    role: Annotated[str, Argument(metavar="ROLE", help="viewer, curator, admin, or none to take it away.")],
    project: options.Project = "default",
    as_json: options.AsJson = False,
) -> None:
    """Give an account a role in a project."""
    from harmolog.server.fronts.cli.accounts import as_operator, print_members
    from harmolog.server.operations import accounts

    request = accounts.MemberRequest.model_validate({"project": project, "account": name, "role": role})
    print_members(as_operator(accounts.set_member, request), as_json)


@users.command("list")
def list_users(project: options.AnyProject = None, as_json: options.AsJson = False) -> None:
    """List the accounts, or a project's members."""
    from harmolog.server.door.operation import Request
    from harmolog.server.fronts.cli.accounts import as_operator, print_members, print_users
    from harmolog.server.operations import accounts

    if project:
        print_members(as_operator(accounts.list_members, accounts.ProjectRequest(project=project)), as_json)
    else:
        print_users(as_operator(accounts.list_users, Request()), as_json)


@tokens.command("add")
def add_token(
    label: Annotated[str, Argument(metavar="LABEL", help="What it is for.")],
    days: Annotated[int | None, Option(help="How long it lasts. By default, until it is revoked.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Make an API token that acts as you, and print its secret this once."""
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.fronts.cli.terminal import print_json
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
    from harmolog.server.fronts.cli.accounts import print_tokens
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.operations import logins

    print_tokens(perform(logins.list_tokens, Request()), as_json)


@tokens.command("revoke")
def revoke_token(token: Annotated[str, Argument(metavar="ID")], as_json: options.AsJson = False) -> None:
    """Revoke an API token."""
    from harmolog.server.fronts.cli.accounts import print_tokens
    from harmolog.server.fronts.cli.session import perform
    from harmolog.server.operations import logins

    print_tokens(logins.Tokens(tokens=[perform(logins.revoke_token, logins.RevokeRequest(token=token))]), as_json)
