from typer.main import get_command

from harmolog.server.fronts.cli.main import app


def all_commands(group=None, path=()):
    """Every command that does something, by its words: `run`, `users add`."""
    found = {}
    for name, command in (group or get_command(app)).commands.items():
        if hasattr(command, "commands"):
            found |= all_commands(command, (*path, name))
        if not hasattr(command, "commands") or command.invoke_without_command:
            found[" ".join((*path, name))] = command
    return found
